#pragma once

#include "mppi/model.hpp"

namespace mppi::models {

/// A cart on a rail with a point mass on a light pole. State: position (m), speed, the pole's angle from
/// hanging down (rad) and its rate. Control: the force on the cart (N).
struct CartPole {
  static constexpr int kStateDim = 4, kControlDim = 1;

  float cart_mass = 1.0F;
  float pole_mass = 0.2F;
  float pole_length = 0.5F;
  float gravity = 9.81F;

  template <class S>
  MPPI_HD Vec<S, 4> step(const Vec<S, 4>& x, const Vec<S, 1>& u, float dt) const {
    const auto [sin, cos] = mppi::sincos(x[2]);
    const S pull = pole_mass * sin * (pole_length * x[3] * x[3] + gravity * cos);
    const S cart_acceleration = (u[0] + pull) / (cart_mass + pole_mass * sin * sin);
    const S speed = x[1] + cart_acceleration * dt;
    const S rate = x[3] - (cart_acceleration * cos + gravity * sin) * (dt / pole_length);
    return {x[0] + speed * dt, speed, x[2] + rate * dt, rate};
  }
};

}  // namespace mppi::models
