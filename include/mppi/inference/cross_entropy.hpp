// The cross-entropy method: minimises by refitting a distribution to its best samples, again and again.
// candidate.hpp says how to write an objective. Its NaN and +infinity never join the elite.
#pragma once

#include <cstdint>
#include <vector>

#include "mppi/buffer.hpp"
#include "mppi/inference/candidate.hpp"
#include "mppi/inference/table.hpp"

namespace mppi::inference {

struct CrossEntropyOptions {
  /// Samples an iteration. Take enough for the elite to outnumber the variables; for tours, 5 * cities^2.
  int samples = 1000;
  /// The share of the samples that the distribution is refitted to. Less is greedier.
  double elite_fraction = 0.1;
  /// How far the distribution moves to that fit. Lower it if the search freezes before it arrives.
  double smoothing = 0.7;
  /// The least standard deviation, or the least probability of a bit's value or of an edge. It keeps the
  /// search going where smoothing alone does not.
  double floor = 0;
  int max_iterations = 200;
  /// The `spread` to stop at.
  double tolerance = 1e-6;
  std::uint64_t seed = 0;
  /// The result does not depend on this. 0 takes as many as the sampling is worth for a template objective,
  /// and one for a plain function, which may have state. Set it if the objective is slow.
  int threads = 0;
  Simd simd = Simd::kAuto;
};

struct CrossEntropyReport {
  /// Whether the distribution has shrunk to the tolerance. That need not be at the global minimum.
  bool converged = false;
  /// What is left beyond the floor of the largest standard deviation or drift of the mean, of the chance of a
  /// bit's rarer value, or of the chance of a city's other edges.
  double spread = 0;
  std::vector<double> levels;  ///< For each iteration, the highest cost in the elite.
  double best_cost = std::numeric_limits<double>::infinity();
};

/// In each result `best` is the cheapest sample of all, and is empty if none had a cost below +infinity.
struct ContinuousResult : CrossEntropyReport {
  std::vector<double> best;
  std::vector<double> mean;  ///< The answer if the objective is noisy: `best` is then only the luckiest.
  std::vector<double> deviation;
};

struct BitsResult : CrossEntropyReport {
  std::vector<int> best;
  std::vector<double> probabilities;  ///< That each bit is 1.
};

struct TourResult : CrossEntropyReport {
  std::vector<int> best;  ///< The cities in order, from city 0.
  Table transitions;      ///< The weight of the edge [from][to].
};

/// The usual objective for tours: the length of the way round, back to the first city.
class TourLength {
 public:
  /// `distances[from][to]` need not be symmetric. +infinity forbids an edge.
  explicit TourLength(const Table& distances);

  template <class S>
  S operator()(Candidate<S> tour) const {
    check_size(tour.size());
    S length(0.0F);
    S from = tour[cities_ - 1];
    for (int i = 0; i < cities_; from = tour[i++]) {
      length += distances_.at(from * static_cast<float>(cities_) + tour[i]);
    }
    return length;
  }

 private:
  void check_size(int cities) const;

  int cities_;
  Buffer<float> distances_;
};

namespace sampled {

ContinuousResult search_continuous(const Objective& objective, const std::vector<double>& mean,
                                   const std::vector<double>& deviation, const CrossEntropyOptions& options);
BitsResult search_bits(const Objective& objective, const std::vector<double>& probabilities,
                       const CrossEntropyOptions& options);
TourResult search_tours(const Objective& objective, int cities, const CrossEntropyOptions& options);

}  // namespace sampled

// These throw std::invalid_argument for bad input, and pass on what the objective throws.

/// Starts from independent Gaussians, which should cover the minimum. A deviation of 0 fixes a variable.
template <class Function>
ContinuousResult minimise_continuous(Function&& objective, const std::vector<double>& mean,
                                     const std::vector<double>& deviation,
                                     const CrossEntropyOptions& options = {}) {
  return sampled::search_continuous(sampled::Objective::of(objective), mean, deviation, options);
}

/// Starts from these probabilities of a 1, usually all 0.5. A probability of 0 or 1 fixes a bit.
template <class Function>
BitsResult minimise_bits(Function&& objective, const std::vector<double>& probabilities,
                         const CrossEntropyOptions& options = {}) {
  return sampled::search_bits(sampled::Objective::of(objective), probabilities, options);
}

/// Searches the orders of the cities that start from city 0.
template <class Function>
TourResult minimise_tour(Function&& objective, int cities, const CrossEntropyOptions& options = {}) {
  return sampled::search_tours(sampled::Objective::of(objective), cities, options);
}

}  // namespace mppi::inference
