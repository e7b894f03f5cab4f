// The first-exit problem of a 2-D map.
#pragma once

#include <vector>

#include "mppi/inference/lmdp.hpp"

namespace mppi::inference {

struct GridCell {
  int x = 0;
  int y = 0;
};

/// Cell (x, y) is state y * width + x, and `cost` is in that order: not negative, +infinity where blocked.
/// The passive walk takes each of four moves with probability 1/4, and stays put where the move would leave
/// the grid or enter a blocked cell. Goals are terminal at no cost, and must not be blocked.
FirstExitProblem make_grid_problem(int width, int height, const std::vector<double>& cost,
                                   const std::vector<GridCell>& goals);

/// Builds and solves that problem. Cells that are blocked or cut off from every goal get +infinity.
LmdpSolution solve_grid(int width, int height, const std::vector<double>& cost,
                        const std::vector<GridCell>& goals, const BellmanOptions& options = {});

}  // namespace mppi::inference
