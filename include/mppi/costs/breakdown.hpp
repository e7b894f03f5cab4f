#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "mppi/costs/sum.hpp"
#include "mppi/detail/require.hpp"

namespace mppi {

/// What one term of a Sum makes of the plan. Costs include the weight.
struct TermCost {
  std::string name;
  float weight = 0;
  std::vector<float> steps;  ///< The running cost of each step.
  float terminal = 0;
  /// The standard deviation of this term over feasible samples. Samples are weighed by their differences, so
  /// the term with the widest spread is the one that steers, however small its total.
  float spread = 0;
  float forbidden = 0;  ///< The share of the samples that this term forbids.

  float total() const;
};

struct Breakdown {
  std::vector<TermCost> terms;

  float total() const;
  /// Throws std::invalid_argument for a name that no term has.
  const TermCost& operator[](std::string_view name) const;
};

/// A table with a row for each term.
std::ostream& operator<<(std::ostream& out, const Breakdown& breakdown);

namespace detail {

/// Fills in each term's `spread` and `forbidden`.
void compare_samples(const std::vector<Breakdown>& samples, Breakdown& plan);

/// The state as the terms get it.
template <class Cost, class State>
auto as_seen_by(const Cost& cost, const State& x) {
  if constexpr (requires { cost.observe(x); }) {
    return cost.observe(x);
  } else {
    return x;
  }
}

}  // namespace detail

/// The terms of a Sum along any trajectory. `states` begins with the start, and has one more than `controls`.
template <class Cost, class State, class Control>
Breakdown breakdown(const Cost& cost, const std::vector<State>& states, const std::vector<Control>& controls,
                    float dt) {
  detail::require(states.size() == controls.size() + 1, "a breakdown of ", controls.size(),
                  " controls needs one state more, but was given ", states.size());
  std::vector<decltype(detail::as_seen_by(cost, states[0]))> seen;
  seen.reserve(states.size());
  for (const State& x : states) seen.push_back(detail::as_seen_by(cost, x));

  Breakdown found;
  cost.for_each_term([&](const auto& term) {
    TermCost& row = found.terms.emplace_back();
    row.name = term.name();
    row.weight = term.weight();
    row.steps.resize(controls.size());
    auto memory = detail::start_term(term.cost, seen[0]);
    for (int i = 0; i < std::ssize(controls); ++i) {
      const Step when{i, static_cast<float>(i + 1) * dt, dt};
      row.steps[i] = term.weigh(detail::run_term(term.cost, seen[i + 1], controls[i], when, memory));
    }
    row.terminal = term.weigh(detail::end_term(term.cost, seen.back()));
  });
  return found;
}

/// The terms of a controller's Sum along its last plan, and across this many of its last samples. Call it
/// between updates, on their thread. It allocates, and it uses the cost as it is now.
template <class Controller>
Breakdown breakdown(const Controller& controller, int samples = 64) {
  const auto cost = controller.cost();
  const float dt = controller.active_options().dt;
  const auto states = controller.trajectory().colwise();
  const auto controls = controller.plan().colwise();
  Breakdown plan = breakdown(cost, std::vector<typename Controller::State>(states.begin(), states.end()),
                             std::vector<typename Controller::Control>(controls.begin(), controls.end()), dt);
  std::vector<Breakdown> sampled;
  for (const auto& rollout : controller.rollouts(0, samples))
    sampled.push_back(breakdown(cost, rollout.states, rollout.controls, dt));
  detail::compare_samples(sampled, plan);
  return plan;
}

}  // namespace mppi
