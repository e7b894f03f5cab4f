// The Laplace approximation against closed forms, and against the samplers where it is exact.
#include "mppi/inference/laplace.hpp"

#include <numbers>

#include <Eigen/LU>

#include "inference/sampled/diffusions.hpp"
#include "inference/sampled/draw.hpp"
#include "mppi/inference/path_integral.hpp"
#include "support/backends.hpp"
#include "support/controllers.hpp"

namespace mppi::inference {
namespace {

using namespace diffusions;
using test::draw_between;
using test::refuses_with;
using Position = Vec<double, 1>;

const auto gamma_density = [](auto z) { return 10.0 * mppi::log(z[0]) - z[0]; };
const auto double_well = [](auto z) { return -4.0 * square(z[0] * z[0] - 1.0); };

TEST(Laplace, GivesStirlingsFormula) {
  // The first Newton step from 50 leaves the support, and -1 starts outside it.
  const LaplaceDensity result = laplace_density(gamma_density, {{0.1}, {50}, {-1}});
  EXPECT_TRUE(result.converged);
  EXPECT_EQ(result.infeasible, 1);
  ASSERT_EQ(result.modes.size(), 1);
  EXPECT_NEAR(result.modes[0].point[0], 10, 1e-6);
  EXPECT_NEAR(result.modes[0].precision[0][0], 0.1, 1e-6);
  EXPECT_NEAR(result.log_integral, 15.096082, 1e-6);
}

/// Of precision `root * root'`.
LaplaceDensity fit_gaussian(const Table& root, const std::vector<double>& mean) {
  const auto log_density = [&]<class S>(std::span<const S> z) {
    S sum = 0.0;
    for (std::size_t j = 0; j < z.size(); ++j) {
      S whitened = 0.0;
      for (std::size_t i = j; i < z.size(); ++i) whitened += root[i][j] * (z[i] - mean[i]);
      sum -= 0.5 * square(whitened);
    }
    return sum;
  };
  return laplace_density(log_density, {std::vector<double>(mean.size())});
}

TEST(Laplace, IsExactForACorrelatedGaussian) {
  const LaplaceDensity result =
      fit_gaussian({{std::sqrt(2.0)}, {0.6 / std::sqrt(2.0), std::sqrt(0.82)}}, {3, -7});
  EXPECT_NEAR(result.log_integral, 1.590529, 1e-6);
  EXPECT_NEAR(result.modes.at(0).precision[0][1], 0.6, 1e-12);
}

RC_GTEST_PROP(Laplace, IsExactForAnyGaussian, ()) {
  const int size = test::draw_count(1, 11);
  Table root(size);
  std::vector<double> mean;
  double log_integral = 0;
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) root[i].push_back(j < i ? draw_between(-0.5, 0.5) : draw_between(0.7, 3));
    mean.push_back(draw_between(-20, 20));
    log_integral += std::log(std::sqrt(2 * std::numbers::pi) / root[i][i]);
  }
  const LaplaceDensity result = fit_gaussian(root, mean);
  RC_ASSERT(result.converged);
  RC_ASSERT(std::abs(result.log_integral - log_integral) < 1e-8);
  for (int i = 0; i < size; ++i) RC_ASSERT(std::abs(result.modes[0].point[i] - mean[i]) < 1e-6);
}

TEST(Laplace, MergesDuplicatesAndRejectsSaddles) {
  const LaplaceDensity result = laplace_density(double_well, {{-3}, {-0.1}, {0}, {0.2}, {5}});
  EXPECT_EQ(result.saddles, 1);
  ASSERT_EQ(result.modes.size(), 2);
  EXPECT_NEAR(result.modes[0].weight, 0.5, 1e-7);
  EXPECT_NEAR(result.log_integral, std::log(2 * std::sqrt(2 * std::numbers::pi / 32)), 1e-7);
}

TEST(Laplace, FindsTheModeOfABadlyScaledLikelihood) {
  // The mean and the log variance of the readings 990, 991, ..., 1010.
  const auto log_likelihood = []<class S>(std::span<const S> z) {
    S sum = 0.0;
    for (int reading = 990; reading <= 1010; ++reading) {
      sum -= 0.5 * (square(z[0] - reading) / mppi::exp(z[1]) + z[1]);
    }
    return sum;
  };
  const LaplaceDensity result = laplace_density(log_likelihood, {{0, 0}});
  ASSERT_TRUE(result.converged);
  EXPECT_NEAR(result.modes[0].point[0], 1000, 1e-6);
  EXPECT_NEAR(result.modes[0].point[1], std::log((21 * 21 - 1) / 12.0), 1e-6);
}

TEST(Laplace, ReportsASearchThatFails) {
  const LaplaceDensity hurried = laplace_density(double_well, {{50}}, {.max_iterations = 2});
  EXPECT_FALSE(hurried.converged);
  EXPECT_EQ(hurried.unfinished, 1);
  EXPECT_EQ(hurried.log_integral, -kInfinity);
  EXPECT_FALSE(laplace_density([](auto z) { return z[0]; }, {{0}}).converged);
}

TEST(Laplace, DifferentiatesEveryScalarFunctionTwice) {
  const auto log_density = []<class S>(std::span<const S> z) -> S {
    const S& x = z[0];
    const S& y = z[1];
    const S waves = mppi::sin(x) * mppi::cos(y) + mppi::tan(0.3F * x) + mppi::tanh(x - 2.0F * y) +
                    mppi::atan2(y + 1.0F, x - 2.0F) + mppi::wrap_angle(x * y + 7.0F);
    const S growth = mppi::exp(x / (3.0F + y * y)) + mppi::sqrt(2.0F + x * x) + mppi::log(4.0F + y * y);
    const S branches = mppi::abs(x - 5.0F) * mppi::max(y, -4.0F) + mppi::clamp(x * y, -9.0F, 9.0F) +
                       mppi::select(x < 9.0F && y > -9.0F, x * x, 0.0F) + mppi::min(2.0F, x * x * x);
    return waves + growth + branches - 6.0F * (x * x + y * y);
  };
  const DensityMode mode = laplace_density(log_density, {{0.1, 0.1}}).modes.at(0);
  constexpr double kStep = 1e-4;
  const auto at = [&](double i, double j) {
    const double z[] = {mode.point[0] + i * kStep, mode.point[1] + j * kStep};
    return log_density(std::span<const double>(z));
  };
  EXPECT_NEAR((at(1, 0) - at(-1, 0)) / kStep, 0, 1e-6);
  EXPECT_NEAR((at(0, 1) - at(0, -1)) / kStep, 0, 1e-6);
  EXPECT_NEAR(mode.precision[0][0], (2 * at(0, 0) - at(1, 0) - at(-1, 0)) / square(kStep), 1e-5);
  EXPECT_NEAR(mode.precision[1][1], (2 * at(0, 0) - at(0, 1) - at(0, -1)) / square(kStep), 1e-5);
  EXPECT_NEAR(mode.precision[0][1], (at(1, -1) + at(-1, 1) - at(1, 1) - at(-1, -1)) / square(2 * kStep),
              1e-5);
}

struct DoubleWell : NoRunningCost {
  template <class S>
  S terminal(const Vec<S, 1>& x) const {
    return square(x[0] * x[0] - 1.0F);
  }
};

LaplacePath solve_wells(double temperature, const LaplacePathOptions& options = {}) {
  const Diffusion diffusion{.horizon = 10, .dt = 0.1, .control_cost = {{1}}, .temperature = temperature};
  return laplace_path_integral(Particle{}, DoubleWell{}, diffusion, Position(0.1), options);
}

TEST(Laplace, WeighsTwoPaths) {
  const LaplacePath warm = solve_wells(0.1);
  EXPECT_TRUE(warm.converged);
  ASSERT_EQ(warm.modes.size(), 2);
  EXPECT_NEAR(warm.modes[0].states[10][0], 0.882234, 1e-6);
  EXPECT_NEAR(warm.modes[1].states[10][0], -0.848851, 1e-6);
  EXPECT_NEAR(warm.modes[0].weight, 0.842083, 1e-6);
  EXPECT_NEAR(warm.modes[1].weight, 0.157917, 1e-6);
  EXPECT_NEAR(warm.value, 0.430236, 1e-6);
  EXPECT_NEAR(warm.control[0], 0.508867, 1e-6);

  const LaplacePath cold = solve_wells(0.01, {.starts = {Table(10, {-1.0})}, .random_starts = 0});
  EXPECT_EQ(cold.modes.size(), 2);
  EXPECT_NEAR(cold.value, 0.364314, 1e-6);
  EXPECT_NEAR(cold.control[0], 0.782234, 1e-6);
}

struct SwingUp {
  template <class S>
  S running(const Vec<S, 2>& x, const Vec<S, 1>& /*u*/, Step when) const {
    return when.time * (x - Vec<float, 2>(2, 0)).squaredNorm();
  }
};

TEST(Laplace, StageByStageEqualsTheDenseHessianOfANonlinearPath) {
  const ControlAffine<Swing> model;
  const auto log_density = [&]<class S>(std::span<const S> noise) {
    Vec<S, 2> x(S(0.5), S(0.0));
    S sum = 0.0;
    for (int step = 0; step < 6; ++step) {
      const Vec<S, 1> u = Vec<S, 1>::Constant(noise[step]);
      x = model.step(x, u, 0.25F);
      sum -= SwingUp{}.running(x, u, {.time = 0.25F * static_cast<float>(step + 1)}) / 0.5 +
             square(noise[step]) / 8.0 + 0.5 * std::log(8 * std::numbers::pi);
    }
    return sum;
  };
  const LaplaceDensity dense = laplace_density(log_density, {std::vector<double>(6)});
  const Diffusion diffusion{.horizon = 6, .dt = 0.25, .control_cost = {{0.5}}, .temperature = 0.5};
  const LaplacePath staged =
      laplace_path_integral(model, SwingUp{}, diffusion, {0.5, 0}, {.random_starts = 0});
  EXPECT_NEAR(staged.value, -0.5 * dense.log_integral, 1e-7);
  EXPECT_NEAR(staged.control[0], dense.modes.at(0).point[0], 1e-7);
}

TEST(Laplace, SwingsAPendulumUpFromFarFromConvex) {
  const models::Pendulum model;
  const costs::PendulumUpright cost;
  const Diffusion diffusion{.horizon = 150, .dt = 0.02, .control_cost = {{1}}, .temperature = 0.1};
  const LaplacePath result = laplace_path_integral(model, cost, diffusion, {0.1, 0});
  ASSERT_TRUE(result.converged);
  const PathMode& best = result.modes[0];
  EXPECT_LT(std::cos(best.states.back()[0]), -0.95);

  const auto action_with = [&](int nudged_step, double nudge) {
    Vec<double, 2> x(0.1, 0);
    double action = 0;
    for (int step = 0; step < 150; ++step) {
      const Vec<double, 1> u(best.controls[step][0] + (step == nudged_step ? nudge : 0));
      x = model.step(x, u, 0.02F);
      action += cost.running(x, u, {}) + 0.01 * square(u[0]);
    }
    return action;
  };
  EXPECT_NEAR(action_with(0, 0), best.action, 1e-9);
  for (int step = 0; step < 150; ++step) {
    EXPECT_GT(std::min(action_with(step, 1e-3), action_with(step, -1e-3)), best.action);
  }
}

TEST(Laplace, AgreesWithMppiAndThePathIntegralOnADoubleIntegrator) {
  const std::vector<double> exact = {-3.184841, -2.240490, -1.485996, -0.900907, -0.465038,
                                     -0.159089, 0.034955,  0.133621,  0.151889,  0.103273};
  const test::DoubleIntegrator model;
  const test::Regulate cost;
  const Diffusion diffusion{.horizon = 10, .dt = 0.1, .control_cost = {{1.25}}, .temperature = 0.5};
  const LaplacePath laplace = laplace_path_integral(model, cost, diffusion, {1, 0});
  ASSERT_EQ(laplace.modes.size(), 1);
  EXPECT_NEAR(laplace.modes[0].action, 6.712711, 1e-6);
  EXPECT_NEAR(laplace.value, 7.065145, 1e-6);

  constexpr int kSamples = 1 << 21;
  const PathIntegralResult sampled =
      PathIntegralSolver(model, cost, diffusion, {.samples = kSamples}).solve({1, 0});
  Controller controller(
      model, cost,
      {.samples = kSamples, .horizon = 10, .dt = 0.1F, .sigma = {2}, .temperature = 0.5F, .control_cost = 1});
  controller.set_plan(Eigen::Matrix<float, 1, 10>::Constant(-1));
  EXPECT_NEAR(controller.update({1, 0}, 0).free_energy, laplace.value, 0.025);
  EXPECT_NEAR(sampled.value, laplace.value, 0.025);
  for (int step = 0; step < 10; ++step) {
    EXPECT_NEAR(laplace.modes[0].controls[step][0], exact[step], 1e-6);
    EXPECT_NEAR(controller.plan()(0, step), exact[step], 0.12);
    EXPECT_NEAR(sampled.mean_noise[step][0], exact[step], 0.12);
  }
}

/// The value and first control of a linear-quadratic problem, by the Riccati recursion.
std::pair<double, Eigen::Vector2d> solve_riccati(const Linear& model, const Quadratic& cost,
                                                 const Diffusion& diffusion, const Eigen::Vector2d& x) {
  using Eigen::Matrix2d;
  const auto matrix = [](const auto& m) { return Matrix2d{{m[0][0], m[0][1]}, {m[1][0], m[1][1]}}; };
  const Matrix2d a = Matrix2d::Identity() + diffusion.dt * matrix(model.a);
  const Matrix2d b = diffusion.dt * matrix(model.b);
  const Matrix2d effort = diffusion.dt * matrix(diffusion.control_cost);
  Matrix2d to_go = Matrix2d::Zero();
  Matrix2d gain = Matrix2d::Zero();
  double price_of_noise = 0;
  for (int step = 0; step < diffusion.horizon; ++step) {
    to_go += 2.0 * cost.weight * Matrix2d::Identity();
    const Matrix2d pivot = effort + b.transpose() * to_go * b;
    gain = -pivot.inverse() * b.transpose() * to_go * a;
    to_go = (a.transpose() * to_go * (a + b * gain)).eval();
    price_of_noise += 0.5 * *diffusion.temperature * std::log(pivot.determinant() / effort.determinant());
  }
  return {0.5 * x.dot(to_go * x) + price_of_noise, gain * x};
}

RC_GTEST_PROP(PathIntegralAndLaplace, MatchRiccatiOnLinearQuadraticProblems, ()) {
  const auto entry = [] { return static_cast<float>(draw_between(-1, 1)); };
  const Linear model{{{entry(), entry()}, {entry(), entry()}}, {{1, entry()}, {entry(), 1}}};
  const Quadratic cost{0.3F + 0.2F * entry()};
  const double coupling = 0.6 * entry();
  const Diffusion diffusion{.horizon = test::draw_count(1, 9),
                            .dt = 0.125,
                            .control_cost = {{1, coupling}, {coupling, draw_between(1, 3)}},
                            .temperature = draw_between(1, 2)};
  const Vec<float, 2> x{entry(), entry()};
  const auto [value, control] = solve_riccati(model, cost, diffusion, x.cast<double>());

  const LaplacePath laplace = laplace_path_integral(model, cost, diffusion, x.cast<double>());
  const PathIntegralResult sampled =
      PathIntegralSolver(model, cost, diffusion, {}, Feedback{0.4F + 0.4F * entry()}).solve(x);
  RC_ASSERT(laplace.converged && sampled.converged);
  RC_ASSERT(std::abs(laplace.value - value) < 1e-9);
  RC_ASSERT(std::abs(sampled.value - value) < 5 * sampled.value_error);
  for (int c = 0; c < 2; ++c) {
    RC_ASSERT(std::abs(laplace.control[c] - control[c]) < 1e-7);
    RC_ASSERT(std::abs(sampled.control[c] - control[c]) < 5 * sampled.control_error[c]);
  }
}

TEST(Laplace, RefusesBadInputWithItsCause) {
  const auto fitting = [](const Table& starts) { return [=] { laplace_density(double_well, starts); }; };
  EXPECT_THAT(fitting({}), refuses_with("starts is empty"));
  EXPECT_THAT(fitting({{1}, {1, 2}}), refuses_with("starts[1] has 2"));
  EXPECT_THAT(fitting({{std::nan("")}}), refuses_with("starts[0][0] is nan"));
  EXPECT_THAT(fitting({std::vector<double>(100'000)}), refuses_with("number of variables"));
  EXPECT_THAT([] { solve_wells(-1); }, refuses_with("temperature"));
  EXPECT_THAT([] { solve_wells(1, {.starts = {Table(3, {0.0})}}); }, refuses_with("starts[0] has 3 rows"));
}

}  // namespace
}  // namespace mppi::inference
