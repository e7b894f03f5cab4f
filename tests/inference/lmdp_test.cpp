#include <sys/resource.h>

#include <numbers>
#include <numeric>

#include "discrete_expectations.hpp"
#include "discrete_problems.hpp"
#include "mppi/inference/z_learning.hpp"

namespace mppi::inference {
namespace {

using namespace problems;

std::vector<double> chain_values(int last, double step_cost) {
  const auto log_cosh = [](double x) { return x + std::log1p(std::exp(-2.0 * x)) - std::numbers::ln2; };
  const double kappa = step_cost + std::log1p(std::sqrt(-std::expm1(-2.0 * step_cost)));  // acosh(e^cost)
  std::vector<double> value(last + 1);
  for (int i = 0; i <= last; ++i)
    value[i] = log_cosh(kappa * (last + 0.5)) - log_cosh(kappa * (last + 0.5 - i));
  return value;
}

std::vector<double> solved(const FirstExitProblem& problem, const BellmanOptions& options = {}) {
  const LmdpSolution solution = solve_first_exit(problem, options);
  EXPECT_TRUE(solution.convergence.converged) << solution.convergence.residual;
  return solution.value;
}

TEST(Lmdp, ChainHasItsReferenceValuesAndControl) {
  const FirstExitProblem problem = chain(5, 0.2);
  const auto value = solved(problem);
  expect_near(value, {0.0, 0.651705, 1.297977, 1.924601, 2.484052, 2.850641});
  const TransitionMatrix control = optimal_transitions(problem.passive, value);
  EXPECT_NEAR(control(3, 2), 0.766038, 1e-6);
  EXPECT_EQ(control(3, 3), 0.0);
  EXPECT_NEAR(solved(chain(5, 50.0))[5] / 50.0, 5.069315, 1e-6);
  EXPECT_NEAR(solved(chain(5000, 1.0))[5000], 8287.097794, 1e-6);
}

TEST(Lmdp, LongChainMatchesItsClosedFormAtEveryScaleOfCost) {
  for (const double cost : {0.0, 1e-8, 1e-3, 1.0, 1e3, 1e9, 1e12, 1e16, 1e200}) {
    SCOPED_TRACE(cost);
    const auto expected = chain_values(20'000, cost);
    expect_near(solved(chain(20'000, cost)), expected, 1e-7 + 1e-10 * expected.back());
  }
}

TEST(Lmdp, ComposedTasksEqualTheTaskSolvedDirectly) {
  const auto with_exit_costs = [](double left, double right) {
    FirstExitProblem problem = chain(5, 0.2);
    problem.terminals = {0, 5};
    problem.cost[0] = left;
    problem.cost[5] = right;
    return solved(problem);
  };
  const auto composed = compose_tasks({with_exit_costs(0.0, kInfinity), with_exit_costs(kInfinity, 0.0)},
                                      {std::exp(-1.0), 1.0});
  EXPECT_NEAR(composed[2], 1.477231, 1e-6);
  expect_near(composed, with_exit_costs(1.0, 0.0), 1e-11);
}

TEST(Lmdp, GridsHaveTheirReferenceValues) {
  EXPECT_NEAR(solved(open_grid(100, 1.0)).back(), 330.542841, 1e-6);
  EXPECT_NEAR(solved(open_grid(300, 1.0)).back(), 994.074537, 1e-6);
  EXPECT_NEAR(solved(open_grid(500, 1.0)).back(), 1657.311852, 1e-6);
}

TEST(Lmdp, MillionCellGridIsRightWithinTwoGigabytes) {
  EXPECT_NEAR(solved(open_grid(1000, 1.0)).back(), 3315.112970, 1e-6);
  rusage usage{};
  ASSERT_EQ(getrusage(RUSAGE_SELF, &usage), 0);
  EXPECT_LT(usage.ru_maxrss, 2'000'000'000 / 1024);
}

TEST(Lmdp, GridGoesRoundWallsAndMarksWhatIsCutOff) {
  constexpr double kStep = 1e9;  // so large that values count steps
  constexpr double kWall = kInfinity;
  const std::vector<double> cost = {kStep, kWall, kStep, kWall, kStep,  //
                                    kStep, kStep, kStep, kWall, kStep};
  auto steps = solve_grid(5, 2, cost, {{2, 0}}).value;
  for (double& value : steps) value /= kStep;
  expect_near(steps, {4, kWall, 0, kWall, kInfinity, 3, 2, 1, kWall, kInfinity});
  expect_near(solve_grid(1, 1, {3.0}, {{0, 0}}).value, {0.0});
}

TEST(Lmdp, FactorisingAndIteratingAgreeWhereCostsAreSmall) {
  const FirstExitProblem grid = open_grid(70, 1e-4);
  expect_near(solved(grid), solved(grid, {.max_factor_entries = 0}), 1e-8);
  expect_near(solved(grid), solved(grid, {.max_factor_entries = 1000}), 1e-8);
}

TEST(Lmdp, FreeWalkOnRandomGraphCostsOnlyItsExit) {
  FirstExitProblem problem{random_graph(20'000), std::vector<double>(20'000), {7}};
  problem.cost[7] = -3.0;
  expect_near(solved(problem), std::vector<double>(20'000, -3.0), 1e-8);
}

TEST(Lmdp, RareExitIsNotMistakenForConvergence) {
  const auto free_wait = [](double exit) {
    return FirstExitProblem{TransitionMatrix::from_dense({{1.0, 0.0}, {exit, 1.0 - exit}}), {0.0, 0.0}, {0}};
  };
  EXPECT_NEAR(solved(free_wait(1e-9))[1], 0.0, 1e-6);
  EXPECT_FALSE(solve_first_exit(free_wait(1e-14)).convergence.converged);
  EXPECT_FALSE(solve_first_exit(free_wait(1e-30)).convergence.converged);
}

TEST(Lmdp, ReportsRunningOutOfIterations) {
  const Convergence report = solve_first_exit(chain(1000, 1e-6), {.max_iterations = 1}).convergence;
  EXPECT_FALSE(report.converged);
  EXPECT_EQ(report.iterations, 1);
  EXPECT_GT(report.residual, 1e-6);
}

TEST(Lmdp, AverageCostHasItsReferenceValues) {
  const auto solution =
      solve_average_cost(TransitionMatrix::from_dense({{0.9, 0.1}, {0.3, 0.7}}), {1.0, 0.2});
  EXPECT_TRUE(solution.convergence.converged);
  EXPECT_NEAR(solution.cost_per_step, 0.500905, 1e-6);
  expect_near(solution.value, {2.011203, 0.0});
}

TEST(Lmdp, AverageCostOfAPeriodicRingIsItsMeanCost) {
  constexpr int kStates = 500;
  std::vector<Transition> ring(kStates);
  for (int i = 0; i < kStates; ++i) ring[i] = {i, (i + 1) % kStates, 1.0};
  for (const double scale : {1e-3, 1.0, 1e3, 1e9}) {
    const auto cost = random_numbers(kStates, scale);
    const auto solution = solve_average_cost({kStates, ring}, cost);
    EXPECT_TRUE(solution.convergence.converged) << scale;
    EXPECT_NEAR(solution.cost_per_step, std::accumulate(cost.begin(), cost.end(), 0.0) / kStates,
                1e-9 * scale);
  }
}

TEST(Lmdp, AverageCostRecoversAPlantedValueFarPastUnderflow) {
  const TransitionMatrix passive = chain(3000, 0.0).passive;
  std::vector<double> planted(3001);
  for (int i = 0; i <= 3000; ++i) planted[i] = std::abs(i - 1000);
  std::vector<double> cost = bellman_backup(passive, std::vector<double>(3001), planted);
  for (int i = 0; i <= 3000; ++i) cost[i] = 2.5 + planted[i] - cost[i];
  const auto solution = solve_average_cost(passive, cost);
  EXPECT_NEAR(solution.cost_per_step, 2.5, 1e-9);
  expect_near(solution.value, planted);
}

TEST(Lmdp, MatrixMergesRepeatsAndRefusesBadRows) {
  const TransitionMatrix merged(2, {{1, 1, 0.25}, {0, 0, 1.0}, {1, 0, 0.5}, {1, 1, 0.25}, {0, 1, 0.0}});
  EXPECT_EQ(merged.entries().column, (std::vector<int>{0, 0, 1}));
  EXPECT_EQ(merged(1, 1), 0.5);
  expect_refusal("row 1 sums to 0.9", [] { TransitionMatrix::from_dense({{1, 0}, {0.5, 0.4}}); });
  expect_refusal("from 0 to 1 is -0.5", [] { TransitionMatrix::from_dense({{1.5, -0.5}, {0, 1}}); });
  expect_refusal("has 1 entries", [] { TransitionMatrix::from_dense({{1, 0}, {1}}); });
  expect_refusal("is nan", [] { return TransitionMatrix(1, {{0, 0, std::nan("")}}); });
  expect_refusal("to is 4", [] { return TransitionMatrix(1, {{0, 4, 1.0}}); });
  expect_refusal("from is -1", [] { return TransitionMatrix(1, {{-1, 0, 1.0}}); });
  expect_refusal("every row needs one", [] { return TransitionMatrix(2'000'000'000, 1, {{0, 0, 1.0}}); });
  expect_refusal("start must rise", [] { return TransitionMatrix(SparseRows{{0, 2}, {0}, {1.0}}, 1); });
  expect_refusal("states is 2000000000", [] { return TransitionMatrix(2'000'000'000, {{0, 0, 1.0}}); });
}

TEST(Lmdp, RefusesBadProblems) {
  const TransitionMatrix passive = TransitionMatrix::from_dense({{1, 0}, {0.5, 0.5}});
  expect_refusal("square", [] { solve_first_exit({}); });
  expect_refusal("cost has 1 entries", [&] { solve_first_exit({passive, {0}, {0}}); });
  expect_refusal("cost[1] is nan", [&] { solve_first_exit({passive, {0, std::nan("")}, {0}}); });
  expect_refusal("cost[1] is -1", [&] { solve_first_exit({passive, {0, -1}, {0}}); });
  expect_refusal("terminals is empty", [&] { solve_first_exit({passive, {0, 1}, {}}); });
  expect_refusal("terminal state is 2", [&] { solve_first_exit({passive, {0, 1}, {2}}); });
  expect_refusal("tolerance is 0", [] { solve_first_exit(chain(2, 1.0), {.tolerance = 0.0}); });
  expect_refusal("state 0 cannot reach state 1", [&] { solve_average_cost(passive, {0, 1}); });
  expect_refusal("cost[0] is inf", [&] { solve_average_cost(passive, {kInfinity, 1}); });
  expect_refusal("running_cost has 2 rows", [&] { solve_finite_horizon({passive, 3, Table(2), {0, 0}}); });
  expect_refusal("past the limit", [&] { solve_finite_horizon({passive, 2'000'000'000, {{0, 0}}, {0, 0}}); });
  expect_refusal("next_value[0] is -inf", [&] { optimal_transitions(passive, {-kInfinity, 0}); });
  expect_refusal("weights[0] is -1", [] { compose_tasks({{0.0}}, {-1.0}); });
  expect_refusal("(0, 0) is blocked", [] { solve_grid(1, 1, {kInfinity}, {{0, 0}}); });
  expect_refusal("goal's y is 1", [] { solve_grid(2, 1, {1, 1}, {{0, 1}}); });
  expect_refusal("width * height", [] { solve_grid(100'000, 100'000, {}, {{0, 0}}); });
}

LmdpSolution learnt_on_chain(ZSampling sampling, std::uint64_t seed) {
  ZLearner learner(chain(5, 0.2), {.sampling = sampling, .starts = {5}, .seed = seed});
  learner.simulate(200'000);
  return learner.solution();
}

TEST(ZLearning, PassiveSamplingLearnsTheChain) {
  const LmdpSolution solution = learnt_on_chain(ZSampling::kPassive, 1);
  expect_near(solution.value, chain_values(5, 0.2), 0.06);
  EXPECT_EQ(solution.value, learnt_on_chain(ZSampling::kPassive, 1).value);
  EXPECT_NE(solution.value, learnt_on_chain(ZSampling::kPassive, 2).value);
}

TEST(ZLearning, GreedySamplingLearnsTheChain) {
  const LmdpSolution solution = learnt_on_chain(ZSampling::kGreedy, 1);
  expect_near(solution.value, chain_values(5, 0.2), 1e-5);
  EXPECT_TRUE(solution.convergence.converged);
  EXPECT_EQ(solution.convergence.iterations, 200'000);
}

TEST(ZLearning, LearnsValuesPastUnderflowBesideARegionWithNoExit) {
  const std::vector<double> cost = {500, 500, 500, 500, kInfinity, 500};
  const FirstExitProblem problem = make_grid_problem(6, 1, cost, {{0, 0}});
  ZLearner learner(problem, {.rate_visits = 1e300, .starts = {3, 5}, .max_episode_steps = 20});
  learner.simulate(5000);
  EXPECT_NEAR(learner.solution().value[3], solved(problem)[3], 1e-6);
  EXPECT_FALSE(learner.solution().convergence.converged);
}

TEST(ZLearning, RecordedTransitionsAreAveragedAsDesirabilities) {
  ZLearner learner(chain(2, 0.2), {.rate_visits = 1.0});
  learner.observe(2, 1);
  learner.observe(1, 0);
  learner.observe(1, 2);
  expect_near(learner.solution().value, {0.0, -std::log((std::exp(-0.2) + std::exp(-0.4)) / 2), 0.2}, 1e-12);
}

TEST(ZLearning, RefusesBadInput) {
  expect_refusal("start 0 is terminal", [] { return ZLearner(chain(2, 1.0), {.starts = {0}}); });
  expect_refusal("rate_visits is 0", [] { return ZLearner(chain(2, 1.0), {.rate_visits = 0}); });
  expect_refusal("nothing to learn", [] { return ZLearner(chain(0, 1.0)); });
  expect_refusal("to is 3", [] { ZLearner(chain(2, 1.0)).observe(1, 3); });
  expect_refusal("transitions is -1", [] { ZLearner(chain(2, 1.0)).simulate(-1); });
}

}  // namespace
}  // namespace mppi::inference
