#pragma once

#include "mppi/model.hpp"

namespace mppi::models {

/// A point mass on a light rod. State: angle from hanging down (rad) and its rate. Control: torque (N m).
struct Pendulum {
  static constexpr int kStateDim = 2, kControlDim = 1;

  float mass = 1.0F;
  float length = 1.0F;
  float damping = 0.0F;  ///< N m s/rad
  float gravity = 9.81F;

  template <class S>
  MPPI_HD Vec<S, 2> step(const Vec<S, 2>& x, const Vec<S, 1>& u, float dt) const {
    const float per_inertia = 1.0F / (mass * length * length);
    const S acceleration = (u[0] - damping * x[1]) * per_inertia - (gravity / length) * mppi::sin(x[0]);
    const S rate = x[1] + acceleration * dt;
    return {x[0] + rate * dt, rate};
  }
};

}  // namespace mppi::models
