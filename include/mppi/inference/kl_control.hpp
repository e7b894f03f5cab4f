// KL control as inference: the distribution over paths from a known start that minimises
// KL(paths || passive paths) + expected cost. Both solvers throw std::invalid_argument for bad input.
#pragma once

#include <vector>

#include "mppi/inference/lmdp.hpp"

namespace mppi::inference {

struct KlControlSolution {
  /// The optimal cost, -log Z. It is +infinity if every path is forbidden, and `marginals` is then empty.
  double cost = 0.0;
  /// Minus the backward log messages. The control at step t is optimal_transitions(passive, value[t + 1]).
  Table value;
  /// The distribution of the state at steps 0 to horizon under that control.
  Table marginals;
};

/// Exact, for one agent or for a joint state that is small enough to list.
KlControlSolution solve_kl_control(const FiniteHorizonProblem& problem, int start);

struct Agent {
  FiniteHorizonProblem problem;
  int start = 0;
};

/// The cost of two agents' being in these states at once. It may be negative, or +infinity to forbid that.
struct JointCost {
  int first_state = 0;
  int second_state = 0;
  double cost = 0.0;
};

/// Costs that two agents pay together at each of `steps`. Pairs of states that are not listed are free.
struct Interaction {
  int first_agent = 0;
  int second_agent = 0;
  std::vector<int> steps;
  std::vector<JointCost> costs;
};

/// `cost` for being in the same one of `states` states.
std::vector<JointCost> collision_costs(int states, double cost);

struct BeliefPropagationOptions {
  /// The share of the old message that an update keeps, from 0 to below 1. Raise it if messages oscillate.
  double damping = 0.5;
  /// The residual of the log messages to stop at.
  double tolerance = 1e-9;
  /// The most passes over all agents.
  int max_iterations = 1000;
};

struct MultiAgentSolution {
  /// The Bethe estimate of -log Z: exact if the graph has no loop, and no bound otherwise. It is +infinity if
  /// the messages prove that every joint path is forbidden, and `marginals` is then empty.
  double cost = 0.0;
  /// Indexed [agent][step][state]. Agents that each draw from their own marginal lose their coordination.
  std::vector<Table> marginals;
  Convergence convergence;
};

/// Loopy belief propagation, for agents that move independently and share costs in pairs.
MultiAgentSolution solve_multi_agent(const std::vector<Agent>& agents,
                                     const std::vector<Interaction>& interactions,
                                     const BeliefPropagationOptions& options = {});

}  // namespace mppi::inference
