// Problems that the tests and the benchmarks of the discrete solvers share.
#pragma once

#include <algorithm>
#include <limits>
#include <random>
#include <vector>

#include "mppi/inference/lmdp_grid.hpp"

namespace mppi::inference::problems {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// A fair walk on the states 0 to `last` that ends in state 0, and stays put instead of passing `last`.
inline FirstExitProblem chain(int last, double step_cost) {
  std::vector<Transition> moves;
  for (int i = 0; i <= last; ++i) {
    moves.push_back({i, std::max(i - 1, 0), 0.5});
    moves.push_back({i, std::min(i + 1, last), 0.5});
  }
  FirstExitProblem problem{{last + 1, moves}, std::vector<double>(last + 1, step_cost), {0}};
  problem.cost[0] = 0.0;
  return problem;
}

/// An empty square with the goal in a corner.
inline FirstExitProblem open_grid(int side, double step_cost) {
  const int cells = side * side;
  return make_grid_problem(side, side, std::vector<double>(cells, step_cost), {{0, 0}});
}

/// Each row leads to the next state of a ring, so that all are connected, and to three random ones.
inline TransitionMatrix random_graph(int states, int actions = 1) {
  std::mt19937 random(1);
  std::vector<Transition> moves;
  for (int row = 0; row < states * actions; ++row) {
    moves.push_back({row, (row / actions + 1) % states, 0.25});
    for (int k = 0; k < 3; ++k) moves.push_back({row, static_cast<int>(random() % states), 0.25});
  }
  return {states * actions, states, moves};
}

/// Uniform from 0 to `most`.
inline std::vector<double> random_numbers(int count, double most) {
  std::mt19937 random(2);
  std::vector<double> numbers(count);
  for (double& number : numbers) number = most * static_cast<double>(random()) * 0x1p-32;
  return numbers;
}

}  // namespace mppi::inference::problems
