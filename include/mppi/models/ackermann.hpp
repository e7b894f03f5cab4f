#pragma once

#include "mppi/models/differential_drive.hpp"

namespace mppi::models {

/// A car that does not slip. State: x, y (m) and yaw (rad) of the middle of the rear axle. Control: speed
/// (m/s) and steering angle (rad). Because it steers by angle, no plan can break its turning radius, at any
/// speed.
struct Ackermann {
  static constexpr int kStateDim = 3, kControlDim = 2;

  float wheelbase = 0.33F;

  /// The limit to put on the steering angle, for a least turning radius.
  float steering_for(float radius) const { return mppi::atan2(wheelbase, radius); }

  template <class S>
  MPPI_HD S yaw_rate(const Vec<S, 2>& u) const {
    return u[0] * mppi::tan(u[1]) * (1.0F / wheelbase);
  }

  template <class S>
  MPPI_HD Vec<S, 3> step(const Vec<S, 3>& x, const Vec<S, 2>& u, float dt) const {
    return DifferentialDrive{}.step(x, Vec<S, 2>(u[0], yaw_rate(u)), dt);
  }
};

}  // namespace mppi::models
