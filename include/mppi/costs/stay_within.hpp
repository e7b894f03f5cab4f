#pragma once

#include "mppi/costs/clearance.hpp"
#include "mppi/math/elements.hpp"
#include "mppi/model.hpp"

namespace mppi::costs {

/// Keeps `Count` entries of the state, from entry `First` on, between bounds: joint limits, a floor, a fence.
/// The gap is that to the nearest bound, and an infinite bound is none.
template <int Count, int First = 0>
struct StayWithin {
  Vec<float, Count> lower = detail::Filled{-kInfinity};
  Vec<float, Count> upper = detail::Filled{kInfinity};
  Clearance clearance;

  template <class S, int N>
  MPPI_HD S start(const Vec<S, N>& x) const {
    return clearance.floor(gap(x));
  }

  template <class S, int N, class Control>
  MPPI_HD S running(const Vec<S, N>& x, const Control& /*u*/, Step /*when*/, const S& floor) const {
    return clearance.cost(gap(x), floor);
  }

 private:
  template <class S, int N>
  MPPI_HD S gap(const Vec<S, N>& x) const {
    const Vec<S, Count> own = detail::entries<Count, First>(x);
    S least(clearance.range());
    MPPI_UNROLL
    for (int i = 0; i < Count; ++i) least = mppi::min(least, mppi::min(own[i] - lower[i], upper[i] - own[i]));
    return least;
  }
};

}  // namespace mppi::costs
