#pragma once

#include "mppi/math/elements.hpp"
#include "mppi/math/quaternion.hpp"
#include "mppi/model.hpp"

namespace mppi {

/// The order in which a row of a Denavit-Hartenberg table is applied.
enum class Dh {
  kStandard,  ///< theta about z, d along z, a along x, alpha about x
  kModified,  ///< Craig's: alpha about x, a along x, theta about z, d along z
};

/// A row of the table, in metres and radians. The joint's position is added to `theta`, or to `d` if it
/// slides.
struct DhRow {
  float a = 0;
  float alpha = 0;
  float d = 0;
  float theta = 0;
  /// Of the capsule from the last frame's origin to this one's, for costs::ArmAvoidsShapes. 0 leaves it out.
  float radius = 0.05F;
  bool slides = false;
};

/// An arm's state with all that follows from it, in the base's frame. It can be read as the state alone.
template <class S, int N, int Joints>
struct ArmPose : Vec<S, N> {
  Vec<S, 3> points[Joints + 2];  ///< The origins of the base, of each row's frame, and of the tool.
  float radii[Joints + 1];       ///< Of the capsules between them.
  Vec<S, 4> orientation;         ///< Of the last frame, as a quaternion w, x, y, z.

  MPPI_HD const Vec<S, 3>& tool() const { return points[Joints + 1]; }
};

namespace models {

/// A serial arm whose drives hold the speeds that they are sent. State: the joints' positions (rad, or m
/// where they slide). Control: their speeds. Give the accelerations as `Options::max_rate`.
template <int Joints, Dh Convention = Dh::kStandard>
struct Arm {
  static constexpr int kStateDim = Joints, kControlDim = Joints;

  DhRow rows[Joints];
  Vec<float, 3> tool{0, 0, 0};  ///< The tool's point, in the last frame.
  float tool_radius = 0;        ///< Of the capsule out to it.

  template <class S>
  MPPI_HD Vec<S, Joints> step(const Vec<S, Joints>& x, const Vec<S, Joints>& u, float dt) const {
    return detail::plus_scaled(x, dt, u);
  }

  /// Forward kinematics, for any state that begins with the joints' positions.
  template <class S, int N>
  MPPI_HD ArmPose<S, N, Joints> pose(const Vec<S, N>& x) const {
    static_assert(N >= Joints, "The state must begin with a position for each joint.");
    ArmPose<S, N, Joints> pose;
    static_cast<Vec<S, N>&>(pose) = x;
    Frame<S> frame;
    pose.points[0] = frame.origin;
    MPPI_UNROLL
    for (int i = 0; i < Joints; ++i) {
      if (Convention == Dh::kModified) frame.cross_link(rows[i]);
      frame.move_joint(rows[i], x[i]);
      if (Convention == Dh::kStandard) frame.cross_link(rows[i]);
      pose.points[i + 1] = frame.origin;
      pose.radii[i] = rows[i].radius;
    }
    if (tool[0] != 0) frame.shift(tool[0], x_axis(frame.turn));
    if (tool[1] != 0) frame.shift(tool[1], y_axis(frame.turn));
    if (tool[2] != 0) frame.shift(tool[2], z_axis(frame.turn));
    pose.points[Joints + 1] = frame.origin;
    pose.radii[Joints] = tool_radius;
    pose.orientation = frame.turn;
    return pose;
  }

 private:
  /// About half of a real table's lengths are zero, and their work is skipped.
  template <class S>
  struct Frame {
    Vec<S, 3> origin{S(0.0F), S(0.0F), S(0.0F)};
    Vec<S, 4> turn{S(1.0F), S(0.0F), S(0.0F), S(0.0F)};

    template <class Length>
    MPPI_HD void shift(const Length& length, const Vec<S, 3>& axis) {
      origin = detail::plus_scaled(origin, length, axis);
    }

    MPPI_HD void move_joint(const DhRow& row, const S& position) {
      const float slides = row.slides ? 1.0F : 0.0F;
      if (row.slides || row.d != 0) shift(row.d + slides * position, z_axis(turn));
      const auto [sin, cos] = mppi::sincos(0.5F * row.theta + (0.5F - 0.5F * slides) * position);
      turn = Vec<S, 4>(turn[0] * cos - turn[3] * sin, turn[1] * cos + turn[2] * sin,
                       turn[2] * cos - turn[1] * sin, turn[3] * cos + turn[0] * sin);
    }

    MPPI_HD void cross_link(const DhRow& row) {
      if (row.a != 0) shift(row.a, x_axis(turn));
      const auto [sin, cos] = mppi::sincos(0.5F * row.alpha);
      turn = Vec<S, 4>(turn[0] * cos - turn[1] * sin, turn[1] * cos + turn[0] * sin,
                       turn[2] * cos + turn[3] * sin, turn[3] * cos - turn[2] * sin);
    }
  };
};

}  // namespace models
}  // namespace mppi
