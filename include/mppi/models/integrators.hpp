#pragma once

// Models made from a derivative. `System` has kStateDim, kControlDim and
//   template <class S> MPPI_HD Vec<S, kStateDim> derivative(const Vec<S, kStateDim>& x,
//                                                           const Vec<S, kControlDim>& u) const;

#include "mppi/math/elements.hpp"
#include "mppi/model.hpp"

namespace mppi {

template <class System>
concept HasDerivative = HasDimensions<System> &&
                        requires(const System system, const StateOf<System> x, const ControlOf<System> u) {
                          { system.derivative(x, u) } -> std::same_as<StateOf<System>>;
                        };

namespace detail {

struct EulerScheme {
  template <class System, class State, class Control>
  MPPI_HD static State advance(const System& system, const State& x, const Control& u, float dt) {
    return plus_scaled(x, dt, system.derivative(x, u));
  }
};

template <int Positions>
struct SemiImplicitScheme {
  template <class System, class State, class Control>
  MPPI_HD static State advance(const System& system, State x, const Control& u, float dt) {
    static_assert(Positions > 0 && Positions < System::kStateDim,
                  "SemiImplicit needs a state that is positions and then velocities.");
    // The compiler drops the part of each derivative that is not used.
    const State before = system.derivative(x, u);
    MPPI_UNROLL
    for (int i = Positions; i < System::kStateDim; ++i) x[i] += dt * before[i];
    const State after = system.derivative(x, u);
    MPPI_UNROLL
    for (int i = 0; i < Positions; ++i) x[i] += dt * after[i];
    return x;
  }
};

struct Rk4Scheme {
  template <class System, class State, class Control>
  MPPI_HD static State advance(const System& system, const State& x, const Control& u, float dt) {
    State slope = system.derivative(x, u);
    State slopes = slope;
    MPPI_UNROLL
    for (int stage = 1; stage < 4; ++stage) {
      slope = system.derivative(plus_scaled(x, stage < 3 ? 0.5F * dt : dt, slope), u);
      slopes = plus_scaled(slopes, stage < 3 ? 2.0F : 1.0F, slope);
    }
    return plus_scaled(x, dt * (1.0F / 6), slopes);
  }
};

}  // namespace detail

namespace models {

template <HasDerivative System, class Scheme>
struct Integrated {
  static constexpr int kStateDim = System::kStateDim, kControlDim = System::kControlDim;

  System system;
  int substeps = 1;  ///< Splits each step, for dynamics that are faster than `dt`. At least one is taken.

  template <class S>
  MPPI_HD Vec<S, kStateDim> step(const Vec<S, kStateDim>& x, const Vec<S, kControlDim>& u, float dt) const {
    const int count = mppi::max(substeps, 1);
    Vec<S, kStateDim> next = x;
    for (int i = 0; i < count; ++i) next = Scheme::advance(system, next, u, dt / static_cast<float>(count));
    return next;
  }
};

/// First order, with one derivative a step. It feeds energy into an oscillation.
template <class System>
using Euler = Integrated<System, detail::EulerScheme>;

/// First order. It moves the velocities, and then the first `Positions` entries with the new velocities,
/// which keeps an oscillation's energy.
template <class System, int Positions = System::kStateDim / 2>
using SemiImplicit = Integrated<System, detail::SemiImplicitScheme<Positions>>;

/// Fourth order, with four derivatives a step.
template <class System>
using Rk4 = Integrated<System, detail::Rk4Scheme>;

}  // namespace models
}  // namespace mppi
