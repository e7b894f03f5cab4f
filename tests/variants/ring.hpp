#pragma once

// The task of Williams et al. (2018): a point mass that keeps 2 m/s on a ring 25 cm wide.

#include "mppi/model.hpp"

namespace mppi::test {

struct PointMass {
  static constexpr int kStateDim = 4, kControlDim = 2;

  template <class S>
  MPPI_HD Vec<S, 4> step(const Vec<S, 4>& x, const Vec<S, 2>& u, float dt) const {
    return {x[0] + x[2] * dt, x[1] + x[3] * dt, x[2] + u[0] * dt, x[3] + u[1] * dt};
  }
};

struct Ring {
  template <class S>
  MPPI_HD static auto is_off(const Vec<S, 4>& x) {
    return mppi::abs(mppi::sqrt(x[0] * x[0] + x[1] * x[1]) - 2.0F) > 0.125F;
  }

  template <class S>
  MPPI_HD S running(const Vec<S, 4>& x, const Vec<S, 2>& /*u*/, Step /*when*/) const {
    return square(mppi::sqrt(x[2] * x[2] + x[3] * x[3]) - 2.0F) + mppi::select(is_off(x), 1000.0F, 0.0F);
  }
};

}  // namespace mppi::test
