#pragma once

#include "mppi/math/elements.hpp"
#include "mppi/math/quaternion.hpp"
#include "mppi/model.hpp"

namespace mppi::models {

/// A multirotor whose flight controller holds the body rates that it is sent. The world's z is up, and the
/// body's x is ahead, y left and z along the thrust.
///
/// State: position (m), attitude as a quaternion w, x, y, z from body to world, velocity in the world (m/s)
/// and body rates (rad/s). Control: total thrust (N), and the wanted rates about the body's x, y and z.
struct Quadrotor {
  static constexpr int kStateDim = 13, kControlDim = 4;
  static constexpr int kPosition = 0, kAttitude = 3, kVelocity = 7, kRates = 10;  ///< Where each part begins.

  float mass = 1.0F;
  float rate_lag = 0.05F;  ///< The time constant of the rate loop, above 0. It may be shorter than a step.
  float drag = 0.0F;       ///< N for each m/s.
  float gravity = 9.81F;

  /// Give this as the thrust's `Options::fallback`: the default of 0 would let it drop.
  float hover_thrust() const { return mass * gravity; }

  /// Level, at rest and facing along x.
  static Vec<float, 13> at_rest(const Vec<float, 3>& position) {
    return {position[0], position[1], position[2], 1, 0, 0, 0, 0, 0, 0, 0, 0, 0};
  }

  /// Second order in `dt`. The attitude need not have unit length, and comes out with it.
  template <class S>
  MPPI_HD Vec<S, 13> step(const Vec<S, 13>& x, const Vec<S, 4>& u, float dt) const {
    // The shares of a rate's error that are left at the end of the step, and on average.
    const float left = mppi::exp(-dt / rate_lag);
    const float mean_left = dt > 0 ? (1.0F - left) * rate_lag / dt : 1.0F;
    Vec<S, 13> next;
    Vec<S, 3> tangent;  // of half of the angle turned in half a step
    MPPI_UNROLL
    for (int i = 0; i < 3; ++i) {
      const S error = x[kRates + i] - u[1 + i];
      next[kRates + i] = u[1 + i] + left * error;
      tangent[i] = (0.25F * dt) * (u[1 + i] + mean_left * error);
    }
    const Vec<S, 4> half_turn(1.0F - detail::squared_length(tangent) * (1.0F / 3), tangent[0], tangent[1],
                              tangent[2]);
    const Vec<S, 4> midway = unit(quaternion_product(detail::entries<4, kAttitude>(x), half_turn));
    const Vec<S, 4> attitude = unit(quaternion_product(midway, half_turn));
    MPPI_UNROLL
    for (int i = 0; i < 4; ++i) next[kAttitude + i] = attitude[i];

    // The trapezoid rule, which no drag can make unstable.
    const float half_loss = 0.5F * dt * drag / mass;
    const float seconds = dt / (1.0F + half_loss);
    const Vec<S, 3> up = z_axis(midway);
    const S push = u[0] * (seconds / mass);
    MPPI_UNROLL
    for (int i = 0; i < 3; ++i) {
      S velocity = x[kVelocity + i] * ((1.0F - half_loss) / (1.0F + half_loss)) + push * up[i];
      if (i == 2) velocity -= gravity * seconds;
      next[kVelocity + i] = velocity;
      next[i] = x[i] + (0.5F * dt) * (x[kVelocity + i] + velocity);
    }
    return next;
  }

 private:
  template <class S>
  MPPI_HD static Vec<S, 4> unit(const Vec<S, 4>& q) {
    const S scale = 1.0F / detail::length(q);
    return {q[0] * scale, q[1] * scale, q[2] * scale, q[3] * scale};
  }
};

}  // namespace mppi::models
