// The update against closed forms.

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>

#include "support/backends.hpp"
#include "support/controllers.hpp"

namespace mppi::test {
namespace {

MPPI_SUITE_ON(Exact, all_targets);

TEST_P(Exact, WeightsOfThreeCosts) {
  Options options = here({.samples = 3, .horizon = 1, .sigma = {1, 0}, .temperature = 1.0F});
  Diagnostics result;
  const auto controller = controller_with_costs({0, 1, 1e9F}, options, &result);
  EXPECT_THAT(controller.samples().weights,
              testing::Pointwise(testing::FloatNear(1e-6F), {0.731059F, 0.268941F, 0.0F}));
  EXPECT_NEAR(result.effective_samples, 1.648054, 1e-6);
  EXPECT_NEAR(result.free_energy, 0.785351, 1e-6);
}

Options integrator_options(int samples, float control_cost) {
  return {.samples = samples,
          .horizon = 10,
          .dt = 0.1F,
          .sigma = {2},
          .temperature = 0.5F,
          .control_cost = control_cost};
}

TEST_P(Exact, ControlCostShrinksThePlanUnderAFlatCost) {
  for (const float control_cost : {0.0F, 0.5F, 1.0F}) {
    Controller controller(DoubleIntegrator{}, Regulate{0, 0}, here(integrator_options(65'536, control_cost)));
    controller.set_plan(Eigen::Matrix<float, 1, 10>::Constant(-0.5F));
    ASSERT_EQ(controller.update({1, 0}, 0).status, Status::kOk);
    for (int step = 0; step < 10; ++step)
      EXPECT_NEAR(controller.plan()(0, step), -0.5 * (1 - control_cost), 0.05);
  }
}

using Sequence = Eigen::Matrix<double, 10, 1>;

void expect_update(const Options& options, const Sequence& plan, double free_energy) {
  Controller controller(DoubleIntegrator{}, Regulate{}, options);
  controller.set_plan(Eigen::Matrix<float, 1, 10>::Constant(-1));
  const auto result = controller.update({1, 0}, 0);
  ASSERT_EQ(result.source, PlanSource::kMean);
  for (int step = 0; step < 10; ++step) EXPECT_NEAR(controller.plan()(0, step), plan[step], 0.12) << step;
  EXPECT_NEAR(result.free_energy, free_energy, 0.025);
}

TEST_P(Exact, DoubleIntegratorWithTheFullControlCost) {
  expect_update(here(integrator_options(262'144, 1)),
                Sequence{-3.184841, -2.240490, -1.485996, -0.900907, -0.465038, -0.159089, 0.034955, 0.133621,
                         0.151889, 0.103273},
                7.065145);
}

TEST_P(Exact, DoubleIntegratorWithNoControlCost) {
  expect_update(here(integrator_options(262'144, 0)),
                Sequence{-3.260998, -2.397962, -1.727116, -1.228942, -0.883850, -0.672672, -0.576916,
                         -0.578813, -0.661196, -0.807226},
                6.389625);
}

// The cost is v'Hv/2 + g'v + c, so the weighted mean and the free energy are Gaussian integrals.
TEST_P(Exact, DoubleIntegratorWithCorrelatedNoise) {
  using Square = Eigen::Matrix<double, 10, 10>;
  constexpr double kLambda = 0.5;
  Square position = Square::Zero();
  Square speed = Square::Zero();
  Square covariance;
  for (int row = 0; row < 10; ++row) {
    for (int column = 0; column < 10; ++column) {
      covariance(row, column) = 4 * std::pow(0.7, std::abs(row - column));
      position(row, column) = column <= row ? 0.01 * (row - column + 0.5) : 0;
      speed(row, column) = column <= row ? 0.1 : 0;
    }
  }
  const Square hessian = 2 * (position.transpose() * position + 0.1 * speed.transpose() * speed);
  const Sequence gradient = 2 * position.transpose() * Sequence::Ones();
  const Square precision = covariance.llt().solve(Square::Identity());
  const Sequence prior = Sequence::Constant(-0.5);  // (1 - control_cost) times the plan
  const auto posterior = (hessian + kLambda * precision).llt();
  const Sequence pull = kLambda * precision * prior - gradient;
  const Sequence plan = posterior.solve(pull);
  const double half_log_determinant = posterior.matrixLLT().diagonal().array().log().sum() +
                                      (covariance / kLambda).llt().matrixLLT().diagonal().array().log().sum();
  const double free_energy =
      10 + kLambda * prior.dot(precision * prior) / 2 - pull.dot(plan) / 2 + kLambda * half_log_determinant;

  Options options = here(integrator_options(262'144, 0.5F));
  options.noise_correlation = 0.7F;
  expect_update(options, plan, free_energy);
}

template <class Model, class Cost>
void expect_swing_up(const Options& options, int angle) {
  Loop loop(Model{}, Cost{}, options);
  loop.run(250);
  for (int update = 0; update < 150; ++update) {
    ASSERT_EQ(loop.tick().status, Status::kOk);
    ASSERT_LT(std::abs(wrap_angle(loop.state[angle] - kPi)), 0.2F) << "seed " << options.seed;
  }
}

TEST_P(Exact, PendulumSwingsUpWithTooLittleTorqueToLiftIt) {
  expect_swing_up<models::Pendulum, costs::PendulumUpright>(
      here({.samples = 256, .horizon = 100, .sigma = {2}, .lower = {-5}, .upper = {5}}), 0);
}

TEST_P(Exact, CartPoleSwingsUpAndStaysUp) {
  expect_swing_up<models::CartPole, costs::CartPoleUpright>(here(cart_pole_options()), 2);
}

TEST(ExactOverSeeds, CartPoleSwingsUpAndStaysUpOnTwentySeeds) {
  Options options = cart_pole_options();
  options.backend = Backend::kCpu;
  for (options.seed = 1; options.seed <= 20; ++options.seed) {
    expect_swing_up<models::CartPole, costs::CartPoleUpright>(options, 2);
  }
}

}  // namespace
}  // namespace mppi::test
