// Maximum-entropy control.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "inference.hpp"
#include "mppi/detail/require.hpp"
#include "mppi/inference/max_entropy.hpp"

namespace mppi::python {
namespace {

using namespace nb::literals;

struct SoftPolicyArrays {
  DoubleArray value;
  DoubleArray action_value;
  DoubleArray probability;
};

struct DiscountedArrays {
  SoftPolicyArrays policy;
  double error_bound;
  inference::Convergence convergence;
};

inference::MaxEntProblem read_max_ent_problem(nb::handle dynamics, nb::handle reward, double temperature) {
  inference::TransitionMatrix matrix = read_transition_matrix(dynamics, "dynamics");
  DenseArray<double> rewards = read_dense<double>(reward, "reward");
  // The library sees one flat vector, so it could not refuse a transposed array.
  rewards.require_shape(rewards.shape.size() == 2 && std::cmp_equal(rewards.shape[0], matrix.states()),
                        "reward", detail::concat("(states, actions), with ", matrix.states(), " states"));
  return {std::move(matrix), std::move(rewards.values), temperature};
}

/// `shape` holds the leading axes, whose product is the number of policies.
SoftPolicyArrays stack_policies(std::span<const inference::SoftPolicy> policies,
                                std::vector<std::size_t> shape) {
  const auto stack = [&](std::vector<double> inference::SoftPolicy::* member) {
    std::vector<double> values;
    values.reserve(policies.size() * (policies.front().*member).size());
    for (const auto& policy : policies)
      values.insert(values.end(), (policy.*member).begin(), (policy.*member).end());
    return make_double_array(std::move(values), shape);
  };
  shape.push_back(policies.front().value.size());
  const DoubleArray value = stack(&inference::SoftPolicy::value);
  shape.push_back(policies.front().action_value.size() / shape.back());
  return {value, stack(&inference::SoftPolicy::action_value), stack(&inference::SoftPolicy::probability)};
}

void bind_max_ent_solutions(nb::module_& module) {
  nb::class_<SoftPolicyArrays>(
      module, "SoftPolicy",
      "A stochastic policy. Over a finite horizon, each array has a leading axis for the decision.")
      .def_ro("value", &SoftPolicyArrays::value, "Indexed [state]. Larger is better.")
      .def_ro("action_value", &SoftPolicyArrays::action_value, "Indexed [state, action].")
      .def_ro("probability", &SoftPolicyArrays::probability,
              "Indexed [state, action]. It is all 0 in a state whose value is -inf.")
      .def("__repr__", &format_properties);
  nb::class_<DiscountedArrays>(module, "DiscountedSolution", "The fixed point of the soft Bellman backup.")
      .def_ro("policy", &DiscountedArrays::policy, "The policy and its values.")
      .def_ro("error_bound", &DiscountedArrays::error_bound,
              "No value is further than this from the true one.")
      .def_ro("convergence", &DiscountedArrays::convergence, "How the solver ended.")
      .def("__repr__", &format_properties);
}

}  // namespace

void bind_max_entropy(nb::module_& module) {
  using inference::MaxEntBackup;
  bind_max_ent_solutions(module);
  const double default_temperature = inference::MaxEntProblem().temperature;
  module.def(
      "solve_max_ent_horizon",
      [](const nb::object& dynamics, const ArrayLike& reward, int decisions, double temperature,
         const std::string& backup, const std::optional<ArrayLike>& final_value) {
        detail::require(backup == "soft_bellman" || backup == "exact_inference", "backup is '", backup,
                        "', but must be 'soft_bellman' or 'exact_inference'");
        const auto problem = read_max_ent_problem(dynamics, reward, temperature);
        const inference::MaxEntHorizonOptions options{
            decisions, backup == "soft_bellman" ? MaxEntBackup::kSoftBellman : MaxEntBackup::kExactInference,
            final_value ? read_state_vector(*final_value, "final_value") : std::vector<double>()};
        const auto policies = call_without_gil([&] { return solve_max_ent_horizon(problem, options); });
        return stack_policies(policies, {policies.size()});
      },
      "dynamics"_a, "reward"_a, "decisions"_a, nb::kw_only(), "temperature"_a = default_temperature,
      "backup"_a = "soft_bellman", "final_value"_a = nb::none(),
      "Maximises reward + temperature * entropy over `decisions` steps. `dynamics` is indexed [state, "
      "action, next state], or has the row state * actions + action. A `reward[state, action]` of -inf "
      "forbids the action. The other `backup`, 'exact_inference', also conditions the dynamics on success.");
  define_bellman_solver(
      module, "solve_max_ent_discounted",
      "Maximises discounted reward + temperature * entropy. `dynamics` and `reward` are as for "
      "`solve_max_ent_horizon`.",
      [](const nb::object& dynamics, const ArrayLike& reward, double discount, double temperature,
         double tolerance, int max_iterations, std::int64_t max_factor_entries) {
        const auto problem = read_max_ent_problem(dynamics, reward, temperature);
        const auto solution = call_without_gil([&] {
          return solve_max_ent_discounted(problem, discount, {tolerance, max_iterations, max_factor_entries});
        });
        return DiscountedArrays{stack_policies({&solution.policy, 1}, {}), solution.error_bound,
                                solution.convergence};
      },
      "dynamics"_a, "reward"_a, "discount"_a, nb::kw_only(), "temperature"_a = default_temperature);
}

}  // namespace mppi::python
