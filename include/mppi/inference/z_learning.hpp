// Z-learning: the values of a first-exit problem, learnt from one transition at a time.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "mppi/inference/lmdp.hpp"

namespace mppi::inference {

enum class ZSampling {
  kPassive,  ///< Follows the passive dynamics. The updates use no model, and are noisy.
  kGreedy,   ///< Follows the best control so far, and corrects for that. Needs far fewer transitions.
};

struct ZLearningOptions {
  ZSampling sampling = ZSampling::kGreedy;
  /// The learning rate in a state is rate_visits / (rate_visits + earlier visits). Raise it where paths are
  /// long or sampling is greedy; lower it to average out the noise of passive sampling.
  double rate_visits = 10.0;
  /// Each episode starts in one of these, drawn uniformly. Empty: in any state that is not terminal.
  std::vector<int> starts{};
  /// Ends an episode, so that a region with no way out cannot hold the learner.
  int max_episode_steps = 10'000;
  /// The largest |B(v) - v| that counts as converged. It does not end the learning.
  double tolerance = 1e-3;
  std::uint64_t seed = 0;
};

/// Starts from the value 0 in every allowed state that is not terminal. Throws std::invalid_argument for bad
/// input.
class ZLearner {
 public:
  explicit ZLearner(FirstExitProblem problem, ZLearningOptions options = {});

  /// Simulates and learns from this many more transitions.
  void simulate(std::int64_t transitions);
  /// Learns from a transition that was recorded under the passive dynamics.
  void observe(int from, int to);
  /// The estimate so far. Its iterations count transitions.
  LmdpSolution solution() const;

 private:
  void learn(int from, double next_value);
  int step(int from);

  FirstExitProblem problem_;
  ZLearningOptions options_;
  std::vector<bool> terminal_;
  std::vector<double> value_;
  std::vector<std::int64_t> visits_;
  std::vector<double> greedy_row_;
  std::mt19937_64 random_;
  std::int64_t transitions_ = 0;
  int state_ = 0;
  int steps_left_ = 0;
};

}  // namespace mppi::inference
