// Each shape of noise, and each way of adapting it, against its definition.

#include <algorithm>
#include <complex>
#include <random>

#include "variants/support.hpp"

namespace mppi::test {
namespace {

MPPI_SUITE_ON(Coloured, all_targets);
MPPI_SUITE_ON(Spline, all_targets);
MPPI_SUITE_ON(LogNormal, all_targets);
MPPI_SUITE_ON(Smooth, all_targets);
MPPI_SUITE_ON(Covariance, all_targets);
MPPI_SUITE_ON(Annealing, all_targets);

double second_moment(const Rollouts& rollouts, int channel, int step, int other_channel, int other_step) {
  return average(rollouts, [&](const auto& u) { return u[step][channel] * u[other_step][other_channel]; });
}

double deviation_at(const Rollouts& rollouts, int channel, int step) {
  const double mean = average(rollouts, [&](const auto& u) { return u[step][channel]; });
  return std::sqrt(second_moment(rollouts, channel, step, channel, step) - mean * mean);
}

// With a flat cost, the exact correction leaves (1 - control_cost) of any plan, whatever the noise's
// covariance.
void expect_right_correction(Options options) {
  options.control_cost = 0.5F;
  options.temperature = 1.0F;
  Seeker controller(Point{}, Seek{.weight = 0}, options);
  Seeker::Plan plan(2, options.horizon);
  for (int t = 0; t < options.horizon; ++t) plan.col(t) = Vec2(0.6F, -0.05F * static_cast<float>(t));
  controller.set_plan(plan);
  const auto result = controller.update({0, 0}, 0);
  ASSERT_GT(result.effective_samples, 3000);
  EXPECT_LT((controller.plan() - 0.5F * plan).cwiseAbs().maxCoeff(), 4 / std::sqrt(result.effective_samples));
}

TEST_P(Coloured, PowerFallsAsAPowerOfTheFrequency) {
  constexpr int kSteps = 64;
  Options options = unlimited(here(), 3000, kSteps);
  options.noise_exponent = {1, 2};
  const Rollouts rollouts = first_samples(options);
  for (const int channel : {0, 1}) {
    const auto flattened_power = [&](int cycles) {
      std::vector<std::complex<double>> wave(
          kSteps);  // under a Hann window, or the low frequencies would leak
      for (int t = 0; t < kSteps; ++t)
        wave[t] = std::polar(square(std::sin(M_PI * t / kSteps)), 2 * M_PI * cycles * t / kSteps);
      const double exponent = options.noise_exponent[channel];
      const double blur =
          1 + exponent * (exponent + 1) / (6 * cycles * cycles);  // the window's, to second order
      return std::pow(cycles, exponent) / blur * average(rollouts, [&](const auto& u) {
               std::complex<double> sum;
               for (int t = 0; t < kSteps; ++t) sum += wave[t] * static_cast<double>(u[t][channel]);
               return std::norm(sum);
             });
    };
    const double middle = flattened_power(10);
    for (const int cycles : {3, 5, 7, 14, 20, 26, 31})
      EXPECT_NEAR(flattened_power(cycles) / middle, 1, 0.14) << cycles;
    for (const int step : {0, 1, 9, 63}) EXPECT_NEAR(deviation_at(rollouts, channel, step), 1, 0.05) << step;
  }
}

TEST_P(Coloured, TheImportanceCorrectionIsExact) {
  Options options = unlimited(here(), 8000, 10);
  options.noise_exponent = {2, 0.5F};
  expect_right_correction(options);
}

TEST(ColouredLimits, EveryHorizonAndExponentHasUnitVariance) {
  for (const int horizon : {1, 2, 9, 100, 1000, 3000}) {
    for (const float exponent : {0.01F, 0.7F, 1.5F}) {
      Options options = unlimited({.backend = Backend::kCpu}, 1500, horizon);
      options.noise_exponent = {exponent, 2};
      for (const int channel : {0, 1}) {
        Controller controller(Point{}, Reveal{.channel = channel, .step = horizon - 1}, options);
        controller.update({0, 0}, 0);
        const std::vector<float> last = controller.samples().costs;
        EXPECT_NEAR(std::inner_product(last.begin(), last.end(), last.begin(), 0.0) / 1500, 1, 0.15)
            << horizon;
      }
    }
  }
}

TEST_P(Spline, KnotsAreIndependentAndTheStepsBetweenAreInterpolated) {
  constexpr int kGap = 4;
  for (const auto& [knots, interpolation] : {std::pair(2, Interpolation::kCubic),
                                             {11, Interpolation::kLinear},
                                             {11, Interpolation::kCubic},
                                             {10, Interpolation::kZeroOrder}}) {
    const bool held = interpolation == Interpolation::kZeroOrder;
    Options options = unlimited(here(), 1000, held ? knots * kGap : (knots - 1) * kGap + 1);
    options.spline = {knots, interpolation};
    const Rollouts rollouts = first_samples(options);
    for (int step = 0; step + 1 < options.horizon; step += kGap) {
      EXPECT_NEAR(deviation_at(rollouts, 1, step), 1, 0.1);
      EXPECT_NEAR(second_moment(rollouts, 1, step, 1, (step + kGap) % (knots * kGap)), 0, 0.13);
    }
    const auto& u = rollouts[7].controls;
    for (int step = 0; step + 1 < options.horizon; ++step) {
      const int left = step / kGap * kGap;
      const float t = static_cast<float>(step - left) / kGap;
      float expected = u[left][0];
      if (!held) {
        const float rise = u[left + kGap][0] - u[left][0];
        expected += t * rise;
        if (interpolation == Interpolation::kCubic) {  // Catmull-Rom, with one-sided slopes at the ends
          const float leaving = left == 0 ? rise : (u[left + kGap][0] - u[left - kGap][0]) / 2;
          const float arriving =
              left + 2 * kGap >= options.horizon ? rise : (u[left + 2 * kGap][0] - u[left][0]) / 2;
          expected += t * (1 - t) * ((1 - t) * (leaving - rise) - t * (arriving - rise));
        }
      }
      EXPECT_NEAR(u[step][0], expected, 1e-5F) << knots << " knots, step " << step;
    }
  }
}

TEST_P(LogNormal, NoiseIsDistributedAsANormalTimesALogNormal) {
  for (const float spread : {0.3F, 1.0F}) {
    Options options = unlimited(here(), 2000, 40);
    options.log_normal = spread;
    std::vector<float> found;
    for (const auto& rollout : first_samples(options)) {
      for (const Vec2& u : rollout.controls) found.insert(found.end(), {std::abs(u[0]), std::abs(u[1])});
    }
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    std::lognormal_distribution<float> factor(-spread * spread, spread);
    std::vector<float> expected(found.size());
    for (float& value : expected) value = std::abs(normal(random) * factor(random));
    std::ranges::sort(found);
    std::ranges::sort(expected);
    for (const double share : {0.1, 0.3, 0.5, 0.8, 0.95, 0.99, 0.999}) {
      const auto rank = static_cast<std::size_t>(share * static_cast<double>(found.size()));
      EXPECT_NEAR(found[rank] / expected[rank], 1, share < 0.995 ? 0.04 : 0.1) << spread << " at " << share;
    }
  }
}

// Kim et al.'s update: U <- U + sum(w * noise), and then A <- A + U dt.
TEST_P(Smooth, TheRateCarriesOverAndChangesAreCharged) {
  Options options = unlimited(here(), 300, 11);
  options.sample_rates = true;
  options.change_cost = {0.1F, 0.02F};
  const Seek cost{.goal = {3, 1}};
  Seeker smooth(Point{}, cost, options);
  Seeker noise(Point{}, Seek{.weight = 0}, unlimited(here(), 300, 11));
  Seeker::Plan actions = Seeker::Plan::Zero(2, 11);
  Seeker::Plan rates = actions;
  for (int update = 0; update < 3; ++update) {
    noise.update({0, 0}, 0);
    ASSERT_EQ(smooth.update({0, 0}, 0).source, PlanSource::kMean);
    const Rollouts noises = all_rollouts(noise);
    const Seeker::Plan centre = actions + rates;
    for (const auto& rollout : all_rollouts(smooth)) {
      double expected = cost_of(cost, rollout);
      for (int t = 0; t < 11; ++t) {
        const Vec2 drawn = noises[rollout.sample].controls[t];
        ASSERT_LT((rollout.controls[t] - centre.col(t) - drawn).norm(), 1e-3F);
        rates.col(t) += rollout.weight * drawn;
        if (t > 0)
          expected += Vec2(0.1F, 0.02F).dot((rollout.controls[t] - rollout.controls[t - 1]).cwiseAbs2());
      }
      ASSERT_NEAR(rollout.cost, expected, 1e-4 * expected);
    }
    actions += rates;
    EXPECT_LT((smooth.plan() - actions).cwiseAbs().maxCoeff(), 1e-3F);
  }
}

TEST_P(Smooth, TheControlCostActsOnTheRateAndNotOnThePlan) {
  Options options = unlimited(here(), 4000, 4);
  options.sample_rates = true;
  options.change_cost = {1e-6F, 0};
  options.control_cost = 1;
  options.temperature = 1.0F;
  Seeker controller(Point{}, Seek{.weight = 0}, options);
  controller.set_plan(Seeker::Plan::Constant(2, 4, 3));
  for (int update = 0; update < 3; ++update) controller.update({0, 0}, 0);
  EXPECT_LT((controller.plan().array() - 3).abs().maxCoeff(), 0.12F);
}

TEST_P(Covariance, NoiseHasTheCovarianceAskedFor) {
  Options options = unlimited(here(), 8000, 10);
  options.sigma = {};
  options.covariance = {4, -0.7F, -0.7F, 0.25F};
  const Rollouts rollouts = first_samples(options);
  for (const int step : {0, 9}) {
    for (int i = 0; i < 4; ++i) {
      EXPECT_NEAR(second_moment(rollouts, i / 2, step, i % 2, step) / options.covariance[i], 1, 0.07);
    }
    EXPECT_NEAR(second_moment(rollouts, 0, step, 1, 4), 0, 0.045);
  }
}

TEST_P(Covariance, TheImportanceCorrectionIsExact) {
  Options options = unlimited(here(), 8000, 10);
  options.sigma = {};
  options.covariance = {1, -0.6F, -0.6F, 0.9F};
  options.noise_correlation = 0.6F;
  expect_right_correction(options);
}

// Under the cost w (u - 1)^2 at temperature 1, each iteration adds 2 w to the precision of a Gaussian.
TEST_P(Covariance, AdaptsToThePosteriorDownToItsFloor) {
  Options options = unlimited(here(), 8000, 1);
  options.temperature = 1.0F;
  options.iterations = 3;
  for (const auto& [adaptation, expected] :
       {std::pair(Adaptation{1, 0.01F}, 1 / std::sqrt(5.0)),
        {Adaptation{1, 0.8F}, 0.8},
        {Adaptation{0.5F, 0.01F}, std::sqrt(0.5 * (2.0 / 3 + 2.0 / 7))}}) {
    options.adaptation = adaptation;
    Seeker controller(Point{}, Seek{.weight = 0, .wanted_control = {1, 1}, .control_weight = 1}, options);
    for (int update = 0; update < 2; ++update) {  // the second starts from sigma again
      controller.update({0, 0}, 0);
      EXPECT_NEAR(deviation_at(all_rollouts(controller), 1, 0) / expected, 1, 0.06);
    }
  }
}

// Xue et al.'s schedule is a product of two exponentials, in the iteration and in the step.
TEST_P(Annealing, NoiseShrinksOverIterationsAndGrowsAlongTheHorizon) {
  Options options = unlimited(here(), 3000, 11);
  options.annealing = {.per_iteration = 0.5F, .first_step = 0.1F};
  first_samples(options);
  options.iterations = 3;
  Seeker controller(Point{}, Seek{.goal = {1, 0}}, options);
  for (int update = 0; update < 2; ++update) {
    controller.update({0, 0}, 0);
    const Rollouts rollouts = all_rollouts(controller);
    for (const int step : {0, 5, 10}) {
      EXPECT_NEAR(deviation_at(rollouts, 0, step) / (0.25 * std::pow(0.1, 1 - step / 10.0)), 1, 0.05);
    }
  }
}

TEST(VariantOptions, WhatCannotBeRightIsRefusedWithTheReason) {
  const auto with = [](Options options) {
    if (options.covariance.empty()) options.sigma = {1, 1};
    options.backend = Backend::kCpu;
    return [=] { Seeker(Point{}, Seek{}, options); };
  };
  EXPECT_THAT(with({.control_cost = 1, .spline = {5}}), refuses_with("spline", "importance correction"));
  EXPECT_THAT(with({.control_cost = 1, .log_normal = 0.5F}),
              refuses_with("log_normal", "importance correction"));
  EXPECT_THAT(with({.control_cost = 1, .weights = Weights::kElite}), refuses_with("weights", "exponential"));
  EXPECT_THAT(with({.control_cost = 1, .candidates = 1}), refuses_with("candidates", "density"));
  EXPECT_THAT(with({.noise_correlation = 0.5F, .spline = {5}}), refuses_with("spline", "shape in time"));
  EXPECT_THAT(with({.noise_exponent = {1, 3}}), refuses_with("noise_exponent[1] is 3", "0 to 2"));
  EXPECT_THAT(with({.spline = {26}}), refuses_with("spline.knots is 26", "half the horizon"));
  EXPECT_THAT(with({.covariance = {1, 2, 2, 1}}), refuses_with("positive definite"));
  EXPECT_THAT(with({.covariance = {0, 1, 1, 1}}), refuses_with("positive definite"));
  EXPECT_THAT(with({.covariance = {1, 0.5F, 0, 1}}), refuses_with("symmetric"));
  EXPECT_THAT(with({.sigma = {1, 2}, .covariance = {1, 0, 0, 1}}), refuses_with("leave sigma empty"));
  EXPECT_THAT(with({.risk = {.disturbance = {1}}}), refuses_with("risk.disturbance", "state component"));
  EXPECT_THAT(with({.feedback = {.angles = {2}}}), refuses_with("feedback.angles is 2"));
  EXPECT_THAT(with({.delay = {0.1F, 0}, .feedback = {FeedbackKind::kTube}}),
              refuses_with("feedback", "delay"));
  EXPECT_THAT([] { validate({.sigma = {1}, .tsallis_r = 1}, 1); }, refuses_with("tsallis_r is 1"));
}

}  // namespace
}  // namespace mppi::test
