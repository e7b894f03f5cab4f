// Movement primitives and PI2 against closed forms.
#include "inference/sampled/draw.hpp"
#include "inference/sampled/objectives.hpp"
#include "support/backends.hpp"

namespace mppi::inference {
namespace {

using namespace objectives;
using test::refuses_with;
using testing::DoubleNear;
using testing::Pointwise;

MPPI_SUITE_ON(Pi2, cpu_targets);

/// The whole cost of the via-point task, from positions worked out in double.
double via_point_cost(const Dmp& dmp) {
  const Table y = roll_out(dmp);
  double cost = 1000 * (square(y[30][0] - 0.25) + square(y[100][0] - 1));
  for (const double weight : dmp.weights[0]) cost += 50e-6 * square(weight);
  return cost;
}

TEST(Pi2Primitive, FollowsTheSpringWithNoForce) {
  EXPECT_NEAR(roll_out(unforced_reach(1))[30][0], 0.903762, 1e-6);
  EXPECT_NEAR(via_point_cost(unforced_reach(1)), 427.405134, 1e-6);
}

Pi2Result update_once(Pi2Variant variant, Simd simd) {
  return improve_with_pi2(unforced_reach(1), ViaPoint<1>{},
                          {.variant = variant,
                           .updates = 1,
                           .rollouts = 131'072,
                           .sigma = 50,
                           .control_cost = 1e-6,
                           .temperature = 100,
                           .simd = simd});
}

TEST_P(Pi2, OneUpdateMatchesTheGaussianIntegral) {
  const Pi2Result result = update_once(Pi2Variant::kPi2, GetParam().simd);
  EXPECT_THAT(result.dmp.weights[0],
              Pointwise(DoubleNear(0.7), {-25.410, -27.558, -20.947, -6.708, -0.116, 0., 0., 0., 0., 0.}));
  EXPECT_FALSE(result.converged);
}

TEST_P(Pi2, OneBlackBoxUpdateMatchesTheGaussianPosterior) {
  // The cost is quadratic, so differences give its gradient and Hessian exactly.
  const auto cost_at = [](int i, double along_i, int j, double along_j) {
    Dmp dmp = unforced_reach(1);
    dmp.weights[0][i] += along_i;
    dmp.weights[0][j] += along_j;
    return via_point_cost(dmp) / 100;
  };
  // The posterior mean is where the gradient of cost / temperature + |e|^2 / (2 sigma^2) vanishes.
  std::vector<double> mean(10);
  for (int sweep = 0; sweep < 10; ++sweep) {
    for (int i = 0; i < 10; ++i) {
      double slope = (cost_at(i, 1, i, 0) - cost_at(i, -1, i, 0)) / 2 + mean[i] / 2500;
      const auto curvature = [&](int j) {
        return cost_at(i, 1, j, 1) - cost_at(i, 1, j, 0) - cost_at(i, 0, j, 1) + cost_at(i, 0, j, 0);
      };
      for (int j = 0; j < 10; ++j) slope += curvature(j) * mean[j];
      mean[i] -= slope / (curvature(i) + 1.0 / 2500);
    }
  }
  EXPECT_THAT(update_once(Pi2Variant::kPiBb, GetParam().simd).dmp.weights[0],
              Pointwise(DoubleNear(1.2), mean));
}

TEST_P(Pi2, EveryVariantLearnsTheViaPoint) {
  for (const Pi2Variant variant : {Pi2Variant::kPi2, Pi2Variant::kPiBb, Pi2Variant::kPi2Cma}) {
    SCOPED_TRACE(static_cast<int>(variant));
    const Pi2Result result =
        improve_with_pi2(unforced_reach(1), ViaPoint<1>{},
                         {.variant = variant, .control_cost = 1e-6, .simd = GetParam().simd});
    EXPECT_TRUE(result.converged);
    EXPECT_NEAR(result.costs.front(), 427.405134, 1e-3);
    EXPECT_NEAR(result.costs.back(), via_point_cost(result.dmp), 1e-3);
    EXPECT_LT(result.costs.back(), 8.5);
    EXPECT_GT(result.costs.back(), 5.530326);  // the least-squares minimum
    EXPECT_NEAR(roll_out(result.dmp)[30][0], 0.25, 0.02);
  }
}

TEST(Pi2Covariance, GrowsFromTooLittleNoise) {
  const auto last_cost = [](Pi2Variant variant) {
    return improve_with_pi2(unforced_reach(1), ViaPoint<1>{}, {.variant = variant, .sigma = 0.05})
        .costs.back();
  };
  EXPECT_LT(last_cost(Pi2Variant::kPi2Cma), 0.1 * last_cost(Pi2Variant::kPi2));
}

Table minimum_jerk_reach(const std::vector<double>& starts) {
  Table demonstration;
  for (int step = 0; step <= 100; ++step) {
    const double t = step / 100.0;
    for (double& y : demonstration.emplace_back(starts)) y += (1 - y) * t * t * t * (10 - 15 * t + 6 * t * t);
  }
  return demonstration;
}

TEST(Pi2Primitive, IsFittedToADemonstrationAndThenImproved) {
  const Table demonstration = minimum_jerk_reach({0, 0.5, 2});
  const DmpFit fit = fit_dmp(demonstration, {.kernels = 20});
  const Table replay = roll_out(fit.dmp);
  for (int step = 0; step <= 100; ++step)
    EXPECT_THAT(replay[step], Pointwise(DoubleNear(0.01), demonstration[step]));
  EXPECT_LT(fit.error, 0.003);

  const ViaPoint<3> cost{{0.6F, 0.2F, 1.5F}};
  const Pi2Result result = improve_with_pi2(fit.dmp, cost, {.rollouts = 75, .sigma = 10, .threads = 1});
  EXPECT_THAT(roll_out(result.dmp)[30], Pointwise(DoubleNear(0.02), {0.6, 0.2, 1.5}));
  EXPECT_EQ(result.dmp.weights,
            improve_with_pi2(fit.dmp, cost, {.rollouts = 75, .sigma = 10, .threads = 3}).dmp.weights);
}

/// Charges for acceleration and speed in the first steps.
struct Gentle {
  static constexpr int kDofs = 1;
  int steps = 0;
  float at_the_end = 0;

  template <class S>
  S running(const Motion<S, 1>& motion, int step) const {
    return step < steps ? square(motion.acceleration[0]) + square(motion.velocity[0]) : S(0.0F);
  }

  template <class S>
  S terminal(const Vec<S, 1>& /*position*/, const Vec<S, 1>& /*velocity*/) const {
    return S(at_the_end);
  }
};

RC_GTEST_PROP(Pi2Primitive, ShowsTheCostTheDifferencesOfItsPositions, ()) {
  Dmp dmp{{test::draw_between(-1, 1)}, {2}, Table(1), test::draw_between(0.5, 4), test::draw_count(5, 60), 8};
  dmp.weights[0].resize(test::draw_count(1, 12));
  for (double& weight : dmp.weights[0]) weight = test::draw_between(-30, 30);
  const Table y = roll_out(dmp);
  const double dt = dmp.duration / dmp.steps;
  double known = 0;
  for (int i = 0; i + 2 <= dmp.steps; ++i) {
    known +=
        square((y[i + 2][0] - 2 * y[i + 1][0] + y[i][0]) / square(dt)) + square((y[i + 1][0] - y[i][0]) / dt);
  }
  const double cost = improve_with_pi2(dmp, Gentle{.steps = dmp.steps - 1}, {.updates = 1}).costs[0];
  RC_ASSERT(std::abs(cost - known) < 1e-4 * known);
}

RC_GTEST_PROP(Pi2Primitive, FitRecoversAnyPrimitivesPath, ()) {
  Dmp dmp{{test::draw_between(-1, 1)}, {test::draw_between(-1, 1)}, Table(1)};
  const int kernels = test::draw_count(8, 15);
  // With the late weights at zero the path ends at the goal, which is where the fit takes the goal from.
  for (int b = 0; b < kernels; ++b) dmp.weights[0].push_back(b < 2 ? test::draw_between(-200, 200) : 0);
  RC_ASSERT(fit_dmp(roll_out(dmp), {.kernels = kernels}).error < 1e-3);
}

TEST(Pi2Costs, ThatForbidEveryRolloutAreReported) {
  const Pi2Result result =
      improve_with_pi2(unforced_reach(1), Gentle{.at_the_end = std::nanf("")}, {.updates = 3});
  EXPECT_FALSE(result.converged);
  EXPECT_EQ(result.costs.back(), kInfinity);
  EXPECT_EQ(result.dmp.weights, unforced_reach(1).weights);
}

TEST(Pi2Input, IsRefusedWithItsCause) {
  const auto improving = [](const Dmp& dmp, const Pi2Options& options = {}) {
    return [=] { improve_with_pi2(dmp, ViaPoint<1>{}, options); };
  };
  EXPECT_THAT(improving(unforced_reach(2)), refuses_with("2 degrees of freedom", "cost has 1"));
  EXPECT_THAT(improving({{0}, {1, 2}, {{0}}}), refuses_with("Dmp::goal has 2"));
  EXPECT_THAT(improving({{0}, {1}}), refuses_with("kernels"));
  EXPECT_THAT(improving({{0}, {1}, {{std::nan("")}}}), refuses_with("weights[0][0] is nan"));
  EXPECT_THAT(improving({.start = {0}, .goal = {1}, .weights = {{0}}, .steps = 5}), refuses_with("damping"));
  EXPECT_THAT(improving(unforced_reach(1), {.sigma = 0}), refuses_with("sigma"));
  EXPECT_THAT(improving(unforced_reach(1), {.rollouts = 10'000'000}), refuses_with("rollouts *"));
  EXPECT_THAT([] { fit_dmp({{0}, {1, 1}, {2}}); }, refuses_with("demonstration[1] has 2"));
  EXPECT_THAT([] { fit_dmp({}); }, refuses_with("length of the demonstration"));
}

}  // namespace
}  // namespace mppi::inference
