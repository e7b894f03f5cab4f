// The value of every cell of a map, and the route that the optimal control is most likely to take.
// Draws the desirability to lmdp.png on a log scale: yellow is near the goal.
#include <iostream>
#include <limits>
#include <print>

#include "mppi/inference/lmdp_grid.hpp"
#include "picture.hpp"

int main() try {
  using namespace mppi::inference;
  constexpr int kWidth = 120;
  constexpr int kHeight = 70;
  constexpr int kCells = kWidth * kHeight;
  constexpr double kBlocked = std::numeric_limits<double>::infinity();

  // A U-shaped wall opens towards the start, and the goal lies behind it.
  std::vector<double> cost(kCells, 0.05);
  for (int y = 15; y <= 50; ++y) cost[y * kWidth + 75] = kBlocked;
  for (int x = 40; x <= 75; ++x) cost[15 * kWidth + x] = cost[50 * kWidth + x] = kBlocked;
  const int start = 35 * kWidth + 65;

  const FirstExitProblem problem = make_grid_problem(kWidth, kHeight, cost, {{.x = 105, .y = 35}});
  const auto [value, convergence] = solve_first_exit(problem);
  std::println("value at the start: {:.3f} (residual {:.1e})", value[start], convergence.residual);
  if (!convergence.converged) return 1;

  Picture picture(4 * kWidth, 4 * kHeight);
  const auto paint = [&](int cell, Colour colour) {
    picture.square(cell % kWidth * 4, cell / kWidth * 4, 4, colour);
  };
  for (int cell = 0; cell < kCells; ++cell) {
    paint(cell, cost[cell] == kBlocked ? kBlack : heat(1.0 - value[cell] / (1.2 * value[start])));
  }

  const TransitionMatrix control = optimal_transitions(problem.passive, value);
  for (int cell = start; cell != problem.terminals.front();) {
    paint(cell, kWhite);
    cell = std::max({cell - 1, cell + 1, cell - kWidth, cell + kWidth},
                    [&](int a, int b) { return control(cell, a) < control(cell, b); });
  }
  return picture.save("lmdp.png") ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
