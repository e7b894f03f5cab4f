#pragma once

// The loops behind a Problem, whether its model was compiled from C++ or from a trace. `start_rollout()`
// gives a BasicPassRollout. A rollout that throws has diverged.

#include <algorithm>
#include <span>

#include "mppi/detail/algorithm/pass_rollout.hpp"
#include "mppi/detail/backend/problem.hpp"
#include "mppi/detail/simd/dual_lane.hpp"

namespace mppi::detail {

/// See Problem::rollout_pack. It must be inlined into the kernel of its instruction set.
template <class S, class StartRollout>
[[gnu::always_inline]] inline void rollout_lanes(const RolloutPass& pass, const RolloutPack& pack,
                                                 int state_dim, const StartRollout& start_rollout) {
  for (int first = 0; first < pack.sample_count; first += kLanesOf<S>) {
    const NominalStates states{pack.nominal_states + first, pack.sample_count};
    int paused_steps = 0;
    try {
      auto rollout = start_rollout();
      rollout.advance(
          0, pack.horizon,
          {pack.controls + first, pack.sample_count, std::ptrdiff_t{pass.stride} * pack.sample_count}, states,
          [&](int /*step*/) { pack.observer->observe_step(paused_steps++, first, kLanesOf<S>); });
      const S cost = rollout.finish();
      store(cost + load<S>(pack.costs + first), pack.costs + first);
      if (pack.observer == nullptr) continue;
      rollout.export_state(states, cost);
      pack.observer->observe_step(pack.horizon, first, kLanesOf<S>);
    } catch (...) {
      finish_diverged_lanes(pack, state_dim, paused_steps, first, kLanesOf<S>);
    }
  }
}

/// See Problem::rollout_sequence.
template <class StartRollout>
[[gnu::always_inline]] inline float rollout_one_lane(const RolloutPass& pass, int state_dim, int horizon,
                                                     const float* controls, float* states,
                                                     const StartRollout& start_rollout) {
  if (states != nullptr) states = std::copy_n(pass.initial_state, state_dim, states);
  int step = 0;
  try {
    auto rollout = start_rollout();
    for (; step < horizon; ++step) {
      rollout.add_disturbance(step);
      rollout.step(step, controls + step, pass.stride);
      if (states != nullptr) states = std::copy_n(&rollout.state()[0], state_dim, states);
    }
    return rollout.finish();
  } catch (...) {
    if (states != nullptr) mark_diverged(states, (horizon - step) * state_dim);
    float cost = 0;
    mark_diverged(&cost, 1);
    return cost;
  }
}

/// See Problem::compute_dynamics_jacobian. `step()` reads `inputs`, which are the state and then the control,
/// and gives a function from a row to that component of the next state.
template <class TakeStep>
void compute_jacobian(const float* state, int state_dim, const float* control, std::span<DualLane> inputs,
                      float* jacobian, const TakeStep& step) {
  const auto column_count = static_cast<int>(inputs.size());
  for (int first = 0; first < column_count; first += DualLane::kSlopes) {
    const int count = std::min(DualLane::kSlopes, column_count - first);
    for (int i = 0; i < column_count; ++i) {
      inputs[i] = i < state_dim ? state[i] : control[i - state_dim];
      if (i >= first && i < first + count) inputs[i].slopes[i - first] = 1;
    }
    try {
      const auto get_next = step();
      for (int row = 0; row < state_dim; ++row)
        std::copy_n(get_next(row).slopes.begin(), count, &jacobian[row * column_count + first]);
    } catch (...) {
      return mark_diverged(jacobian, state_dim * column_count);
    }
  }
}

}  // namespace mppi::detail
