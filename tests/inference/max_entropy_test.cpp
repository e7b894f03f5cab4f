#include "mppi/inference/max_entropy.hpp"

#include "discrete_expectations.hpp"
#include "discrete_problems.hpp"

namespace mppi::inference {
namespace {

using namespace problems;
using enum MaxEntBackup;

/// In state 0, action 0 is safe and action 1 leads to the winning state 1 or the losing state 2.
SoftPolicy gamble(double temperature, MaxEntBackup backup, double loss = -4.0) {
  const auto dynamics =
      TransitionMatrix::from_dense({{1, 0, 0}, {0, 0.2, 0.8}, {0, 1, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 1}});
  return solve_max_ent_horizon({dynamics, {1, 0, 0, 0, 0, 0}, temperature}, {1, backup, {0, 4, loss}})
      .front();
}

MaxEntProblem two_states(double temperature) {
  return {TransitionMatrix::from_dense({{1, 0}, {0.2, 0.8}, {0.3, 0.7}, {0.9, 0.1}}),
          {0.5, 0, 1, 1.5},
          temperature};
}

TEST(MaxEnt, ExactInferenceGamblesAndTheSoftBackupDoesNot) {
  const auto risky = [](const SoftPolicy& policy) {
    return std::vector{policy.action_value[1], policy.value[0], policy.probability[1]};
  };
  expect_near(risky(gamble(1.0, kExactInference)), {2.391903, 2.613927, 0.800896});
  expect_near(risky(gamble(1.0, kSoftBellman)), {-2.4, 1.032828, 0.032295});
  EXPECT_NEAR(gamble(0.01, kExactInference).value[0], 3.983906, 1e-6);
  EXPECT_NEAR(gamble(0.01, kSoftBellman).value[0], 1.0, 1e-6);
}

TEST(MaxEnt, SoftBackupNeverRisksAForbiddenEnd) {
  const SoftPolicy policy = gamble(1.0, kSoftBellman, -kInfinity);
  expect_near(policy.probability, {1, 0, 0.5, 0.5, 0, 0});
  EXPECT_EQ(policy.value[2], -kInfinity);
  EXPECT_NEAR(gamble(1.0, kExactInference, -kInfinity).action_value[1], 4.0 + std::log(0.2), 1e-12);
}

TEST(MaxEnt, ThreeDecisionsHaveTheirReferenceValues) {
  expect_near(solve_max_ent_horizon(two_states(0.5), {3, kExactInference})[0].value, {2.874711, 3.936388});
  expect_near(solve_max_ent_horizon(two_states(0.5), {3, kSoftBellman})[0].value, {2.684013, 3.666021});
}

TEST(MaxEnt, DiscountedHasItsReferenceValues) {
  const DiscountedSolution solution = solve_max_ent_discounted(two_states(0.5), 0.9);
  EXPECT_TRUE(solution.convergence.converged);
  expect_near(solution.policy.value, {9.638274, 10.627394});
  expect_near({solution.policy.probability[1], solution.policy.probability[3]}, {0.604520, 0.482944});
  expect_near(solve_max_ent_discounted(two_states(0.001), 0.9).policy.value, {6.625971, 7.546245});
  expect_near(solve_max_ent_discounted(two_states(1e-12), 0.9).policy.value, {6.625767, 7.546012});
}

TEST(MaxEnt, ErrorBoundHoldsWhenStoppedEarly) {
  const DiscountedSolution early = solve_max_ent_discounted(two_states(0.5), 0.9, {.max_iterations = 2});
  EXPECT_FALSE(early.convergence.converged);
  EXPECT_LT(early.error_bound, 2.0);
  expect_near(early.policy.value, {9.638274, 10.627394}, early.error_bound);
}

TEST(MaxEnt, RecoversAPlantedValueAtADiscountNearOne) {
  constexpr int kStates = 2000;
  constexpr double kDiscount = 0.9999;
  const auto planted = random_numbers(kStates, 50.0);
  MaxEntProblem problem{random_graph(kStates, 2), {}, 0.1};
  const SparseRows& rows = problem.dynamics.entries();
  for (int row = 0; row < rows.rows(); ++row) {
    double reward = planted[row / 2] + problem.temperature * std::log(row % 2 == 0 ? 0.3 : 0.7);
    for (int k = rows.start[row]; k < rows.start[row + 1]; ++k) {
      reward -= kDiscount * rows.weight[k] * planted[rows.column[k]];
    }
    problem.reward.push_back(reward);
  }
  const DiscountedSolution solution = solve_max_ent_discounted(problem, kDiscount);
  EXPECT_TRUE(solution.convergence.converged);
  expect_near(solution.policy.value, planted);
}

TEST(MaxEnt, RefusesBadInput) {
  const auto with_reward = [](const std::vector<double>& reward) {
    solve_max_ent_discounted({two_states(1.0).dynamics, reward, 1.0}, 0.9);
  };
  expect_refusal("reward has 2 entries", [&] { with_reward({0, 0}); });
  expect_refusal("reward[1] is inf", [&] { with_reward({0, kInfinity, 0, 0}); });
  expect_refusal("state 1 has no allowed action", [&] { with_reward({0, 0, -kInfinity, -kInfinity}); });
  expect_refusal("dynamics has 0 rows", [] { solve_max_ent_discounted({}, 0.9); });
  expect_refusal("temperature is 0", [] { solve_max_ent_discounted(two_states(0.0), 0.9); });
  expect_refusal("overflow", [] { solve_max_ent_discounted(two_states(1e-307), 0.9); });
  expect_refusal("discount is 1", [] { solve_max_ent_discounted(two_states(1.0), 1.0); });
  expect_refusal("decisions is 0", [] { solve_max_ent_horizon(two_states(1.0), {0}); });
  expect_refusal("past the limit", [] { solve_max_ent_horizon(two_states(1.0), {2'000'000'000}); });
  expect_refusal("final_value has 1", [] { solve_max_ent_horizon(two_states(1.0), {1, kSoftBellman, {0}}); });
}

}  // namespace
}  // namespace mppi::inference
