#pragma once

#include "../textbook.hpp"
#include "mppi/costs/term.hpp"

namespace mppi::bench {

/// Any model and cost, on plain floats, as a problem for the textbook loop.
template <class Model, class Cost>
struct OneAtATime {
  using Control = std::array<float, Model::kControlDim>;

  struct State {
    StateOf<Model> x;
    detail::TermMemory<Cost, StateOf<Model>> memory;
    int steps = 0;
    float cost = 0;
  };

  Model model;
  Cost term;
  int horizon;

  State step(State state, const Control& control, float dt) const {
    const ControlOf<Model> u(control.data());
    const Step when{state.steps, static_cast<float>(state.steps + 1) * dt, dt};
    state.x = model.step(state.x, u, dt);
    state.cost = detail::run_term(term, state.x, u, when, state.memory);
    if (++state.steps == horizon) state.cost += detail::end_term(term, state.x);
    return state;
  }

  /// The textbook loop cannot forbid a rollout.
  static float cost(const State& state) { return std::min(1e4F, state.cost); }
};

template <class Model, class Cost>
Start textbook(const Model& model, const Cost& cost) {
  return [=](const Options& options) -> Contender {
    using Problem = OneAtATime<Model, Cost>;
    const auto loop = std::make_shared<Textbook<Problem>>(options, Problem{model, cost, options.horizon});
    return {[loop, cost](const float* state, double /*seconds*/, float* command) {
      const StateOf<Model> x(state);
      const auto found = loop->update({x, detail::start_term(cost, x)});
      std::ranges::copy(found, command);
      return Status::kOk;
    }};
  };
}

}  // namespace mppi::bench
