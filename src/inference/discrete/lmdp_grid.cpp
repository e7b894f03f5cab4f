#include "mppi/inference/lmdp_grid.hpp"

#include <utility>

#include "checks.hpp"
#include "sparse.hpp"

namespace mppi::inference {

using namespace discrete;

FirstExitProblem make_grid_problem(int width, int height, const std::vector<double>& cost,
                                   const std::vector<GridCell>& goals) {
  check_count("width", width, kMaxStates);
  check_count("height", height, kMaxStates);
  check_count("width * height", std::int64_t{width} * height, kMaxStates);
  const int cells = width * height;
  check_numbers("cost", cost, cells, Infinity::kPositive);
  require(!goals.empty(), "goals is empty; the grid needs one");

  FirstExitProblem problem{{}, cost, {}};
  for (const auto& [x, y] : goals) {
    check_index("a goal's x", x, width);
    check_index("a goal's y", y, height);
    const int cell = y * width + x;
    require(cost[cell] != kInfinity, "the goal (", x, ", ", y, ") is blocked");
    problem.cost[cell] = 0.0;
    problem.terminals.push_back(cell);
  }

  constexpr std::size_t kMoves = 4;
  SparseRows walk;
  walk.column.reserve(kMoves * cells);
  walk.weight.reserve(kMoves * cells);
  for (int cell = 0; cell < cells; ++cell) {
    const auto move = [&](bool inside, int to) {
      walk.add(inside && cost[to] != kInfinity ? to : cell, 1.0 / kMoves);
    };
    move(cell >= width, cell - width);
    move(cell % width > 0, cell - 1);
    move(cell % width < width - 1, cell + 1);
    move(cell < cells - width, cell + width);
    walk.end_row();
  }
  problem.passive = {std::move(walk), cells};
  return problem;
}

LmdpSolution solve_grid(int width, int height, const std::vector<double>& cost,
                        const std::vector<GridCell>& goals, const BellmanOptions& options) {
  return solve_first_exit(make_grid_problem(width, height, cost, goals), options);
}

}  // namespace mppi::inference
