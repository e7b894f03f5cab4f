// Solves x = A x + b for a sparse A that is not negative and has a spectral radius below 1.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "mppi/inference/transition_matrix.hpp"

namespace mppi::inference::discrete {

/// Factorising suits maps and chains, which mix slowly but fill in little; a Krylov method suits well
/// connected graphs, where the reverse holds. Every A given to one solver must have the same pattern.
class LinearSolver {
 public:
  explicit LinearSolver(std::int64_t max_factor_entries);
  ~LinearSolver();

  /// False if the factors would be too large, or I - A is singular to working precision.
  bool factorise(const SparseRows& a);
  /// Whether the last factorisation succeeded.
  bool has_factors() const { return has_factors_; }
  /// Uses the last factorisation. For b >= 0 nothing is subtracted, so small entries of x are accurate too.
  std::vector<double> substitute(const std::vector<double>& b) const;

  /// Picks the method: a short Krylov run until one fails, then factors, or a long run if they do not fit.
  /// The error is small against the largest entry of x only. Empty if no method works.
  std::optional<std::vector<double>> solve(const SparseRows& a, const std::vector<double>& b);
  /// Whether the short runs have been given up.
  bool mixes_slowly() const { return mixes_slowly_; }
  void expect_slow_mixing() { mixes_slowly_ = true; }

 private:
  struct Factors;
  std::unique_ptr<Factors> factors_;
  std::int64_t max_factor_entries_;
  bool too_large_;
  bool has_factors_ = false;
  bool mixes_slowly_ = false;
};

}  // namespace mppi::inference::discrete
