#include "mppi/inference/kl_control.hpp"

#include "checks.hpp"
#include "sparse.hpp"

namespace mppi::inference {

using namespace discrete;

KlControlSolution solve_kl_control(const FiniteHorizonProblem& problem, int start) {
  check_square(problem.passive);
  const int states = problem.passive.states();
  check_index("start", start, states);
  check_table_size(2 * (std::int64_t{problem.horizon} + 1), states);
  KlControlSolution solution{0.0, solve_finite_horizon(problem), {}};
  solution.cost = solution.value[0][start];
  if (solution.cost == kInfinity) return solution;

  const SparseRows& passive = problem.passive.entries();
  Table& marginals = solution.marginals;
  marginals.assign(problem.horizon + 1, std::vector<double>(states));
  marginals[0][start] = 1.0;
  std::vector<double> control;
  for (int t = 0; t < problem.horizon; ++t) {
    for (int from = 0; from < states; ++from) {
      const double here = marginals[t][from];
      if (here == 0.0) continue;
      tilt_row(passive, from, solution.value[t + 1], control);
      int k = passive.start[from];
      for (const double probability : control) marginals[t + 1][passive.column[k++]] += here * probability;
    }
  }
  return solution;
}

std::vector<JointCost> collision_costs(int states, double cost) {
  check_count("states", states, kMaxStates);
  std::vector<JointCost> costs(states);
  for (int state = 0; state < states; ++state) costs[state] = {state, state, cost};
  return costs;
}

}  // namespace mppi::inference
