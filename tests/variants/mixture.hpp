#pragma once

#include <random>

#include "support/controllers.hpp"

namespace mppi::test {

/// Options for the Point with variants chosen at random. Those that a batch must share come from `structure`.
inline Options mixture(int structure, int seed) {
  std::mt19937 random(structure);
  const auto pick = [&](int count) { return static_cast<int>(random() % count); };
  const auto share = [&] { return static_cast<float>(1 + pick(9)) / 10; };
  Options options = point_options();
  options.samples = 40 + pick(60);
  options.horizon = 6 + pick(20);
  options.feedback.kind = static_cast<FeedbackKind>(structure % 4 % 3);
  const bool robust = options.feedback.kind == FeedbackKind::kRobust;
  options.risk.draws = robust ? 1 : 1 + pick(2) * pick(4);

  random.seed(seed + 1000);
  options.seed = seed;
  options.feedback.threshold = robust ? share() * static_cast<float>(options.horizon) / 2 : -0.1F;
  if (!robust && pick(2) == 0) options.risk.disturbance = {0.01F, 0.02F};
  options.risk.measure = static_cast<RiskMeasure>(pick(3));
  const int shape = pick(4);
  if (shape == 1) options.noise_correlation = share();
  if (shape == 2) options.noise_exponent = {share(), 2 * share()};
  if (shape == 3) options.spline = {2 + pick(options.horizon / 2 - 1), static_cast<Interpolation>(pick(3))};
  if (pick(3) == 0) options.covariance = {0.2F, -0.1F, -0.1F, 0.1F};
  if (!options.covariance.empty()) options.sigma = {};
  if (pick(3) == 0) options.log_normal = share();
  if (pick(3) == 0) options.noise_scales = {1, share()};
  if (pick(3) == 0) options.change_cost = {share(), 0};
  if (pick(3) == 0) options.candidates = 1 + pick(3);
  if (pick(3) == 0) options.smoothing = 2;
  if (pick(2) == 0) options.max_rate = {8, 8};
  if (pick(2) == 0) options.weights = static_cast<Weights>(1 + pick(2));
  if (pick(2) == 0) options.adaptation = {share(), share()};
  if (pick(2) == 0) options.annealing = {share(), share()};
  options.sample_rates = pick(2) == 0 && !options.change_cost.empty();
  options.try_fallback = pick(4) == 0;
  options.iterations = 1 + pick(3);
  if (!robust && shape != 3 && options.log_normal == 0 && options.candidates == 0 &&
      options.weights == Weights::kExponential) {
    options.control_cost = 0.1F * share();
  }
  return options;
}

}  // namespace mppi::test
