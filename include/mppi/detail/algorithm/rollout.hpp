#pragma once

#include "mppi/model.hpp"

namespace mppi::detail {

struct NoMemory {};

template <class Model, class Cost, class S>
MPPI_HD auto start_memory(const Cost& cost, const StateOf<Model, S>& x) {
  if constexpr (CostWithMemory<Cost, Model>) {
    return cost.start(x);
  } else {
    return NoMemory{};
  }
}

template <class Model, class Cost, class S, class Memory>
MPPI_HD S evaluate_running_cost(const Cost& cost, const StateOf<Model, S>& x, const ControlOf<Model, S>& u,
                                Step when, [[maybe_unused]] Memory& memory) {
  if constexpr (CostWithMemory<Cost, Model>) {
    return cost.running(x, u, when, memory);
  } else {
    return cost.running(x, u, when);
  }
}

/// Where the controls of one sample, or one pack, lie for a run of steps.
struct ControlView {
  float* first;
  int step_pitch;
  std::ptrdiff_t channel_pitch;
};

/// `total`, or NaN where the state is not finite.
template <class S, class State>
MPPI_HD S mark_if_diverged(const S& total, const State& x, int state_dim) {
  auto finite = mppi::is_finite(x[0]);
  MPPI_UNROLL
  for (int i = 1; i < state_dim; ++i) finite = finite && mppi::is_finite(x[i]);
  // The bits of 3 and 1 together make a NaN, and -ffast-math cannot assume that away as it could a constant.
  return from_bits(to_bits(total) | to_bits(mppi::select(finite, 0.0F, 3.0F)) |
                   to_bits(mppi::select(finite, 0.0F, 1.0F)));
}

/// Steps the model and adds up the cost, for as many rollouts as `S` has lanes. `Stepped` is the model, const
/// unless it is a simulator.
template <class Stepped, class Cost, class S>
class Rollout {
  using Model = std::remove_const_t<Stepped>;

 public:
  using SteppedModel = Stepped;
  using State = StateOf<Model, S>;

  MPPI_HD Rollout(Stepped& model, const Cost& cost, const float* start, float dt,
                  const float* drift = nullptr)
      : model_(model),
        cost_(cost),
        dt_(dt),
        drift_(drift),
        x_(broadcast(start)),
        memory_(start_memory<Model>(cost, x_)) {}

  /// Channel `c` of the control is at `controls[c * channel_pitch]`.
  MPPI_HD void step(int index, const float* controls, std::ptrdiff_t channel_pitch) {
    ControlOf<Model, S> u;
    MPPI_UNROLL
    for (int c = 0; c < Model::kControlDim; ++c) u[c] = load<S>(controls + c * channel_pitch);
    x_ = model_.step(x_, u, dt_);
    if (drift_ != nullptr) {
      MPPI_UNROLL
      for (int i = 0; i < Model::kStateDim; ++i) x_[i] += drift_[i];
    }
    total_ += evaluate_running_cost<Model>(cost_, x_, u,
                                           Step{index, static_cast<float>(index + 1) * dt_, dt_}, memory_);
  }

  /// Takes the steps from `index` up to `end`. A GPU thread overlaps `GpuUnrolling` of them.
  template <int GpuUnrolling = 1>
  MPPI_HD void run_steps(int index, int end, ControlView controls) {
    MPPI_UNROLL_BY(1, GpuUnrolling)
    for (; index < end; ++index) {
      step(index, controls.first, controls.channel_pitch);
      controls.first += controls.step_pitch;
    }
  }

  MPPI_HD static constexpr int state_dim() { return Model::kStateDim; }
  MPPI_HD static constexpr int control_dim() { return Model::kControlDim; }
  MPPI_HD const State& state() const { return x_; }
  MPPI_HD State& state() { return x_; }

  /// Gives the cost so far, and counts from 0 again.
  MPPI_HD S take_cost() {
    const S total = total_;
    total_ = S(0.0F);
    return total;
  }

  /// Tells a simulator that the state was replaced.
  MPPI_HD void restart_model() {
    if constexpr (Simulator<Model> && requires { model_.start(x_); }) model_.start(x_);
  }

  /// The whole cost. It is NaN if the model has diverged.
  MPPI_HD S finish() const {
    S total = total_;
    if constexpr (HasTerminal<Cost, Model>) total += cost_.terminal(x_);
    return mark_if_diverged(total, x_, Model::kStateDim);
  }

 private:
  MPPI_HD static State broadcast(const float* values) {
    State x;
    MPPI_UNROLL
    for (int i = 0; i < Model::kStateDim; ++i) x[i] = S(values[i]);
    return x;
  }

  Stepped& model_;
  const Cost& cost_;
  float dt_;
  const float* drift_;  // added after each step, unless null
  State x_;
  decltype(start_memory<Model>(cost_, x_)) memory_;
  S total_{0.0F};
};

}  // namespace mppi::detail
