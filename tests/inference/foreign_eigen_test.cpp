// Built with other Eigen settings than the library. If the two shared any of Eigen's inline functions, one
// would free what the other had allocated, and crash.
#include <gtest/gtest.h>

#include <Eigen/SparseCore>

#include "discrete_problems.hpp"

namespace mppi::inference {
namespace {

TEST(Lmdp, WorksInAProgramWithAnotherEigenAlignment) {
  static_assert(EIGEN_DEFAULT_ALIGN_BYTES == 64 && !EIGEN_MALLOC_ALREADY_ALIGNED);
  // With no step cost every value is 0. The grid is solved by factorising, the graph by a Krylov method.
  const FirstExitProblem graph{problems::random_graph(2000), std::vector<double>(2000), {0}};
  for (const FirstExitProblem& problem : {problems::open_grid(60, 0.0), graph}) {
    const std::vector<double> value = solve_first_exit(problem).value;
    // Sparse matrices and vectors of indices are what the library uses too.
    const Eigen::VectorXd copy = Eigen::VectorXd::Map(value.data(), std::ssize(value));
    const Eigen::SparseMatrix<double> wrong = copy.sparseView(1.0, 1e-8);
    EXPECT_EQ(wrong.nonZeros(), 0);
    Eigen::VectorXi is_finite(copy.size());
    is_finite = copy.array().isFinite().cast<int>();
    EXPECT_EQ(is_finite.sum(), problem.passive.states());
  }
}

}  // namespace
}  // namespace mppi::inference
