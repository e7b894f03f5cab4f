#pragma once

// The networks in networks.npz, as models. make_archives.py says what each one learned.

#include "mppi/models/learned.hpp"
#include "support/problems.hpp"

namespace mppi::test {

using SpringNetwork = Mlp<Relu, 3, 19, 10, 2>;
using Spring = models::Learned<SpringNetwork>;

using LagNetwork = Lstm<2, 6, Mlp<Tanh, 6, 5, 1>, 2>;
using Lagging = models::Residual<LagNetwork, DoubleIntegrator>;

/// Brings a mass to rest at a position.
struct Settle {
  float position = 0;

  template <class S, int States>
  MPPI_HD S running(const Vec<S, States>& x, const Vec<S, 1>& /*u*/, Step /*when*/) const {
    return square(x[0] - position) + 0.05F * x[1] * x[1];
  }
};

}  // namespace mppi::test
