#include "mppi/inference/max_entropy.hpp"

#include <algorithm>
#include <utility>

#include "checks.hpp"
#include "linear_solver.hpp"
#include "sparse.hpp"

namespace mppi::inference {

using namespace discrete;

namespace {

int count_actions(const MaxEntProblem& problem) {
  return problem.dynamics.rows() / problem.dynamics.states();
}

void check(const MaxEntProblem& problem) {
  const TransitionMatrix& dynamics = problem.dynamics;
  require(dynamics.rows() > 0 && dynamics.rows() % dynamics.states() == 0, "dynamics has ", dynamics.rows(),
          " rows for ", dynamics.states(), " states; it must have one for each state and action");
  check_numbers("reward", problem.reward, dynamics.rows(), Infinity::kNegative);
  check_positive("temperature", problem.temperature);
  const int actions = count_actions(problem);
  for (int state = 0; state < dynamics.states(); ++state) {
    const auto first = problem.reward.begin() + std::int64_t{state} * actions;
    require(*std::max_element(first, first + actions) > -kInfinity, "state ", state,
            " has no allowed action");
  }
}

/// What each action is worth after its reward.
std::vector<double> look_ahead(const MaxEntProblem& problem, MaxEntBackup backup,
                               const std::vector<double>& next_value) {
  const SparseRows& dynamics = problem.dynamics.entries();
  std::vector<double> ahead(dynamics.rows());
  const double best = *std::ranges::max_element(next_value);
  if (backup == MaxEntBackup::kSoftBellman || best == -kInfinity) {
    for (int row = 0; row < dynamics.rows(); ++row) ahead[row] = row_dot(dynamics, row, next_value);
    return ahead;
  }
  std::vector<double> cost = next_value;
  for (double& entry : cost) entry /= -problem.temperature;
  ahead = soft_min_rows(dynamics, cost);
  for (double& entry : ahead) entry *= -problem.temperature;
  return ahead;
}

SoftPolicy back_up(const MaxEntProblem& problem, MaxEntBackup backup, double discount,
                   const std::vector<double>& next_value) {
  SoftPolicy policy{std::vector<double>(next_value.size()), look_ahead(problem, backup, next_value),
                    std::vector<double>(problem.reward.size())};
  for (std::size_t row = 0; row < problem.reward.size(); ++row) {
    policy.action_value[row] = problem.reward[row] + discount * policy.action_value[row];
    policy.probability[row] = -policy.action_value[row] / problem.temperature;
  }
  const int actions = count_actions(problem);
  for (std::size_t state = 0; state < policy.value.size(); ++state) {
    const auto choice = std::span(policy.probability).subspan(state * actions, actions);
    policy.value[state] = -problem.temperature * normalise(choice, choice);
  }
  return policy;
}

/// Values are divided by the temperature, which must not overflow over this many steps.
void check_scale(const MaxEntProblem& problem, const std::vector<double>& final_value, double steps) {
  double largest = problem.temperature;
  for (const auto* numbers : {&problem.reward, &final_value}) {
    for (const double number : *numbers)
      largest = std::max(largest, std::isinf(number) ? 0.0 : std::abs(number));
  }
  require(largest * steps / std::min(problem.temperature, 1.0) < 1e305, "rewards up to ", largest,
          " overflow at the temperature ", problem.temperature);
}

/// The discounted transitions between states under a policy.
SparseRows follow(const MaxEntProblem& problem, const SoftPolicy& policy, double discount) {
  const SparseRows& dynamics = problem.dynamics.entries();
  const int actions = count_actions(problem);
  SparseRows chain;
  std::vector<int> entry_of(problem.dynamics.states(), -1);  // actions often share successors
  for (int row = 0; row < dynamics.rows(); ++row) {
    for (int k = dynamics.start[row]; k < dynamics.start[row + 1]; ++k) {
      int& entry = entry_of[dynamics.column[k]];
      if (entry < chain.start.back()) {
        entry = static_cast<int>(chain.column.size());
        chain.add(dynamics.column[k], 0.0);
      }
      chain.weight[entry] += discount * policy.probability[row] * dynamics.weight[k];
    }
    if ((row + 1) % actions == 0) chain.end_row();
  }
  return chain;
}

/// Approximates x = chain * x + gain by sweeps in alternate directions, which take no exponentials.
std::vector<double> evaluate_roughly(const SparseRows& chain, const std::vector<double>& gain) {
  constexpr int kSweepPairs = 4;
  std::vector<double> x = gain;
  for (int pair = 0; pair < kSweepPairs; ++pair) {
    for (int i = 0; i < chain.rows(); ++i) x[i] = gain[i] + row_dot(chain, i, x);
    for (int i = chain.rows() - 1; i >= 0; --i) x[i] = gain[i] + row_dot(chain, i, x);
  }
  return x;
}

}  // namespace

std::vector<SoftPolicy> solve_max_ent_horizon(const MaxEntProblem& problem,
                                              const MaxEntHorizonOptions& options) {
  check(problem);
  const int states = problem.dynamics.states();
  check_positive("decisions", options.decisions);
  check_table_size(std::int64_t{3} * options.decisions, (2 * problem.dynamics.rows() + states) / 3);
  const auto final_value = options.final_value.empty() ? std::vector<double>(states) : options.final_value;
  check_numbers("final_value", final_value, states, Infinity::kNegative);
  check_scale(problem, final_value, options.decisions);

  std::vector<SoftPolicy> policies(options.decisions);
  policies.back() = back_up(problem, options.backup, 1.0, final_value);
  for (int t = options.decisions - 2; t >= 0; --t) {
    policies[t] = back_up(problem, options.backup, 1.0, policies[t + 1].value);
  }
  return policies;
}

DiscountedSolution solve_max_ent_discounted(const MaxEntProblem& problem, double discount,
                                            const BellmanOptions& options) {
  check(problem);
  discrete::check(options);
  // Nearer to 1, a backup changes the values by too little to tell a right one from a wrong one.
  constexpr double kMaxDiscount = 0.99999999;
  require(discount >= 0.0 && discount <= kMaxDiscount, "discount is ", discount, "; it must be from 0 to ",
          kMaxDiscount);
  check_scale(problem, {}, 1.0 / (1.0 - discount));

  // Soft policy iteration. A policy is evaluated exactly only now and then, or while that pays: early ones
  // change too fast to be worth it.
  constexpr int kRoundsPerExactSolve = 8;
  constexpr double kGoodProgress = 0.1;
  LinearSolver linear(options.max_factor_entries);
  // From a constant that is a lower bound, values only rise, however roughly the policies are evaluated.
  std::vector<double> value(problem.dynamics.states());
  const std::vector<double> once = back_up(problem, MaxEntBackup::kSoftBellman, discount, value).value;
  value.assign(value.size(), *std::ranges::min_element(once) / (1.0 - discount));
  DiscountedSolution solution;
  Convergence& report = solution.convergence;
  for (bool exact = false;;) {
    solution.policy = back_up(problem, MaxEntBackup::kSoftBellman, discount, value);
    const double before = std::exchange(report.residual, max_relative_change(value, solution.policy.value));
    report.converged = report.residual <= options.tolerance;
    std::vector<double> gain = solution.policy.value;
    solution.error_bound = 0.0;
    for (std::size_t i = 0; i < gain.size(); ++i) {
      gain[i] -= value[i];
      solution.error_bound = std::max(solution.error_bound, std::abs(gain[i]) * discount / (1.0 - discount));
    }
    if (++report.iterations == options.max_iterations || report.converged) return solution;

    exact =
        report.iterations % kRoundsPerExactSolve == 0 || (exact && report.residual < kGoodProgress * before);
    const SparseRows chain = follow(problem, solution.policy, discount);
    const auto step = exact ? linear.solve(chain, gain) : std::nullopt;
    add_to(value, step ? *step : evaluate_roughly(chain, gain));
  }
}

}  // namespace mppi::inference
