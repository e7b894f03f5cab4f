#include "mppi/inference/lmdp.hpp"

#include <utility>

#include "backups.hpp"
#include "checks.hpp"
#include "sparse.hpp"

namespace mppi::inference {

namespace discrete {

std::vector<double> backup(const SparseRows& passive, const std::vector<double>& cost,
                           const std::vector<double>& next_value) {
  std::vector<double> value = soft_min_rows(passive, next_value);
  add_to(value, cost);
  return value;
}

std::vector<double> first_exit_backup(const FirstExitProblem& problem, const std::vector<double>& value) {
  std::vector<double> updated = backup(problem.passive.entries(), problem.cost, value);
  for (const int state : problem.terminals) updated[state] = problem.cost[state];
  return updated;
}

Table step_costs(const FiniteHorizonProblem& problem) {
  Table cost = problem.running_cost;
  if (cost.size() == 1) cost.assign(problem.horizon, problem.running_cost.front());
  cost.push_back(problem.final_cost);
  return cost;
}

Table backward_pass(const SparseRows& passive, Table cost, Table* cost_after) {
  if (cost_after != nullptr) cost_after->resize(cost.size(), std::vector<double>(passive.rows()));
  for (auto t = std::ssize(cost) - 2; t >= 0; --t) {
    std::vector<double> after = soft_min_rows(passive, cost[t + 1]);
    add_to(cost[t], after);
    if (cost_after != nullptr) (*cost_after)[t] = std::move(after);
  }
  return cost;
}

}  // namespace discrete

using namespace discrete;

Table solve_finite_horizon(const FiniteHorizonProblem& problem) {
  check(problem);
  return backward_pass(problem.passive.entries(), step_costs(problem));
}

namespace {

// Values are sums of costs, so they may pass the limit on a single cost.
void check_values(std::string_view name, const std::vector<double>& value, std::int64_t states) {
  require(std::ssize(value) == states, name, " has ", value.size(), " entries; it must have ", states);
  for (std::size_t i = 0; i < value.size(); ++i) {
    require(value[i] > -kInfinity, name, "[", i, "] is ", value[i], "; it must be a number or +infinity");
  }
}

}  // namespace

std::vector<double> bellman_backup(const TransitionMatrix& passive, const std::vector<double>& cost,
                                   const std::vector<double>& next_value) {
  check_square(passive);
  check_numbers("cost", cost, passive.states(), Infinity::kPositive);
  check_values("next_value", next_value, passive.states());
  return backup(passive.entries(), cost, next_value);
}

TransitionMatrix optimal_transitions(const TransitionMatrix& passive, const std::vector<double>& next_value) {
  check_values("next_value", next_value, passive.states());
  return {tilt_rows(passive.entries(), next_value), passive.states()};
}

std::vector<double> compose_tasks(const Table& values, const std::vector<double>& weights) {
  require(!values.empty(), "values is empty; it must hold a task");
  check_numbers("weights", weights, static_cast<int>(values.size()), Infinity::kNone);
  for (std::size_t k = 0; k < values.size(); ++k) {
    require(weights[k] >= 0.0, "weights[", k, "] is ", weights[k], "; it must not be negative");
    check_values("a task's value", values[k], std::ssize(values.front()));
  }
  std::vector<double> value(values.front().size());
  for (std::size_t i = 0; i < value.size(); ++i) {
    SoftMin mixture;
    for (std::size_t k = 0; k < values.size(); ++k) mixture.add(values[k][i], weights[k]);
    value[i] = mixture.value();
  }
  return value;
}

}  // namespace mppi::inference
