// Two agents cross a small room to swap places: first each alone, then with a cost for meeting.
#include <iostream>
#include <numeric>
#include <print>

#include "mppi/inference/kl_control.hpp"
#include "mppi/inference/lmdp_grid.hpp"

int main() try {
  using namespace mppi::inference;
  constexpr int kCells = 5 * 3;
  constexpr int kHorizon = 6;
  constexpr int kLeft = 5;
  constexpr int kRight = 9;
  const std::vector<double> no_cost(kCells);
  const TransitionMatrix walk = make_grid_problem(5, 3, no_cost, {{0, 0}}).passive;
  const auto heading_for = [&](int goal) {
    FiniteHorizonProblem problem{walk, kHorizon, {no_cost}, std::vector<double>(kCells, 20.0)};
    problem.final_cost[goal] = 0.0;
    return problem;
  };

  const KlControlSolution first = solve_kl_control(heading_for(kRight), kLeft);
  const KlControlSolution second = solve_kl_control(heading_for(kLeft), kRight);

  std::vector<int> steps(kHorizon);
  std::ranges::iota(steps, 1);
  const MultiAgentSolution both =
      solve_multi_agent({{heading_for(kRight), kLeft}, {heading_for(kLeft), kRight}},
                        {{0, 1, steps, collision_costs(kCells, 5.0)}});

  std::println("cost alone {:.3f}, together about {:.3f}", first.cost + second.cost, both.cost);
  std::println("where the first agent is halfway, alone (and together):");
  for (int cell = 0; cell < kCells; ++cell) {
    std::print("{:.2f} ({:.2f}){}", first.marginals[kHorizon / 2][cell],
               both.marginals[0][kHorizon / 2][cell], cell % 5 == 4 ? "\n" : "  ");
  }
  return both.convergence.converged ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
