#pragma once

// AutoRally's task, for its tests and its benchmark.

#include "mppi/models/auto_rally.hpp"
#include "mppi/options.hpp"

namespace mppi::test {

/// Holds a speed round two straights along x and two half circles.
struct Oval {
  float half_straight = 8.0F;
  float radius = 7.0F;
  float half_width = 1.5F;
  float speed = 6.0F;

  /// Metres outside the centre line.
  template <class S>
  MPPI_HD S offset(const S& x, const S& y) const {
    const S beyond = mppi::max(mppi::abs(x) - half_straight, 0.0F);
    return mppi::sqrt(beyond * beyond + y * y) - radius;
  }

  template <class S>
  MPPI_HD S running(const Vec<S, 7>& x, const Vec<S, 2>& /*u*/, Step /*when*/) const {
    return 20.0F * square(offset(x[0], x[1]) * (1.0F / half_width)) + square(x[4] - speed) + x[5] * x[5];
  }
};

/// The steps, limits and noise that the car's authors use.
inline Options auto_rally_options() {
  Options options;
  options.samples = 2048;
  options.horizon = 100;
  options.dt = 0.02F;
  options.sigma = {0.275F, 0.3F};
  options.lower = {-0.99F, -0.99F};
  options.upper = {0.99F, 0.65F};
  return options;
}

}  // namespace mppi::test
