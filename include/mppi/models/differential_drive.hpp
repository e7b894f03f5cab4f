#pragma once

#include "mppi/model.hpp"

namespace mppi::models {

/// A base that drives along its heading and turns on the spot. State: x, y (m) and yaw (rad). Control: speed
/// (m/s) and yaw rate (rad/s). Give its accelerations as `Options::max_rate`.
struct DifferentialDrive {
  static constexpr int kStateDim = 3, kControlDim = 2;

  /// Above 0, the base is a car that takes these controls, as those under ROS do, and turns no tighter.
  float turning_radius = 0;

  /// What the base makes of a control.
  template <class S>
  MPPI_HD Vec<S, 2> attainable(const Vec<S, 2>& u) const {
    if (turning_radius == 0) return u;
    const S most = mppi::abs(u[0]) * (1.0F / turning_radius);
    return {u[0], mppi::clamp(u[1], -most, most)};
  }

  template <class S>
  MPPI_HD Vec<S, 3> step(const Vec<S, 3>& x, const Vec<S, 2>& u, float dt) const {
    // A held control drives an arc, whose chord points along the heading at half time.
    const S turn = attainable(u)[1] * dt;
    const S chord = u[0] * dt * (1.0F - turn * turn * (1.0F / 24));
    const auto [sin, cos] = mppi::sincos(x[2] + 0.5F * turn);
    return {x[0] + chord * cos, x[1] + chord * sin, x[2] + turn};
  }
};

}  // namespace mppi::models
