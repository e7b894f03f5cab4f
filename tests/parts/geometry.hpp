#pragma once

// Distances in double and by brute force, to judge the library's by.

#include <Eigen/Geometry>
#include <random>

#include "mppi/costs/shapes.hpp"
#include "mppi/models/arm.hpp"

namespace mppi::test {

class Draw {
 public:
  explicit Draw(unsigned seed) : random_(seed) {}

  float between(float low, float high) { return std::uniform_real_distribution(low, high)(random_); }

  template <int N>
  Vec<float, N> within(float most) {
    Vec<float, N> values;
    for (float& value : values) value = between(-most, most);
    return values;
  }

  Eigen::Quaternionf rotation() { return Eigen::Quaternionf(within<4>(1)).normalized(); }

 private:
  std::mt19937 random_;
};

inline Vec<float, 4> w_first(const Eigen::Quaternionf& q) { return {q.w(), q.x(), q.y(), q.z()}; }

inline Eigen::Quaterniond from_w_first(const Vec<float, 4>& q) { return {q[0], q[1], q[2], q[3]}; }

/// The least distance of `parts + 1` even points of a segment to any shape.
inline double sampled_distance(const std::vector<Sphere>& spheres, const std::vector<Box>& boxes,
                               const Eigen::Vector3d& from, const Eigen::Vector3d& to, int parts) {
  double least = HUGE_VAL;
  for (int i = 0; i <= parts; ++i) {
    const Eigen::Vector3d point = from + (to - from) * i / parts;
    for (const Sphere& sphere : spheres)
      least = std::min(least, (point - sphere.centre.cast<double>()).norm() - sphere.radius);
    for (const Box& box : boxes) {
      const Eigen::AlignedBox3d own(box.size.cast<double>() / -2, box.size.cast<double>() / 2);
      const Eigen::Vector3d local = box.axes.cast<double>().transpose() * (point - box.centre.cast<double>());
      least = std::min(least, own.exteriorDistance(local));
    }
  }
  return least;
}

/// The base's frame, each row's and the tool's, as products of the four elementary transforms.
template <int Joints, Dh Convention>
std::vector<Eigen::Isometry3d> frames_of(const models::Arm<Joints, Convention>& arm,
                                         const Vec<float, Joints>& positions) {
  using Eigen::AngleAxisd, Eigen::Translation3d, Eigen::Vector3d;
  std::vector<Eigen::Isometry3d> frames{Eigen::Isometry3d::Identity()};
  for (int i = 0; i < Joints; ++i) {
    const DhRow& row = arm.rows[i];
    const Eigen::Isometry3d joint =
        AngleAxisd(row.theta + (row.slides ? 0 : positions[i]), Vector3d::UnitZ()) *
        Translation3d(0, 0, row.d + (row.slides ? positions[i] : 0));
    const Eigen::Isometry3d link = Translation3d(row.a, 0, 0) * AngleAxisd(row.alpha, Vector3d::UnitX());
    frames.push_back(frames.back() * (Convention == Dh::kStandard ? joint * link : link * joint));
  }
  frames.push_back(frames.back() * Translation3d(arm.tool.template cast<double>()));
  return frames;
}

}  // namespace mppi::test
