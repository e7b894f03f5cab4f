// The messages through a pair cost. Messages are costs: minus the logarithm of the usual ones.
#pragma once

#include <vector>

#include "mppi/inference/kl_control.hpp"

namespace mppi::inference::discrete {

/// One direction of an interaction. Its work grows with the listed costs, not with all pairs of states.
class PairFactor {
 public:
  /// From the second agent to the first. Checks the costs.
  PairFactor(const std::vector<JointCost>& costs, int first_states, int second_states);
  PairFactor reversed() const;

  /// message[i] = -log(sum over j of exp(-cavity[j] - cost(i, j))), up to a constant: the cavity is taken as
  /// normalised. It must have a finite entry.
  std::vector<double> message(std::vector<double> cavity) const;

 private:
  PairFactor(SparseRows cost, int sender_states);
  double sum_in_logarithms(int row, const std::vector<double>& cavity) const;

  SparseRows cost_;             // one row for each state of the receiver, with columns in order
  std::vector<double> change_;  // exp(-cost) - 1 for each of its entries
  int sender_states_;
};

}  // namespace mppi::inference::discrete
