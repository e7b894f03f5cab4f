// KL control, for one agent and for many.

#include <nanobind/stl/vector.h>

#include "inference.hpp"
#include "mppi/inference/kl_control.hpp"

namespace mppi::python {
namespace {

using namespace nb::literals;

struct KlControlArrays {
  double cost;
  DoubleArray value;
  DoubleArray marginals;
};

struct MultiAgentArrays {
  double cost;
  std::vector<DoubleArray> marginals;
  inference::Convergence convergence;
};

std::vector<inference::JointCost> read_joint_costs(nb::handle costs) {
  const std::vector<double> values = read_rows(costs, "costs", 3).values;
  std::vector<inference::JointCost> joint_costs;
  for (std::size_t i = 0; i < values.size(); i += 3)
    joint_costs.emplace_back(to_index(values[i], "costs"), to_index(values[i + 1], "costs"), values[i + 2]);
  return joint_costs;
}

DoubleArray make_joint_cost_array(const std::vector<inference::JointCost>& costs) {
  std::vector<double> values;
  for (const auto& [first_state, second_state, cost] : costs)
    values.insert(values.end(), {static_cast<double>(first_state), static_cast<double>(second_state), cost});
  return make_double_array(std::move(values), {costs.size(), 3});
}

void bind_single_agent(nb::module_& module) {
  nb::class_<KlControlArrays>(module, "KlControlSolution", "The optimal distribution over one agent's paths.")
      .def_ro("cost", &KlControlArrays::cost, "The optimal cost, or +inf if every path is forbidden.")
      .def_ro("value", &KlControlArrays::value,
              "Indexed [step, state]. The control at step t is `optimal_transitions(passive, value[t + 1])`.")
      .def_ro("marginals", &KlControlArrays::marginals,
              "Probabilities indexed [step, state], with no rows if every path is forbidden.")
      .def("__repr__", &format_properties);
  module.def(
      "solve_kl_control",
      [](const nb::object& passive, int horizon, const ArrayLike& running_cost, const ArrayLike& final_cost,
         int start) {
        const auto problem = read_finite_horizon_problem(passive, horizon, running_cost, final_cost);
        const auto solution = call_without_gil([&] { return solve_kl_control(problem, start); });
        return KlControlArrays{solution.cost, make_table_array(solution.value, problem.passive.states()),
                               make_table_array(solution.marginals, problem.passive.states())};
      },
      "passive"_a, "horizon"_a, "running_cost"_a, "final_cost"_a, "start"_a,
      "Solves a finite-horizon problem exactly, and gives the distribution of its paths from the state "
      "`start`.");
}

void bind_agents(nb::module_& module) {
  using inference::Agent, inference::Interaction;
  nb::class_<Agent>(module, "Agent", "One agent's own problem, for `solve_multi_agent`.")
      .def(
          "__init__",
          [](Agent* self, const nb::object& passive, int horizon, const ArrayLike& running_cost,
             const ArrayLike& final_cost, int start) {
            std::construct_at(self, read_finite_horizon_problem(passive, horizon, running_cost, final_cost),
                              start);
          },
          "passive"_a, "horizon"_a, "running_cost"_a, "final_cost"_a, "start"_a,
          "Takes the arguments of `solve_kl_control`.");
  nb::class_<Interaction>(module, "Interaction", "Costs that two agents pay together.")
      .def(
          "__init__",
          [](Interaction* self, int first_agent, int second_agent, const ArrayLike& steps,
             const ArrayLike& costs) {
            std::construct_at(self, first_agent, second_agent, read_indices(steps, "steps"),
                              read_joint_costs(costs));
          },
          "first_agent"_a, "second_agent"_a, "steps"_a, "costs"_a,
          "`costs` has the rows (first agent's state, second agent's state, cost), and applies at each of "
          "`steps`. A cost of +inf forbids a pair, and pairs that are not listed are free.");
  module.def(
      "collision_costs",
      [](int states, double cost) { return make_joint_cost_array(inference::collision_costs(states, cost)); },
      "states"_a, "cost"_a,
      "Gives the `costs` of an Interaction for being in the same one of `states` states.");
}

void bind_belief_propagation(nb::module_& module) {
  nb::class_<MultiAgentArrays>(module, "MultiAgentSolution", "The beliefs about each agent's path.")
      .def_ro(
          "cost", &MultiAgentArrays::cost,
          "The Bethe estimate, which is exact with no loops. +inf means that every joint path is forbidden.")
      .def_ro("marginals", &MultiAgentArrays::marginals,
              "For each agent, probabilities indexed [step, state]. The list is empty if `cost` is +inf.")
      .def_ro("convergence", &MultiAgentArrays::convergence, "The residual is that of the log messages.")
      .def("__repr__", &format_properties);
  const inference::BeliefPropagationOptions defaults;
  module.def(
      "solve_multi_agent",
      [](const std::vector<inference::Agent>& agents, const std::vector<inference::Interaction>& interactions,
         double damping, double tolerance, int max_iterations) {
        const auto solution = call_without_gil(
            [&] { return solve_multi_agent(agents, interactions, {damping, tolerance, max_iterations}); });
        MultiAgentArrays arrays{solution.cost, {}, solution.convergence};
        for (std::size_t i = 0; i < solution.marginals.size(); ++i) {
          arrays.marginals.push_back(
              make_table_array(solution.marginals[i], agents[i].problem.passive.states()));
        }
        return arrays;
      },
      "agents"_a, "interactions"_a, nb::kw_only(), "damping"_a = defaults.damping,
      "tolerance"_a = defaults.tolerance, "max_iterations"_a = defaults.max_iterations,
      "Runs loopy belief propagation. `damping` is the share of the old message that an update keeps.");
}

}  // namespace

void bind_kl_control(nb::module_& module) {
  bind_single_agent(module);
  bind_agents(module);
  bind_belief_propagation(module);
}

}  // namespace mppi::python
