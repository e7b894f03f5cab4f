#include "sparse.hpp"

#include <algorithm>

namespace mppi::inference::discrete {

double normalise(std::span<const double> value, std::span<double> distribution) {
  const double least = *std::ranges::min_element(value);
  if (least == kInfinity) {
    std::ranges::fill(distribution, 0.0);
    return kInfinity;
  }
  double sum = 0.0;
  for (std::size_t i = 0; i < value.size(); ++i) {
    distribution[i] = relative_weight(value[i], least);
    sum += distribution[i];
  }
  for (double& share : distribution) share /= sum;
  return least - std::log(sum);
}

namespace {

double row_least(const SparseRows& matrix, int row, const std::vector<double>& value) {
  double least = kInfinity;
  for (int k = matrix.start[row]; k < matrix.start[row + 1]; ++k)
    least = std::min(least, value[matrix.column[k]]);
  return least;
}

}  // namespace

double row_soft_min(const SparseRows& matrix, int row, const std::vector<double>& value) {
  const double least = row_least(matrix, row, value);
  if (least == kInfinity) return kInfinity;
  double sum = 0.0;
  for (int k = matrix.start[row]; k < matrix.start[row + 1]; ++k) {
    sum += matrix.weight[k] * relative_weight(value[matrix.column[k]], least);
  }
  return least - std::log(sum);
}

std::vector<double> soft_min_rows(const SparseRows& matrix, const std::vector<double>& value) {
  // One shift for all rows takes an exponential a state instead of one an entry. Rows that come near
  // underflow with it get a shift of their own.
  constexpr double kSafeSum = 1e-280;
  const double least = *std::ranges::min_element(value);
  std::vector<double> weight(value.size());
  for (std::size_t j = 0; j < value.size(); ++j) weight[j] = relative_weight(value[j], least);
  std::vector<double> result(matrix.rows());
  for (int row = 0; row < matrix.rows(); ++row) {
    const double sum = row_dot(matrix, row, weight);
    result[row] = sum > kSafeSum ? least - std::log(sum) : row_soft_min(matrix, row, value);
  }
  return result;
}

double tilt_row(const SparseRows& matrix, int row, const std::vector<double>& value,
                std::vector<double>& tilted) {
  const double least = row_least(matrix, row, value);
  double sum = 0.0;
  tilted.clear();
  for (int k = matrix.start[row]; k < matrix.start[row + 1]; ++k) {
    tilted.push_back(matrix.weight[k] * relative_weight(value[matrix.column[k]], least));
    sum += tilted.back();
  }
  for (double& share : tilted) share /= sum;
  return least - std::log(sum);
}

SparseRows tilt_rows(const SparseRows& matrix, const std::vector<double>& value) {
  SparseRows tilted = matrix;
  std::vector<double> row;
  for (int i = 0; i < matrix.rows(); ++i) {
    tilt_row(matrix, i, value, row);
    std::ranges::copy(row, tilted.weight.begin() + matrix.start[i]);
  }
  return tilted;
}

SparseRows transpose(const SparseRows& matrix, int columns) {
  return group_by_row(columns, [&](const auto& emit) {
    for (int i = 0; i < matrix.rows(); ++i) {
      for (int k = matrix.start[i]; k < matrix.start[i + 1]; ++k) emit(matrix.column[k], i, matrix.weight[k]);
    }
  });
}

double max_relative_change(const std::vector<double>& value, const std::vector<double>& updated) {
  double most = 0.0;
  for (std::size_t i = 0; i < value.size(); ++i) most = std::max(most, relative_change(value[i], updated[i]));
  return most;
}

void add_to(std::vector<double>& sum, const std::vector<double>& term) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += term[i];
}

void subtract_least(std::vector<double>& value) {
  const double least = *std::ranges::min_element(value);
  if (least == kInfinity) return;
  for (double& entry : value) entry -= least;
}

}  // namespace mppi::inference::discrete
