#pragma once

// Rotations as unit quaternions in a Vec, in the order w, x, y, z. Eigen's own keep w last, and do not work
// on lanes.

#include "mppi/math/functions.hpp"
#include "mppi/math/vec.hpp"

namespace mppi {

/// The rotation `a`, and then `b` about the turned axes.
template <class S, class T>
MPPI_HD Vec<S, 4> quaternion_product(const Vec<S, 4>& a, const Vec<T, 4>& b) {
  return {a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
          a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
          a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
          a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0]};
}

/// Where the rotation takes the x axis, and likewise below.
template <class S>
MPPI_HD Vec<S, 3> x_axis(const Vec<S, 4>& q) {
  return {1.0F - 2.0F * (q[2] * q[2] + q[3] * q[3]), 2.0F * (q[1] * q[2] + q[0] * q[3]),
          2.0F * (q[1] * q[3] - q[0] * q[2])};
}

template <class S>
MPPI_HD Vec<S, 3> y_axis(const Vec<S, 4>& q) {
  return {2.0F * (q[1] * q[2] - q[0] * q[3]), 1.0F - 2.0F * (q[1] * q[1] + q[3] * q[3]),
          2.0F * (q[2] * q[3] + q[0] * q[1])};
}

template <class S>
MPPI_HD Vec<S, 3> z_axis(const Vec<S, 4>& q) {
  return {2.0F * (q[1] * q[3] + q[0] * q[2]), 2.0F * (q[2] * q[3] - q[0] * q[1]),
          1.0F - 2.0F * (q[1] * q[1] + q[2] * q[2])};
}

}  // namespace mppi
