// The sparse dynamics that every discrete solver takes. The discrete interface holds standard containers
// only: Eigen aligns its heap blocks by -march, which may differ between a program and this library.
#pragma once

#include <cstdint>
#include <vector>

#include "mppi/inference/table.hpp"

namespace mppi::inference {

/// Larger problems are refused with std::invalid_argument.
inline constexpr int kMaxStates = 25'000'000;
inline constexpr std::int64_t kMaxTransitions = 250'000'000;
/// The most numbers that a result may hold over all of its time steps (2 GB).
inline constexpr std::int64_t kMaxTableEntries = 250'000'000;

/// Compressed rows: row i holds the entries start[i] to start[i + 1] - 1 of `column` and `weight`.
struct SparseRows {
  std::vector<int> start{0};
  std::vector<int> column;
  std::vector<double> weight;

  int rows() const { return static_cast<int>(start.size()) - 1; }
  void add(int to, double value) {
    column.push_back(to);
    weight.push_back(value);
  }
  void end_row() { start.push_back(static_cast<int>(column.size())); }
};

struct Transition {
  int from = 0;
  int to = 0;
  double probability = 0.0;
};

/// A matrix whose rows are distributions over the next state. The constructors add up repeated entries and
/// drop zeros. They throw std::invalid_argument unless each row sums to 1 within 1e-6, and remove that slack.
class TransitionMatrix {
 public:
  TransitionMatrix() = default;
  /// Square, from entries in any order.
  TransitionMatrix(int states, const std::vector<Transition>& transitions);
  /// With more rows than states, for one row a state and action.
  TransitionMatrix(int rows, int states, const std::vector<Transition>& transitions);
  /// From compressed rows, without a copy.
  TransitionMatrix(SparseRows rows, int states);
  /// From rows written out in full.
  static TransitionMatrix from_dense(const Table& rows);

  int rows() const { return entries_.rows(); }
  int states() const { return states_; }
  /// The probability of `to` in row `from`.
  double operator()(int from, int to) const;
  /// The positive entries, with columns increasing along each row.
  const SparseRows& entries() const { return entries_; }

 private:
  SparseRows entries_;
  int states_ = 0;
};

}  // namespace mppi::inference
