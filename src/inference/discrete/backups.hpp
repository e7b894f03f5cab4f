// The Bellman backups of a linearly solvable MDP, for input that has been checked.
#pragma once

#include <vector>

#include "mppi/inference/lmdp.hpp"

namespace mppi::inference::discrete {

std::vector<double> backup(const SparseRows& passive, const std::vector<double>& cost,
                           const std::vector<double>& next_value);

std::vector<double> first_exit_backup(const FirstExitProblem& problem, const std::vector<double>& value);

/// The state costs of steps 0 to horizon.
Table step_costs(const FiniteHorizonProblem& problem);

/// The finite-horizon recursion: turns the costs of each step into its values. Where `cost_after` is given,
/// it receives the values less each step's own cost, which subtraction cannot recover from an infinity.
Table backward_pass(const SparseRows& passive, Table cost, Table* cost_after = nullptr);

}  // namespace mppi::inference::discrete
