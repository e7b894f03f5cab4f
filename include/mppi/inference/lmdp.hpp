// Linearly solvable MDPs. In state i the controller picks any distribution u over the next state and pays
// cost[i] + KL(u || passive row i). Results are values v, never desirabilities exp(-v), which underflow.
// A cost of +infinity forbids a state, and a value of +infinity means that no allowed path exists.
// Every function throws std::invalid_argument for bad input.
#pragma once

#include <vector>

#include "mppi/inference/bellman.hpp"
#include "mppi/inference/transition_matrix.hpp"

namespace mppi::inference {

/// Runs until it first enters a terminal state.
struct FirstExitProblem {
  TransitionMatrix passive;
  /// One a state: the cost of a step (not negative), or in a terminal state the cost of ending there.
  std::vector<double> cost;
  /// Their rows of `passive` are ignored.
  std::vector<int> terminals;
};

struct LmdpSolution {
  std::vector<double> value;
  Convergence convergence;
};

/// Does not report convergence if the exit is over 1e12 expected steps away: rounding then spoils the values.
LmdpSolution solve_first_exit(const FirstExitProblem& problem, const BellmanOptions& options = {});

/// Makes `horizon` transitions, paying a running cost at steps 0 to horizon - 1 and then the final cost.
struct FiniteHorizonProblem {
  TransitionMatrix passive;
  int horizon = 0;
  /// One row for all steps, or one a step.
  Table running_cost;
  std::vector<double> final_cost;
};

/// The exact values at steps 0 to horizon, by one backward pass.
Table solve_finite_horizon(const FiniteHorizonProblem& problem);

struct AverageCostSolution {
  /// Minus the logarithm of the principal eigenvalue of diag(exp(-cost)) * passive.
  double cost_per_step = 0.0;
  /// Minus the logarithm of its eigenvector, shifted so that the least is 0.
  std::vector<double> value;
  Convergence convergence;
};

/// Runs for ever. Costs must be finite and every state must reach every other; the chain may be periodic.
AverageCostSolution solve_average_cost(const TransitionMatrix& passive, const std::vector<double>& cost,
                                       const BellmanOptions& options = {});

/// One backup: B(v)[i] = cost[i] - log(sum over j of passive(i, j) * exp(-next_value[j])).
std::vector<double> bellman_backup(const TransitionMatrix& passive, const std::vector<double>& cost,
                                   const std::vector<double>& next_value);

/// The optimal control, proportional to passive(i, j) * exp(-next_value[j]). A state whose successors all
/// have infinite value keeps its passive row.
TransitionMatrix optimal_transitions(const TransitionMatrix& passive, const std::vector<double>& next_value);

/// Combines solved tasks that differ only in their terminal costs, with no further solve. Returns the value
/// of the task whose exp(-terminal cost) is the sum of theirs with these weights (not negative).
std::vector<double> compose_tasks(const Table& values, const std::vector<double>& weights);

}  // namespace mppi::inference
