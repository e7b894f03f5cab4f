#pragma once

#include "mppi/math/elements.hpp"
#include "mppi/model.hpp"
#include "mppi/models/arm.hpp"

namespace mppi::costs {

/// The distance and the angle to a pose in the plane. The state must begin with x, y and yaw.
struct GoalPose {
  Vec<float, 3> goal{0, 0, 0};
  float distance_weight = 1.0F;  ///< For each metre.
  float yaw_weight = 0.0F;       ///< For each radian. 0 accepts any yaw.
  /// Metres to the goal's side count this many times. Above 1, a car lines up before it closes in.
  float sideways_factor = 1.0F;
  bool either_way = false;  ///< Whether facing the opposite way is as good.

  template <class S, int N, class Control>
  MPPI_HD S running(const Vec<S, N>& x, const Control& /*u*/, Step /*when*/) const {
    const Vec<S, 3> error = detail::minus(detail::entries<3>(x), goal);
    S squares = square(error[0]) + square(error[1]);
    if (sideways_factor != 1) {
      const auto [sin, cos] = mppi::sincos(goal[2]);
      squares = square(cos * error[0] + sin * error[1]) +
                square(sideways_factor * (cos * error[1] - sin * error[0]));
    }
    S turn = mppi::abs(mppi::wrap_angle(error[2]));
    if (either_way) turn = mppi::min(turn, kPi - turn);
    return distance_weight * mppi::sqrt(squares) + yaw_weight * turn;
  }
};

/// The distance and the rotation to a pose in space: of an arm's tool under WithKinematics, or else of a
/// state that begins with a position and a unit quaternion.
///
/// The two add as the sides of a right triangle. A plain sum has a crease where the position is right, and
/// samples cannot follow it to the right orientation.
struct GoalPose3d {
  Vec<float, 3> position{0, 0, 0};
  Vec<float, 4> orientation{1, 0, 0, 0};  ///< w, x, y, z, of any length but 0
  float distance_weight = 1.0F;           ///< For each metre.
  /// For 2 sin(angle / 2), which is the angle in radians while that is small. 0 accepts any orientation.
  float angle_weight = 0.0F;

  template <class S, int N, class Control>
  MPPI_HD S running(const Vec<S, N>& x, const Control& /*u*/, Step /*when*/) const {
    return of(detail::entries<3>(x), detail::entries<4, 3>(x));
  }

  template <class S, int N, int Joints, class Control>
  MPPI_HD S running(const ArmPose<S, N, Joints>& pose, const Control& /*u*/, Step /*when*/) const {
    return of(pose.tool(), pose.orientation);
  }

 private:
  template <class S>
  MPPI_HD S of(const Vec<S, 3>& at, const Vec<S, 4>& turned) const {
    S squares = square(distance_weight) * detail::squared_length(detail::minus(at, position));
    if (angle_weight != 0) {
      // Taking the sine from the cosine would lose small angles to rounding.
      const Vec<float, 4> inverse(orientation[0], -orientation[1], -orientation[2], -orientation[3]);
      const Vec<S, 3> sines = detail::entries<3, 1>(quaternion_product(turned, inverse));
      squares +=
          (4.0F * square(angle_weight) / detail::squared_length(orientation)) * detail::squared_length(sines);
    }
    return mppi::sqrt(squares);
  }
};

}  // namespace mppi::costs
