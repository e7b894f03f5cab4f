#pragma once

#include "mppi/math/functions.hpp"
#include "mppi/math/vec.hpp"

namespace mppi {
namespace detail {

/// Each of the `rows` ends with its entry of the right side, and is overwritten. A trace gives the size at
/// run time.
template <class S, int FixedSize = 0, class Rows, class Solution>
MPPI_HD void solve_augmented(Rows& rows, Solution& x, int dynamic_size = 0) {
  const int size = FixedSize > 0 ? FixedSize : dynamic_size;
  for (int pivot = 0; pivot < size; ++pivot) {
    for (int row = pivot + 1; row < size; ++row) {
      const auto is_larger = mppi::abs(rows[row][pivot]) > mppi::abs(rows[pivot][pivot]);
      for (int column = pivot; column <= size; ++column) {
        const S upper = rows[pivot][column];
        rows[pivot][column] = mppi::select(is_larger, rows[row][column], upper);
        rows[row][column] = mppi::select(is_larger, upper, rows[row][column]);
      }
    }
    const S inverse = S(1.0F) / rows[pivot][pivot];
    for (int column = pivot + 1; column <= size; ++column) {
      rows[pivot][column] *= inverse;
      for (int row = pivot + 1; row < size; ++row)
        rows[row][column] -= rows[row][pivot] * rows[pivot][column];
    }
  }

  for (int row = size - 1; row >= 0; --row) {
    x[row] = rows[row][size];
    for (int column = row + 1; column < size; ++column) x[row] -= rows[row][column] * x[column];
  }
}

}  // namespace detail

/// The `x` of `matrix * x = right_side`, for a small fixed size, as of a mass matrix. It is Gaussian
/// elimination, in which each rollout picks its own pivots. A singular matrix gives values that are not
/// finite.
template <class Matrix, class Vector>
MPPI_HD auto solve(const Eigen::MatrixBase<Matrix>& matrix, const Eigen::MatrixBase<Vector>& right_side) {
  using S = std::common_type_t<typename Matrix::Scalar, typename Vector::Scalar>;
  constexpr int kSize = Matrix::RowsAtCompileTime;
  static_assert(kSize > 0 && Matrix::ColsAtCompileTime == kSize && Vector::RowsAtCompileTime == kSize &&
                    Vector::ColsAtCompileTime == 1,
                "mppi::solve needs a square matrix and a column vector of one fixed size");
  const auto& left = matrix.eval();
  const auto& right = right_side.eval();
  S rows[kSize][kSize + 1];
  for (int row = 0; row < kSize; ++row) {
    for (int column = 0; column < kSize; ++column) rows[row][column] = left(row, column);
    rows[row][kSize] = right[row];
  }

  Vec<S, kSize> x;
  detail::solve_augmented<S, kSize>(rows, x);
  return x;
}

}  // namespace mppi
