#pragma once

// Terms on how the robot moves, wherever it is. Those for wheeled bases read the control as the ready models
// have it: the speed ahead, then the turn, then the speed to the left.

#include "mppi/math/elements.hpp"
#include "mppi/model.hpp"

namespace mppi::costs {

/// The square of how far the speed lies outside a range. Equal ends make it a target. The speed is that of
/// the position with which the state begins, in `Dimensions` dimensions.
template <int Dimensions = 2>
struct Speed {
  float lowest = 0;
  float highest = kInfinity;

  template <class S, int N>
  MPPI_HD Vec<S, Dimensions> start(const Vec<S, N>& x) const {
    return detail::entries<Dimensions>(x);
  }

  template <class S, int N, class Control>
  MPPI_HD S running(const Vec<S, N>& x, const Control& /*u*/, Step when, Vec<S, Dimensions>& last) const {
    const S speed = detail::length(detail::minus(start(x), last)) * (1.0F / when.dt);
    last = start(x);
    return square(speed - mppi::clamp(speed, lowest, highest));
  }
};

/// The speed backwards.
struct PreferForward {
  template <class State, class S, int M>
  MPPI_HD S running(const State& /*x*/, const Vec<S, M>& u, Step /*when*/) const {
    return mppi::max(-u[0], 0.0F);
  }
};

/// The weighted squares of how fast the first `Count` controls change, a second, from one step of the plan to
/// the next. The change from the last command is bounded by `Options::max_rate` instead.
template <int Count>
struct Smoothness {
  Vec<float, Count> weights = detail::Filled{1.0F};

  template <class S, int N>
  MPPI_HD Vec<S, Count> start(const Vec<S, N>& /*x*/) const {
    return detail::Filled{0.0F};
  }

  template <class State, class S, int M>
  MPPI_HD S running(const State& /*x*/, const Vec<S, M>& u, Step when, Vec<S, Count>& last) const {
    const S change = detail::weighted_squares(detail::minus(detail::entries<Count>(u), last), weights);
    last = detail::entries<Count>(u);
    return change * (when.index == 0 ? 0.0F : 1.0F / square(when.dt));
  }
};

/// For drives that ignore small commands: how far each control lies inside its band, from 0 or from the edge.
template <int Count>
struct Deadband {
  Vec<float, Count> bands = detail::Filled{0.0F};

  template <class State, class S, int M>
  MPPI_HD S running(const State& /*x*/, const Vec<S, M>& u, Step /*when*/) const {
    const Vec<S, Count> own = detail::entries<Count>(u);
    S cost(0.0F);
    MPPI_UNROLL
    for (int i = 0; i < Count; ++i)
      cost += mppi::clamp(bands[i] - mppi::abs(own[i]), 0.0F, mppi::abs(own[i]));
    return cost;
  }
};

/// For models::Omni: the share by which the velocity lies outside the ellipse through these top speeds.
struct SpeedEllipse {
  float ahead = 0.5F;
  float astern = 0.5F;
  float sideways = 0.5F;

  template <class State, class S>
  MPPI_HD S running(const State& /*x*/, const Vec<S, 3>& u, Step /*when*/) const {
    const S along = u[0] * mppi::select(u[0] < 0.0F, 1.0F / astern, 1.0F / ahead);
    return mppi::max(mppi::sqrt(square(along) + square(u[2] * (1.0F / sideways))) - 1.0F, 0.0F);
  }
};

/// The share by which the fastest wheel of a differential (2) or mecanum (3) drive is too fast. Each top
/// speed is what the wheels can give for that control alone.
template <int Count>
struct WheelSpeed {
  Vec<float, Count> top_speeds = detail::Filled{1.0F};

  template <class State, class S>
  MPPI_HD S running(const State& /*x*/, const Vec<S, Count>& u, Step /*when*/) const {
    S excess(-1.0F);
    MPPI_UNROLL
    for (int i = 0; i < Count; ++i) excess += mppi::abs(u[i]) * (1.0F / top_speeds[i]);
    return mppi::max(excess, 0.0F);
  }
};

}  // namespace mppi::costs
