// Random small problems, against brute force and across methods.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <numeric>
#include <utility>

#include "discrete_problems.hpp"
#include "mppi/inference/kl_control.hpp"
#include "mppi/inference/max_entropy.hpp"
#include "mppi/inference/z_learning.hpp"

namespace mppi::inference {
namespace {

using problems::kInfinity;
using Numbers = std::vector<double>;
using Path = std::vector<int>;

int draw(int least, int most) { return *rc::gen::resize(100, rc::gen::inRange(least, most + 1)); }

/// From 0.1 to 3 times `unit`; infinite with the given chance.
Numbers draw_costs(int count, int forbidden_percent, double unit = 1.0) {
  Numbers costs(count);
  for (double& cost : costs) cost = draw(1, 100) <= forbidden_percent ? kInfinity : unit * 0.1 * draw(1, 30);
  return costs;
}

/// About half of the entries are 0. With `ring`, every state reaches every other.
TransitionMatrix draw_matrix(int rows, int states, bool ring = false) {
  Table matrix(rows, Numbers(states));
  for (int i = 0; i < rows; ++i) {
    for (double& weight : matrix[i]) weight = std::max(draw(-5, 5), 0);
    matrix[i][ring ? (i + 1) % states : draw(0, states - 1)] += 1.0;
    const double sum = std::accumulate(matrix[i].begin(), matrix[i].end(), 0.0);
    for (double& weight : matrix[i]) weight /= sum;
  }
  return TransitionMatrix::from_dense(matrix);
}

Agent draw_agent(int horizon) {
  const int states = draw(1, 3);
  Agent agent{{draw_matrix(states, states), horizon, Table(horizon), draw_costs(states, 10)},
              draw(0, states - 1)};
  for (Numbers& row : agent.problem.running_cost) row = draw_costs(states, 5);
  return agent;
}

void assert_close(double actual, double expected, double tolerance = 1e-7) {
  if (actual != expected) RC_ASSERT(std::abs(actual - expected) / (1.0 + std::abs(expected)) <= tolerance);
}

void assert_close(const Numbers& actual, const Numbers& expected, double tolerance = 1e-7) {
  RC_ASSERT(actual.size() == expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) assert_close(actual[i], expected[i], tolerance);
}

/// Every path of the agent, with its passive probability times exp(-cost).
std::vector<std::pair<Path, double>> all_paths(const Agent& agent) {
  const FiniteHorizonProblem& problem = agent.problem;
  std::vector<std::pair<Path, double>> paths = {{{agent.start}, 1.0}};
  for (const Numbers& cost : problem.running_cost) {
    for (const auto& [path, weight] : std::exchange(paths, {})) {
      for (int to = 0; to < problem.passive.states(); ++to) {
        paths.emplace_back(path, weight * std::exp(-cost[path.back()]) * problem.passive(path.back(), to));
        paths.back().first.push_back(to);
      }
    }
  }
  for (auto& [path, weight] : paths) weight *= std::exp(-problem.final_cost[path.back()]);
  return paths;
}

/// Compares a solver's answer with the sums over weighted paths.
void assert_matches(const std::vector<std::pair<Path, double>>& paths, double cost, const Table& marginals) {
  double total = 0.0;
  for (const auto& [path, weight] : paths) total += weight;
  assert_close(cost, -std::log(total));
  RC_ASSERT(marginals.size() == (total == 0.0 ? 0 : paths[0].first.size()));
  for (std::size_t t = 0; t < marginals.size(); ++t) {
    Numbers expected(marginals[t].size());
    for (const auto& [path, weight] : paths) expected[path[t]] += weight / total;
    assert_close(marginals[t], expected);
  }
}

RC_GTEST_PROP(KlControl, EqualsTheFiniteHorizonMdpAndTheSumOverPaths, ()) {
  const Agent agent = draw_agent(draw(0, 5));
  const KlControlSolution solution = solve_kl_control(agent.problem, agent.start);
  const auto paths = all_paths(agent);
  assert_matches(paths, solution.cost, solution.marginals);
  assert_matches(paths, solve_finite_horizon(agent.problem)[0][agent.start], solution.marginals);
}

RC_GTEST_PROP(KlControl, BeliefPropagationOnATreeEqualsTheSumOverPaths, ()) {
  const int horizon = draw(1, 3);
  const std::vector<Agent> agents = {draw_agent(horizon), draw_agent(horizon), draw_agent(horizon)};
  auto paths = all_paths(agents[0]);
  std::vector<Interaction> star;
  for (const int other : {1, 2}) {
    const int step = draw(0, horizon);
    star.push_back({0, other, {step}, {}});
    Table cost(agents[0].problem.passive.states(), Numbers(agents[other].problem.passive.states()));
    for (int i = 0; i < std::ssize(cost); ++i) {
      for (int j = 0; j < std::ssize(cost[i]); ++j) {
        if (draw(0, 2) == 0) continue;
        cost[i][j] = draw_costs(1, 15, 6.0)[0] - 4.0;
        star.back().costs.push_back({i, j, cost[i][j]});
      }
    }
    const auto other_paths = all_paths(agents[other]);
    for (auto& [path, weight] : paths) {
      double sum = 0.0;
      for (const auto& [route, share] : other_paths) sum += share * std::exp(-cost[path[step]][route[step]]);
      weight *= sum;
    }
  }
  const MultiAgentSolution solution = solve_multi_agent(agents, star);
  RC_ASSERT(solution.convergence.converged);
  assert_matches(paths, solution.cost, solution.marginals.empty() ? Table() : solution.marginals[0]);
}

RC_GTEST_PROP(Lmdp, FirstExitEqualsPlainIterationOnDesirabilities, ()) {
  const int states = draw(1, 8);
  const FirstExitProblem problem{draw_matrix(states, states),
                                 draw_costs(states, 15, std::pow(10.0, draw(-1, 1))),
                                 {draw(0, states - 1), draw(0, states - 1)}};
  Numbers z(states);
  for (int sweep = 0; sweep < 4000; ++sweep) {
    for (int i = 0; i < states; ++i) {
      double next = 0.0;
      for (int j = 0; j < states; ++j) next += problem.passive(i, j) * z[j];
      const bool terminal = i == problem.terminals[0] || i == problem.terminals[1];
      z[i] = std::exp(-problem.cost[i]) * (terminal ? 1.0 : next);
    }
  }
  for (double& entry : z) entry = -std::log(entry);
  const LmdpSolution solution = solve_first_exit(problem);
  RC_ASSERT(solution.convergence.converged);
  assert_close(solution.value, z, 1e-9);
}

RC_GTEST_PROP(Lmdp, OptimalTransitionsEarnTheAverageCostAtAnyScale, ()) {
  const int states = draw(1, 8);
  const TransitionMatrix passive = draw_matrix(states, states, true);
  const double unit = std::pow(10.0, draw(-3, 6));
  const Numbers cost = draw_costs(states, 0, unit);
  const auto [cost_per_step, value, convergence] = solve_average_cost(passive, cost);
  RC_ASSERT(convergence.converged);
  const TransitionMatrix control = optimal_transitions(passive, value);
  for (int i = 0; i < states; ++i) {
    double paid = cost[i];
    double drift = -value[i];
    for (int j = 0; j < states; ++j) {
      if (control(i, j) > 0.0) paid += control(i, j) * std::log(control(i, j) / passive(i, j));
      drift += control(i, j) * value[j];
    }
    assert_close(paid + drift, cost_per_step, 1e-9);
  }
}

RC_GTEST_PROP(ZLearning, GreedyLearningEqualsTheSolver, ()) {
  const int states = draw(2, 6);
  const FirstExitProblem problem{draw_matrix(states, states, true), draw_costs(states, 0), {0}};
  ZLearner learner(problem, {.rate_visits = 1000.0, .seed = static_cast<std::uint64_t>(draw(0, 999))});
  learner.simulate(10'000);
  assert_close(learner.solution().value, solve_first_exit(problem).value);
}

RC_GTEST_PROP(MaxEnt, ExactInferenceIsKlControlAndBoundsTheSoftValue, ()) {
  const int states = draw(1, 4);
  const int actions = draw(1, 3);
  const int decisions = draw(1, 4);
  const int pairs = states * actions;
  const MaxEntProblem problem{draw_matrix(pairs, states), draw_costs(pairs, 0), 0.1 * draw(1, 20)};
  // A state and action together are one state of a passive chain that picks actions uniformly.
  Table passive(pairs, Numbers(pairs));
  Numbers cost(pairs);
  for (int i = 0; i < pairs; ++i) {
    cost[i] = -problem.reward[i] / problem.temperature;
    for (int j = 0; j < pairs; ++j) passive[i][j] = problem.dynamics(i, j / actions) / actions;
  }
  const Table value =
      solve_finite_horizon({TransitionMatrix::from_dense(passive), decisions - 1, {cost}, cost});
  const SoftPolicy exact = solve_max_ent_horizon(problem, {decisions, MaxEntBackup::kExactInference})[0];
  const SoftPolicy soft = solve_max_ent_horizon(problem, {decisions, MaxEntBackup::kSoftBellman})[0];
  for (int i = 0; i < pairs; ++i) {
    assert_close(exact.action_value[i] / problem.temperature,
                 (decisions - 1) * std::log(actions) - value[0][i]);
    RC_ASSERT(exact.action_value[i] >= soft.action_value[i] - 1e-9);
  }
}

RC_GTEST_PROP(MaxEnt, DiscountedEqualsPlainValueIteration, ()) {
  const int states = draw(1, 5);
  const int actions = draw(1, 3);
  const double discount = 0.05 * draw(0, 19);
  const MaxEntProblem problem{draw_matrix(states * actions, states), draw_costs(states * actions, 0),
                              0.1 * draw(2, 20)};
  Numbers value(states);
  for (int sweep = 0; sweep < 600; ++sweep) {
    Numbers sum(states);
    for (int row = 0; row < states * actions; ++row) {
      double worth = problem.reward[row];
      for (int j = 0; j < states; ++j) worth += discount * problem.dynamics(row, j) * value[j];
      sum[row / actions] += std::exp(worth / problem.temperature);
    }
    for (int i = 0; i < states; ++i) value[i] = problem.temperature * std::log(sum[i]);
  }
  assert_close(solve_max_ent_discounted(problem, discount).policy.value, value, 1e-9);
}

}  // namespace
}  // namespace mppi::inference
