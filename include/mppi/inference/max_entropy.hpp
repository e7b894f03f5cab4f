// Maximum-entropy control: maximises reward + temperature * entropy of the policy. These are rewards, so
// larger values are better. Both solvers throw std::invalid_argument for bad input.
#pragma once

#include <vector>

#include "mppi/inference/bellman.hpp"
#include "mppi/inference/transition_matrix.hpp"

namespace mppi::inference {

/// Whatever depends on state and action is indexed state * actions + action.
struct MaxEntProblem {
  /// One row a state and action, so the number of actions is rows() / states().
  TransitionMatrix dynamics;
  /// -infinity forbids an action. Every state needs one that is allowed.
  std::vector<double> reward;
  /// In units of reward. Higher makes the policy more random; towards 0 it becomes greedy.
  double temperature = 1.0;
};

enum class MaxEntBackup {
  kSoftBellman,     ///< Holds the dynamics fixed. This is the one to control with.
  kExactInference,  ///< Conditions on success, which tilts the dynamics too: it plans on being lucky.
};

struct MaxEntHorizonOptions {
  int decisions = 1;
  MaxEntBackup backup = MaxEntBackup::kSoftBellman;
  /// One a state, received after the last decision; -infinity forbids ending there. Empty: all 0.
  std::vector<double> final_value{};
};

struct SoftPolicy {
  std::vector<double> value;
  std::vector<double> action_value;
  /// Of each action in each state. All 0 in a state whose value is -infinity.
  std::vector<double> probability;
};

/// One policy a decision, first to last. Exact, by one backward pass.
std::vector<SoftPolicy> solve_max_ent_horizon(const MaxEntProblem& problem,
                                              const MaxEntHorizonOptions& options);

struct DiscountedSolution {
  SoftPolicy policy;
  /// No value is further than this from the true one, rounding aside.
  double error_bound = 0.0;
  Convergence convergence;
};

/// The fixed point of the soft Bellman backup, for a discount from 0 to 1 - 1e-8.
DiscountedSolution solve_max_ent_discounted(const MaxEntProblem& problem, double discount,
                                            const BellmanOptions& options = {});

}  // namespace mppi::inference
