#pragma once

#include <string>
#include <vector>

#include "mppi/options.hpp"

namespace mppi::bench {

struct Variant {
  std::string name;
  void (*apply)(Options& options);
};

/// The variants that suit any task, each at a usual setting.
inline std::vector<Variant> general_variants() {
  return {
      {"plain", [](Options& /*o*/) {}},
      {"correlated", [](Options& o) { o.noise_correlation = 0.9F; }},
      {"pink", [](Options& o) { o.noise_exponent.assign(o.sigma.size(), 1); }},
      {"red", [](Options& o) { o.noise_exponent.assign(o.sigma.size(), 2); }},
      {"spline", [](Options& o) { o.spline.knots = 8; }},
      {"log_normal", [](Options& o) { o.log_normal = 0.5F; }},
      {"scales", [](Options& o) { o.noise_scales = {1, 0.4F, 0.15F}; }},
      {"smooth",
       [](Options& o) {
         o.sample_rates = true;
         o.control_cost = 0.1F;
         for (const float sigma : o.sigma) o.change_cost.push_back(0.1F / (sigma * sigma));
       }},
      {"savitzky_golay", [](Options& o) { o.smoothing = 4; }},
      {"elite", [](Options& o) { o.weights = Weights::kElite; }},
      {"predictive",
       [](Options& o) {
         o.weights = Weights::kElite;
         o.effective_samples = 1;
         o.spline.knots = 8;
       }},
      {"tsallis", [](Options& o) { o.weights = Weights::kTsallis; }},
      {"adapted",
       [](Options& o) {
         o.iterations = 3;
         o.adaptation.rate = 0.7F;
       }},
      {"annealed",
       [](Options& o) {
         o.iterations = 3;
         o.annealing = {0.5F, 0.5F};
       }},
      {"all_round", [](Options& o) { o = all_round(o); }},
  };
}

}  // namespace mppi::bench
