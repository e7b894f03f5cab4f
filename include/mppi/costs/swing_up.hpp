#pragma once

#include "mppi/model.hpp"

namespace mppi::costs {

/// Swings models::Pendulum up and holds it there.
struct PendulumUpright {
  float angle_weight = 1.0F;
  float rate_weight = 0.01F;

  template <class S>
  MPPI_HD S running(const Vec<S, 2>& x, const Vec<S, 1>& /*u*/, Step /*when*/) const {
    return angle_weight * (1.0F + mppi::cos(x[0])) + rate_weight * x[1] * x[1];
  }
};

/// Swings models::CartPole up and holds it there, with the cart at the middle of its rail.
struct CartPoleUpright {
  float position_weight = 1.0F;
  float speed_weight = 0.1F;
  float angle_weight = 10.0F;
  float rate_weight = 0.05F;

  template <class S>
  MPPI_HD S running(const Vec<S, 4>& x, const Vec<S, 1>& /*u*/, Step /*when*/) const {
    return position_weight * x[0] * x[0] + speed_weight * x[1] * x[1] +
           angle_weight * (1.0F + mppi::cos(x[2])) + rate_weight * x[3] * x[3];
  }
};

}  // namespace mppi::costs
