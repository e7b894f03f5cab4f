#pragma once

#include "mppi/models/learned.hpp"

namespace mppi::models {

/// The part of AutoRally that needs no learning: its speeds move its pose.
struct AutoRallyPose {
  static constexpr int kStateDim = 7, kControlDim = 2;

  template <class S>
  MPPI_HD Vec<S, 7> step(const Vec<S, 7>& x, const Vec<S, 2>& /*u*/, float dt) const {
    const auto [sin, cos] = mppi::sincos(x[2]);
    Vec<S, 7> next = x;
    next[0] += (x[4] * cos - x[5] * sin) * dt;
    next[1] += (x[4] * sin + x[5] * cos) * dt;
    next[2] -= x[6] * dt;
    return next;
  }
};

using AutoRallyNetwork = Mlp<Tanh, 6, 32, 32, 4>;

/// Georgia Tech's 1:5 rally car, for the network that its authors publish. State: x, y (m), yaw, roll (rad),
/// forward and sideways speed, and the yaw rate, which on that car is positive as the yaw falls. Control:
/// steering (-0.99 to 0.99) and throttle (-0.99 to 0.65).
using AutoRally = Residual<AutoRallyNetwork, AutoRallyPose>;

}  // namespace mppi::models
