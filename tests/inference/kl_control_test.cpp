#include "mppi/inference/kl_control.hpp"

#include "discrete_expectations.hpp"
#include "discrete_problems.hpp"

namespace mppi::inference {
namespace {

using problems::kInfinity;

FiniteHorizonProblem three_states(int horizon) {
  const std::vector<double> cost = {1.0, 0.5, 0.0};
  return {
      TransitionMatrix::from_dense({{0.6, 0.4, 0}, {0.2, 0.5, 0.3}, {0, 0.3, 0.7}}), horizon, {cost}, cost};
}

MultiAgentSolution solve_three_agents(const BeliefPropagationOptions& options) {
  const std::vector<int> steps = {1, 2, 3};
  const auto costs = collision_costs(3, 1.0);
  return solve_multi_agent({{three_states(3), 0}, {three_states(3), 1}, {three_states(3), 2}},
                           {{0, 1, steps, costs}, {0, 2, steps, costs}, {1, 2, steps, costs}}, options);
}

TEST(KlControl, ExactMessagesHaveTheirReferenceValues) {
  const KlControlSolution solution = solve_kl_control(three_states(4), 0);
  EXPECT_NEAR(solution.cost, 2.997287, 1e-6);
  expect_near(solution.value[0], {2.997287, 1.651982, 0.695456});
  expect_near(solution.marginals[1], {0.294539, 0.705461, 0.0});
  expect_near(solution.marginals[4], {0.075955, 0.314294, 0.609751});
}

TEST(KlControl, LongHorizonCostsTheAverageCostAStep) {
  const FiniteHorizonProblem problem = three_states(10'000);
  const Table value = solve_kl_control(problem, 0).value;
  EXPECT_GT(value[0][0], 745.0);
  EXPECT_NEAR(value[0][0] - value[1][0],
              solve_average_cost(problem.passive, problem.final_cost).cost_per_step, 1e-9);
}

TEST(KlControl, BeliefPropagationIsExactOnATree) {
  const auto solution =
      solve_multi_agent({{three_states(3), 0}, {three_states(3), 1}}, {{0, 1, {3}, collision_costs(3, 1.0)}});
  EXPECT_TRUE(solution.convergence.converged);
  EXPECT_NEAR(solution.cost, 4.464175, 1e-6);
  expect_near(solution.marginals[1][1], {0.053730, 0.391741, 0.554529});
}

TEST(KlControl, BeliefPropagationWithLoopsReachesItsFixedPointNearTheExactAnswer) {
  const MultiAgentSolution solution = solve_three_agents({});
  EXPECT_TRUE(solution.convergence.converged);
  EXPECT_NEAR(solution.cost, 7.247716, 1e-6);
  expect_near(solution.marginals[1][1], {0.102132, 0.484050, 0.413818});

  // The three as one agent with 27 states.
  const FiniteHorizonProblem one = three_states(3);
  const auto place = [](int joint, int agent) { return joint / std::vector{1, 3, 9}[agent] % 3; };
  Table passive(27, std::vector<double>(27, 1.0));
  std::vector<double> cost(27);
  for (int from = 0; from < 27; ++from) {
    for (int agent = 0; agent < 3; ++agent) {
      cost[from] += one.final_cost[place(from, agent)];
      if (place(from, agent) == place(from, (agent + 1) % 3)) cost[from] += 1.0;
      for (int to = 0; to < 27; ++to) passive[from][to] *= one.passive(place(from, agent), place(to, agent));
    }
  }
  const auto exact =
      solve_kl_control({TransitionMatrix::from_dense(passive), 3, {cost}, cost}, 1 * 3 + 2 * 9);
  EXPECT_NEAR(exact.cost, 7.296590, 1e-6);
  Table first_step(3, std::vector<double>(3));
  for (int agent = 0; agent < 3; ++agent) {
    for (int joint = 0; joint < 27; ++joint)
      first_step[agent][place(joint, agent)] += exact.marginals[1][joint];
    expect_near(solution.marginals[agent][1], first_step[agent], 0.015);
  }
  expect_near(first_step[1], {0.114663, 0.480961, 0.404376});
}

TEST(KlControl, ZeroMessagesLeaveNoNan) {
  // A parked agent forbids its state to the other, which then acts as if that state cost infinity.
  const Agent parked{
      {TransitionMatrix::from_dense({{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}), 3, {{0, 0, 0}}, {0, 0, 0}}, 2};
  FiniteHorizonProblem avoiding = three_states(3);
  avoiding.running_cost[0][2] = avoiding.final_cost[2] = kInfinity;
  const KlControlSolution expected = solve_kl_control(avoiding, 1);
  const auto solution =
      solve_multi_agent({{three_states(3), 1}, parked}, {{0, 1, {1, 2, 3}, collision_costs(3, kInfinity)}});
  EXPECT_TRUE(solution.convergence.converged);
  EXPECT_NEAR(solution.cost, expected.cost, 1e-8);
  for (int t = 0; t <= 3; ++t) expect_near(solution.marginals[0][t], expected.marginals[t], 1e-8);
}

TEST(KlControl, ReportsThatEveryPathIsForbidden) {
  FiniteHorizonProblem problem = three_states(1);
  problem.final_cost = {kInfinity, kInfinity, 0.0};
  EXPECT_EQ(solve_kl_control(problem, 0).cost, kInfinity);
  const auto crowded =
      solve_multi_agent({{problem, 1}, {problem, 2}}, {{0, 1, {1}, collision_costs(3, kInfinity)}});
  EXPECT_EQ(crowded.cost, kInfinity);
  EXPECT_TRUE(crowded.marginals.empty());
}

TEST(KlControl, ReportsRunningOutOfIterations) {
  const Convergence report = solve_three_agents({.max_iterations = 2}).convergence;
  EXPECT_FALSE(report.converged);
  EXPECT_EQ(report.iterations, 2);
  EXPECT_GT(report.residual, 1e-3);
}

TEST(KlControl, RefusesBadInput) {
  const std::vector<Agent> pair = {{three_states(3), 0}, {three_states(3), 1}};
  expect_refusal("start is 3", [] { solve_kl_control(three_states(3), 3); });
  expect_refusal("horizon is -1", [] { solve_kl_control(three_states(-1), 0); });
  expect_refusal("agents is empty", [] { solve_multi_agent({}, {}); });
  expect_refusal("damping is 1", [&] { solve_multi_agent(pair, {}, {.damping = 1.0}); });
  expect_refusal("with itself", [&] { solve_multi_agent(pair, {{1, 1, {1}, {}}}); });
  expect_refusal("agent is 2", [&] { solve_multi_agent(pair, {{0, 2, {1}, {}}}); });
  expect_refusal("step is 4", [&] { solve_multi_agent(pair, {{0, 1, {4}, {}}}); });
  expect_refusal("second_state is 3", [&] { solve_multi_agent(pair, {{0, 1, {1}, {{0, 3, 1.0}}}}); });
  expect_refusal("twice", [&] { solve_multi_agent(pair, {{0, 1, {1}, {{0, 2, 1.0}, {0, 2, 1.0}}}}); });
  expect_refusal("is nan", [&] { solve_multi_agent(pair, {{0, 1, {1}, {{0, 0, std::nan("")}}}}); });
  expect_refusal("beliefs and messages",
                 [] { solve_multi_agent(std::vector<Agent>(9, {three_states(9'000'000), 0}), {}); });
}

}  // namespace
}  // namespace mppi::inference
