#include "inference/sampled/dense.hpp"

#include <numeric>

#include <Eigen/Cholesky>

namespace mppi::inference::sampled {
namespace {

Table from_eigen(const Eigen::MatrixXd& matrix) {
  Table table;
  table.reserve(matrix.rows());
  for (const auto& row : matrix.rowwise()) table.emplace_back(row.begin(), row.end());
  return table;
}

std::optional<Eigen::MatrixXd> eigen_factor(const Table& symmetric) {
  const auto size = std::ssize(symmetric);
  Eigen::MatrixXd matrix(size, size);
  for (int i = 0; i < size; ++i) matrix.col(i) = Eigen::VectorXd::Map(symmetric[i].data(), size);
  const Eigen::LLT<Eigen::MatrixXd> solver(matrix);
  const bool clear =
      (solver.matrixLLT().diagonal().array().square() > 1e-14 * matrix.diagonal().array()).all();
  if (solver.info() != Eigen::Success || !clear) return {};
  return Eigen::MatrixXd(solver.matrixL());
}

}  // namespace

std::optional<Cholesky> factorise(const Table& symmetric) {
  const auto lower = eigen_factor(symmetric);
  if (!lower) return {};
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Identity(lower->rows(), lower->rows());
  lower->triangularView<Eigen::Lower>().solveInPlace(inverse);
  return Cholesky{from_eigen(*lower), from_eigen(inverse), 2 * lower->diagonal().array().log().sum()};
}

std::optional<Table> lower_factor(const Table& symmetric) {
  const auto lower = eigen_factor(symmetric);
  if (!lower) return {};
  return from_eigen(*lower);
}

Table Cholesky::inverse() const {
  const Table upper = transposed(inverse_lower);
  return times_transposed(upper, upper);
}

Table times_transposed(const Table& a, const Table& b) {
  Table product;
  product.reserve(a.size());
  for (const auto& row : a) product.push_back(times(b, row));
  return product;
}

Table transposed(const Table& table) {
  Table result(table.front().size(), std::vector<double>(table.size()));
  for (std::size_t i = 0; i < table.size(); ++i) {
    for (std::size_t j = 0; j < result.size(); ++j) result[j][i] = table[i][j];
  }
  return result;
}

Table scaled(Table table, double factor) {
  for (auto& row : table) {
    for (double& entry : row) entry *= factor;
  }
  return table;
}

std::vector<double> times(const Table& matrix, const std::vector<double>& vector) {
  std::vector<double> product(matrix.size());
  for (std::size_t i = 0; i < matrix.size(); ++i) product[i] = dot(matrix[i], vector);
  return product;
}

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace mppi::inference::sampled
