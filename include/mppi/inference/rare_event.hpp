// Small probabilities, by importance sampling from a distribution that the cross-entropy method finds.
#pragma once

#include <cstdint>
#include <vector>

#include "mppi/inference/candidate.hpp"

namespace mppi::inference {

/// One of the independent inputs of a score.
struct RandomInput {
  static RandomInput exponential(double mean) { return {true, mean, mean}; }
  static RandomInput normal(double mean, double deviation) { return {false, mean, deviation}; }

  bool is_exponential;
  double mean;
  double deviation;
};

struct RareEventOptions {
  /// Samples a level. The elite must far outnumber the inputs, or the weights degenerate.
  int samples = 10'000;
  /// The share of a level's samples that the next level starts from.
  double elite_fraction = 0.1;
  /// Fresh samples for the estimate. Its error falls as their square root.
  std::int64_t final_samples = 100'000;
  /// A level gains about a factor of ten or more in rarity.
  int max_levels = 100;
  /// These three mean what they do in CrossEntropyOptions.
  std::uint64_t seed = 0;
  int threads = 0;
  Simd simd = Simd::kAuto;
};

struct RareEventResult {
  /// Whether the levels reached the threshold. If not, the estimate is likely to be 0 or far off.
  bool converged = false;
  bool stalled = false;  ///< Whether they gave up because they had stopped rising.
  double probability = 0;
  double standard_error = 0;
  double effective_samples = 0;  ///< Behind the estimate. Under about 100, distrust the standard error.
  std::vector<double> levels;
  std::vector<double> means;  ///< Of the inputs in the final sample: how the event usually comes about.
};

namespace sampled {

RareEventResult estimate(const Objective& score, const std::vector<RandomInput>& inputs, double threshold,
                         const RareEventOptions& options);

}  // namespace sampled

/// The probability that `score`, which is written like an objective, is at least `threshold`. Only the
/// inputs' means are moved, so an event with separate causes, such as both tails of one input, needs a call
/// for each. Throws std::invalid_argument for bad input.
template <class Function>
RareEventResult estimate_rare_event(Function&& score, const std::vector<RandomInput>& inputs,
                                    double threshold, const RareEventOptions& options = {}) {
  return sampled::estimate(sampled::Objective::of(score), inputs, threshold, options);
}

}  // namespace mppi::inference
