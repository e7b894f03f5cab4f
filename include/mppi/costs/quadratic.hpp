#pragma once

#include "mppi/costs/timetable.hpp"
#include "mppi/math/elements.hpp"
#include "mppi/model.hpp"

namespace mppi::costs {

/// The weighted squares of the errors in `Count` entries of the state, from entry `First` on.
template <int Count, int First = 0>
struct Quadratic {
  Vec<float, Count> target = detail::Filled{0.0F};
  Vec<float, Count> weights = detail::Filled{1.0F};
  bool angles[Count] = {};  ///< The errors of these entries are wrapped.

  template <class S, int N, class Control>
  MPPI_HD S running(const Vec<S, N>& x, const Control& /*u*/, Step /*when*/) const {
    Vec<S, Count> error = detail::minus(detail::entries<Count, First>(x), target);
    MPPI_UNROLL
    for (int i = 0; i < Count; ++i) {
      if (angles[i]) error[i] = mppi::wrap_angle(error[i]);
    }
    return detail::weighted_squares(error, weights);
  }
};

/// The same for the control.
template <int Count, int First = 0>
struct Effort {
  Vec<float, Count> target = detail::Filled{0.0F};
  Vec<float, Count> weights = detail::Filled{1.0F};

  template <class State, class S, int M>
  MPPI_HD S running(const State& /*x*/, const Vec<S, M>& u, Step /*when*/) const {
    return detail::weighted_squares(detail::minus(detail::entries<Count, First>(u), target), weights);
  }
};

/// A Quadratic whose target moves with `when.time`. An angle in the timetable must not jump by a turn.
template <int Count, int First = 0>
struct Reference {
  Timetable<Count> targets;
  Vec<float, Count> weights = detail::Filled{1.0F};
  bool angles[Count] = {};

  template <class S, int N, class Control>
  MPPI_HD S running(const Vec<S, N>& x, const Control& u, Step when) const {
    Quadratic<Count, First> now{targets.at(when.time), weights};
    MPPI_UNROLL
    for (int i = 0; i < Count; ++i) now.angles[i] = angles[i];
    return now.running(x, u, when);
  }
};

}  // namespace mppi::costs
