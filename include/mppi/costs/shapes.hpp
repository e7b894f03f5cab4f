#pragma once

#include <vector>

#include "mppi/buffer.hpp"
#include "mppi/math/elements.hpp"

namespace mppi {

struct Sphere {
  Vec<float, 3> centre{0, 0, 0};
  float radius = 0;
};

struct Box {
  Vec<float, 3> centre{0, 0, 0};
  Vec<float, 3> size{0, 0, 0};                         ///< The whole length along each of its axes.
  Eigen::Matrix3f axes = Eigen::Matrix3f::Identity();  ///< A rotation, whose columns are those axes.
};

/// Spheres and boxes that stand still.
class Shapes {
 public:
  using PointerFree = Shapes;

  /// Throws std::invalid_argument for a shape that is not finite, has a negative size or has skewed axes.
  Shapes(std::vector<Sphere> spheres = {}, std::vector<Box> boxes = {});

  /// The exact distance from a segment to the nearest shape, or `range` if that is less. It is negative
  /// inside a sphere, and 0 inside a box.
  template <class S>
  MPPI_HD S distance(const Vec<S, 3>& from, const Vec<S, 3>& to, float range) const {
    using namespace detail;
    const Vec<S, 3> along = minus(to, from);
    // Most shapes are out of range of a ball round the segment, which is quick to tell.
    const Vec<S, 3> middle = plus_scaled(from, 0.5F, along);
    const S ball = 0.5F * length(along) + range;
    S least(range);
    for (int i = 0; i < spheres_.size(); ++i) {
      const Sphere& sphere = spheres_[i];
      if (!mppi::any(squared_length(minus(middle, sphere.centre)) < square(ball + sphere.radius))) continue;
      least = mppi::min(least, segment_to_origin(minus(from, sphere.centre), along) - sphere.radius);
    }
    for (int i = 0; i < boxes_.size(); ++i) {
      const Box& box = boxes_[i];
      const Vec<S, 3> local = in_axes(box, minus(middle, box.centre));
      const Vec<S, 3> away = outside(box, local);
      const S squared = squared_length(away);
      if (!mppi::any(squared < square(ball))) continue;
      // The plane that parts the box from the segment's middle gives a tighter bound.
      const Vec<S, 3> local_along = in_axes(box, along);
      if (!mppi::any(squared - 0.5F * mppi::abs(dot(away, local_along)) <= least * mppi::sqrt(squared)))
        continue;
      least = mppi::min(least, segment_to_box(box, local, local_along));
    }
    return least;
  }

 private:
  template <class S>
  MPPI_HD static Vec<S, 3> in_axes(const Box& box, const Vec<S, 3>& v) {
    Vec<S, 3> turned;
    MPPI_UNROLL
    for (int i = 0; i < 3; ++i)
      turned[i] = v[0] * box.axes(0, i) + v[1] * box.axes(1, i) + v[2] * box.axes(2, i);
    return turned;
  }

  /// From the nearest point of the box, in its own frame.
  template <class S>
  MPPI_HD static Vec<S, 3> outside(const Box& box, const Vec<S, 3>& point) {
    Vec<S, 3> offset;
    MPPI_UNROLL
    for (int i = 0; i < 3; ++i)
      offset[i] = point[i] - mppi::clamp(point[i], -0.5F * box.size[i], 0.5F * box.size[i]);
    return offset;
  }

  /// The slope of the squared distance along the line only rises, and is straight between the places where
  /// the line passes the plane of a face. So those places bracket its zero, and one secant finds it.
  template <class S>
  MPPI_HD static S segment_to_box(const Box& box, const Vec<S, 3>& middle, const Vec<S, 3>& along) {
    S passes[3][2];  // where it enters and leaves the slab between each pair of faces
    S steepness[3];
    MPPI_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const S rate = mppi::select(mppi::abs(along[axis]) < 1e-9F, 1e-9F, along[axis]);
      const S per_metre = 1.0F / rate;
      const S half = 0.5F * box.size[axis] * mppi::abs(per_metre);
      passes[axis][0] = -middle[axis] * per_metre - half;
      passes[axis][1] = -middle[axis] * per_metre + half;
      steepness[axis] = square(rate);
    }
    S low(-kInfinity);
    S high(kInfinity);
    S low_slope(-kInfinity);
    S high_slope(kInfinity);
    MPPI_UNROLL
    for (int face = 0; face < 6; ++face) {
      const S place = passes[face / 2][face % 2];
      const int a = (face / 2 + 1) % 3;
      const int b = (face / 2 + 2) % 3;
      const S slope = steepness[a] * (place - mppi::clamp(place, passes[a][0], passes[a][1])) +
                      steepness[b] * (place - mppi::clamp(place, passes[b][0], passes[b][1]));
      const auto before = slope <= 0.0F && place > low;
      low = mppi::select(before, place, low);
      low_slope = mppi::select(before, slope, low_slope);
      const auto after = slope >= 0.0F && place < high;
      high = mppi::select(after, place, high);
      high_slope = mppi::select(after, slope, high_slope);
    }
    high_slope += 1e-30F;  // both slopes are 0 where the line runs through the box
    const S nearest = (low * high_slope - high * low_slope) / (high_slope - low_slope);
    return detail::length(
        outside(box, detail::plus_scaled(middle, mppi::clamp(nearest, -0.5F, 0.5F), along)));
  }

  Buffer<Sphere> spheres_;
  Buffer<Box> boxes_;
};

}  // namespace mppi
