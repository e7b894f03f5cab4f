#include "linear_solver.hpp"

#include <Eigen/IterativeLinearSolvers>
#include <Eigen/OrderingMethods>
#include <Eigen/SparseLU>

namespace mppi::inference::discrete {

namespace {

using Matrix = Eigen::SparseMatrix<double>;
using Permutation = Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, int>;
using VectorView = Eigen::Map<const Eigen::VectorXd>;

/// I - A, with state i moved to position[i].
Matrix identity_minus(const SparseRows& a, const Permutation& position) {
  std::vector<Eigen::Triplet<double>> entries;
  entries.reserve(a.column.size() + a.rows());
  const auto& at = position.indices();
  for (int i = 0; i < a.rows(); ++i) {
    entries.emplace_back(at[i], at[i], 1.0);
    for (int k = a.start[i]; k < a.start[i + 1]; ++k)
      entries.emplace_back(at[i], at[a.column[k]], -a.weight[k]);
  }
  Matrix matrix(a.rows(), a.rows());
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

Matrix identity_minus(const SparseRows& a) {
  Permutation unmoved(a.rows());
  unmoved.setIdentity();
  return identity_minus(a, unmoved);
}

/// Counts the factors' entries and the work to compute them along the elimination tree of the symmetrised
/// pattern, and stops as soon as either is too large.
bool factors_fit(const Matrix& matrix, std::int64_t max_entries) {
  constexpr double kMaxWorkPerEntry = 200.0;  // a 2-D map stays below this, a dense block does not
  const Matrix pattern = matrix + Matrix(matrix.transpose());
  const auto size = static_cast<int>(pattern.cols());
  std::vector<int> parent(size, -1);
  std::vector<int> reached_by(size, -1);
  std::vector<int> column_entries(size);
  std::int64_t entries = 0;
  std::int64_t work = 0;
  for (int row = 0; row < size; ++row) {
    for (Matrix::InnerIterator entry(pattern, row); entry; ++entry) {
      for (int j = entry.index(); j < row && reached_by[j] != row; j = parent[j]) {
        if (parent[j] < 0) parent[j] = row;
        reached_by[j] = row;
        entries += 2;
        work += ++column_entries[j];
      }
    }
    if (entries > max_entries) return false;
    if (static_cast<double>(work) > kMaxWorkPerEntry * static_cast<double>(max_entries)) return false;
  }
  return true;
}

/// One Gauss-Seidel sweep, as a preconditioner.
struct Sweep {
  const Matrix* matrix;
  Eigen::VectorXd solve(Eigen::VectorXd x) const {
    matrix->triangularView<Eigen::Lower>().solveInPlace(x);
    return x;
  }
};

std::optional<std::vector<double>> solve_by_krylov(const SparseRows& a, const std::vector<double>& b,
                                                   Eigen::Index iterations) {
  // Callers refine the answer by Newton's method, so a rough one will do.
  constexpr double kWantedError = 1e-7;
  constexpr double kUsableError = 1e-4;
  const Matrix matrix = identity_minus(a);
  Eigen::VectorXd x = Eigen::VectorXd::Zero(a.rows());
  const VectorView right(b.data(), a.rows());
  double error = kWantedError;
  Eigen::internal::bicgstab(matrix, right, x, Sweep{&matrix}, iterations, error);
  // The method's own estimate drifts from the true residual, and can be NaN.
  const bool usable = (matrix * x - right).norm() <= kUsableError * right.norm();
  if (!usable) return std::nullopt;
  return std::vector<double>(x.begin(), x.end());
}

}  // namespace

struct LinearSolver::Factors {
  Permutation position;
  Eigen::SparseLU<Matrix, Eigen::NaturalOrdering<int>> lu;
};

LinearSolver::LinearSolver(std::int64_t max_factor_entries)
    : max_factor_entries_(max_factor_entries), too_large_(max_factor_entries == 0) {}

LinearSolver::~LinearSolver() = default;

bool LinearSolver::factorise(const SparseRows& a) {
  if (too_large_) return false;
  const bool first = !factors_;
  if (first) {
    factors_ = std::make_unique<Factors>();
    Permutation order;
    Eigen::AMDOrdering<int>()(identity_minus(a), order);
    factors_->position = order.inverse();
  }
  const Matrix matrix = identity_minus(a, factors_->position);
  if (first) {
    too_large_ = !factors_fit(matrix, max_factor_entries_);
    if (too_large_) return false;
    // An M-matrix needs no pivoting, and pivoting would destroy the small entries of the solution.
    factors_->lu.setPivotThreshold(0.0);
    factors_->lu.isSymmetric(true);
    factors_->lu.analyzePattern(matrix);
  }
  factors_->lu.factorize(matrix);
  has_factors_ = factors_->lu.info() == Eigen::Success;
  return has_factors_;
}

std::vector<double> LinearSolver::substitute(const std::vector<double>& b) const {
  const Eigen::VectorXd moved = factors_->position * VectorView(b.data(), std::ssize(b));
  const Eigen::VectorXd solved = factors_->lu.solve(moved);
  const Eigen::VectorXd x = factors_->position.inverse() * solved;
  return {x.begin(), x.end()};
}

std::optional<std::vector<double>> LinearSolver::solve(const SparseRows& a, const std::vector<double>& b) {
  constexpr int kShortRun = 60;
  constexpr int kLongRun = 1000;
  if (!mixes_slowly_) {
    if (auto x = solve_by_krylov(a, b, kShortRun)) return x;
    mixes_slowly_ = true;
  }
  if (!factorise(a)) return solve_by_krylov(a, b, kLongRun);
  std::vector<double> x = substitute(b);
  if (!VectorView(x.data(), a.rows()).allFinite()) return std::nullopt;
  return x;
}

}  // namespace mppi::inference::discrete
