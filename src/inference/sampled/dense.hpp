// Dense algebra on tables, so that few files need Eigen's solvers.
#pragma once

#include <optional>

#include "mppi/inference/table.hpp"

namespace mppi::inference::sampled {

/// Of a symmetric matrix, which equals `lower * lower'`.
struct Cholesky {
  Table lower;
  Table inverse_lower;
  double log_determinant = 0;

  Table inverse() const;
};

/// Gives nothing unless the matrix is positive definite by more than rounding.
std::optional<Cholesky> factorise(const Table& symmetric);

/// The same, for a caller that needs only `lower`.
std::optional<Table> lower_factor(const Table& symmetric);

/// a * b'
Table times_transposed(const Table& a, const Table& b);
Table transposed(const Table& table);
Table scaled(Table table, double factor);
std::vector<double> times(const Table& matrix, const std::vector<double>& vector);
double dot(const std::vector<double>& a, const std::vector<double>& b);

}  // namespace mppi::inference::sampled
