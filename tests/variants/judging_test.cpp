// How samples are judged and weighed: the weighting rules, candidates and risk.

#include <algorithm>

#include <ranges>

#include "variants/support.hpp"

namespace mppi::test {
namespace {

using testing::FloatNear;
using testing::Pointwise;

MPPI_SUITE_ON(Elite, all_targets);
MPPI_SUITE_ON(Tsallis, all_targets);
MPPI_SUITE_ON(Candidates, all_targets);
MPPI_SUITE_ON(Risk, all_targets);

std::vector<float> weights_for(const std::vector<float>& costs, Options options) {
  options = unlimited(options, static_cast<int>(costs.size()), 1);
  return controller_with_costs(costs, options).samples().weights;
}

auto are(const std::vector<float>& weights) { return Pointwise(FloatNear(1e-5F), weights); }

TEST_P(Elite, TheCheapestShareTheWeightAndTiesShareAPlace) {
  const Options options = here({.effective_samples = 3.0F, .weights = Weights::kElite});
  constexpr float kThird = 1.0F / 3;
  EXPECT_THAT(weights_for({5, -2, 1e9F, 0, kNaN, 7, 4, 9}, options),
              are({0, kThird, 0, kThird, 0, 0, kThird, 0}));
  EXPECT_THAT(weights_for({4, -2, 8, 0, 9, 7, 4, 9}, options),
              are({kThird / 2, kThird, 0, kThird, 0, 0, kThird / 2, 0}));
}

TEST_P(Elite, ThePlanIsTheMeanOfTheSortedSamplesFirstFew) {
  Rollouts rollouts =
      first_samples(unlimited(here({.effective_samples = 50.0F, .weights = Weights::kElite}), 1000, 9));
  std::ranges::sort(rollouts, [](const auto& a, const auto& b) { return a.cost < b.cost; });
  for (int rank = 0; rank < 1000; ++rank) ASSERT_NEAR(rollouts[rank].weight, rank < 50 ? 0.02F : 0, 1e-7F);
}

TEST_P(Elite, OneIsPredictiveSamplingAndNeverLosesGround) {
  Seeker controller(Point{}, Seek{.goal = {1, 0}},
                    unlimited(here({.effective_samples = 1.0F, .weights = Weights::kElite}), 16, 9));
  float cost = 9;  // of standing still
  for (int update = 0; update < 30; ++update) {
    const auto result = controller.update({0, 0}, 0);
    EXPECT_NEAR(result.plan_cost, result.best_cost, 1e-4F);
    EXPECT_LE(result.plan_cost, cost + 1e-4F);
    cost = result.plan_cost;
  }
  EXPECT_LT(cost, 4);
}

// Wang et al.: w = (1 - cost / threshold)^(1 / (r - 1)) under the elite's threshold, and 0 above it.
TEST_P(Tsallis, WeightsFollowTheDeformedExponential) {
  const std::vector<float> costs{11, 10, 13, 14, kInfinity, 20, 30, 40};
  Options options = here({.effective_samples = 3.0F, .weights = Weights::kTsallis});
  EXPECT_THAT(weights_for(costs, options), are({0.375F, 0.5F, 0.125F, 0, 0, 0, 0, 0}));
  options.tsallis_r = 1.5F;
  EXPECT_THAT(weights_for(costs, options), are({9.0F / 26, 16.0F / 26, 1.0F / 26, 0, 0, 0, 0, 0}));
  options.tsallis_r = 1e6F;
  EXPECT_THAT(weights_for(costs, options), are({1.0F / 3, 1.0F / 3, 1.0F / 3, 0, 0, 0, 0, 0}));
  EXPECT_THAT(weights_for({2, 2, 2, 2, 2, 2, 2, 2}, options), are(std::vector(8, 0.125F)));
  first_samples(unlimited(here({.weights = Weights::kTsallis}), 500, 9));
}

TEST_P(Tsallis, NearOneTheyAreExponential) {
  const Options options = here({.temperature = 1.0F, .weights = Weights::kTsallis, .tsallis_r = 1.001F});
  EXPECT_THAT(weights_for({0, 1, 1e9F}, options), Pointwise(FloatNear(3e-4F), {0.731059F, 0.268941F, 0.0F}));
}

TEST_P(Candidates, AGivenPlanIsRolledOutWeighedAndMovedOn) {
  Options options = here(point_options());
  options.candidates = 2;
  options.temperature = 0.1F;
  Seeker controller(Point{}, Seek{.goal = {5, -5}}, options);
  Seeker::Plan dash(2, options.horizon);
  for (int t = 0; t < options.horizon; ++t)
    dash.col(t) = Vec2(3, t < 10 ? -1.0F : -0.9F);  // 3 is past the limit
  controller.set_candidate(1, dash);
  controller.update({0, 0}, 0);
  EXPECT_LT((controller.plan() - dash.cwiseMin(1)).cwiseAbs().maxCoeff(), 1e-4F);
  EXPECT_EQ(all_rollouts(controller)[0].controls[3], Vec2(0, 0));
  controller.update({0, 0}, 4 * options.dt);
  const auto moved = all_rollouts(controller)[1].controls;
  EXPECT_EQ(moved[5], Vec2(1, -1));
  EXPECT_EQ(moved[6], Vec2(1, -0.9F));
  EXPECT_EQ(moved.back(), Vec2(1, -0.9F));
  EXPECT_THAT([&] { controller.set_candidate(2, dash); }, refuses_with("Options::candidates, which is 2"));
  first_samples(unlimited(here({.temperature = 20.0F, .candidates = 8}), 20, 9));
}

TEST_P(Risk, EachSampleIsJudgedOverTheScenarios) {
  const std::vector<Point> scenarios{{-2}, {0.5F}, {3}, {1}, {-0.5F}};
  const Seek cost{.goal = {1, 0}};
  for (const RiskMeasure measure : {RiskMeasure::kMean, RiskMeasure::kCvar, RiskMeasure::kWorst}) {
    Seeker controller(Point{}, cost, unlimited(here({.risk = {5, measure, 0.5F}}), 70, 9));
    controller.set_scenarios(scenarios);
    const auto result = controller.update({0.5F, 0.2F}, 0);
    const auto judged = [&](const auto& control_at) {
      std::vector<float> costs;
      for (const Point& model : scenarios) {
        Vec2 x(0.5F, 0.2F);
        costs.push_back(0);
        for (int t = 0; t < 9; ++t)
          costs.back() += cost.running(x = model.step(x, Vec2(control_at(t)), 0.05F), x, {});
      }
      std::ranges::sort(std::views::reverse(costs));
      if (measure == RiskMeasure::kMean) return std::accumulate(costs.begin(), costs.end(), 0.0F) / 5;
      return measure == RiskMeasure::kWorst ? costs[0] : (costs[0] + costs[1] + 0.5F * costs[2]) / 2.5F;
    };
    for (const auto& rollout : all_rollouts(controller)) {
      ASSERT_NEAR(rollout.cost, judged([&](int t) { return rollout.controls[t]; }), 1e-4F);
    }
    EXPECT_NEAR(result.plan_cost, judged([&](int t) { return controller.plan().col(t); }), 1e-4F);
    EXPECT_THAT([&] { controller.set_scenarios(std::vector<Point>(6)); },
                refuses_with("6 scenarios", "risk.draws"));
  }
}

// With no control, the position is a random walk: the mean of its square after t steps is t * sigma^2.
TEST_P(Risk, PushesHaveTheVarianceAskedForAndAllSamplesMeetTheSame) {
  const Options options =
      here({.samples = 2, .horizon = 20, .sigma = {0}, .risk = {.draws = 64, .disturbance = {0.5F, 0}}});
  Controller controller(DoubleIntegrator{}, Regulate{}, options);
  double sum = 0;
  for (int update = 0; update < 40; ++update) {
    const auto result = controller.update({0, 0}, 0);
    EXPECT_THAT(controller.samples().costs, testing::Each(FloatNear(result.plan_cost, 1e-3F)));
    sum += result.plan_cost;
  }
  EXPECT_NEAR(sum / 40 / (0.25 * 20 * 21 / 2), 1, 0.08);
}

TEST_P(Risk, APlanThatOneDrawForbidsIsForbidden) {
  Seeker controller(Point{}, Seek{.disc_centre = {3, 0}, .disc_radius = 1.5F},
                    unlimited(here({.risk = {.draws = 2, .measure = RiskMeasure::kCvar}}), 40, 9));
  EXPECT_EQ(controller.update({1, 0}, 0).status, Status::kOk);
  controller.set_scenarios({Point{0}, Point{30}});
  EXPECT_EQ(controller.update({1, 0}, 0).status, Status::kInfeasible);
}

}  // namespace
}  // namespace mppi::test
