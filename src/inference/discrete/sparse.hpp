// Row operations on sparse matrices. A "value" is minus the logarithm of a weight, so +infinity is weight 0.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "mppi/inference/transition_matrix.hpp"

namespace mppi::inference::discrete {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// exp(least - value), without a library call in the two cases that are most common.
inline double relative_weight(double value, double least) {
  if (value == least) return 1.0;
  return value - least > 746.0 ? 0.0 : std::exp(least - value);
}

/// Accumulates -log(sum of weight * exp(-value)) with one exponential a term. With no term it is +infinity.
class SoftMin {
 public:
  void add(double value, double weight = 1.0) {
    if (weight == 0.0) return;
    if (value < least_) {
      sum_ = sum_ * relative_weight(least_, value) + weight;
      least_ = value;
    } else {
      sum_ += weight * relative_weight(value, least_);
    }
  }
  double value() const { return least_ == kInfinity ? kInfinity : least_ - std::log(sum_); }

 private:
  double least_ = kInfinity;
  double sum_ = 0.0;
};

/// Writes the distribution proportional to exp(-value), which may replace `value`, and returns the soft
/// minimum. If that is +infinity, the distribution is all 0.
double normalise(std::span<const double> value, std::span<double> distribution);

inline double row_dot(const SparseRows& matrix, int row, const std::vector<double>& x) {
  double sum = 0.0;
  for (int k = matrix.start[row]; k < matrix.start[row + 1]; ++k)
    sum += matrix.weight[k] * x[matrix.column[k]];
  return sum;
}

/// -log(sum over j of matrix(row, j) * exp(-value[j])).
double row_soft_min(const SparseRows& matrix, int row, const std::vector<double>& value);

/// The same for every row, and faster.
std::vector<double> soft_min_rows(const SparseRows& matrix, const std::vector<double>& value);

/// Replaces `tilted` with the row times exp(-value), normalised, and returns the row's soft minimum. If that
/// is +infinity, `tilted` is the row itself.
double tilt_row(const SparseRows& matrix, int row, const std::vector<double>& value,
                std::vector<double>& tilted);

/// Tilts every row, and keeps the pattern.
SparseRows tilt_rows(const SparseRows& matrix, const std::vector<double>& value);

/// Compresses the entries that `for_each(emit)` passes to emit(row, column, weight). It is called twice.
template <class ForEach>
SparseRows group_by_row(int rows, const ForEach& for_each) {
  SparseRows grouped;
  grouped.start.assign(rows + 1, 0);
  for_each([&](int row, int /*column*/, double /*weight*/) { ++grouped.start[row + 1]; });
  for (int row = 0; row < rows; ++row) grouped.start[row + 1] += grouped.start[row];
  grouped.column.resize(grouped.start.back());
  grouped.weight.resize(grouped.start.back());
  std::vector<int> next = grouped.start;
  for_each([&](int row, int column, double weight) {
    const int k = next[row]++;
    grouped.column[k] = column;
    grouped.weight[k] = weight;
  });
  return grouped;
}

SparseRows transpose(const SparseRows& matrix, int columns);

/// |updated - value| / max(1, |value|): 0 between equal infinities, and +infinity in place of NaN.
inline double relative_change(double value, double updated) {
  if (value == updated) return 0.0;
  const double change = std::abs(updated - value) / std::max(1.0, std::abs(value));
  if (std::isnan(change)) return kInfinity;
  return change;
}

double max_relative_change(const std::vector<double>& value, const std::vector<double>& updated);

/// sum += term, entry by entry.
void add_to(std::vector<double>& sum, const std::vector<double>& term);

/// Shifts the values so that the least is 0, unless all are infinite.
void subtract_least(std::vector<double>& value);

}  // namespace mppi::inference::discrete
