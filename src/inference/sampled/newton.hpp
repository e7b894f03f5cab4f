// Newton's method on a chain of stages, by differential dynamic programming. Its time is linear in the number
// of stages, and the stages' pivots multiply to the determinant of the whole Hessian.
#pragma once

#include "mppi/inference/sampled/stages.hpp"
#include "mppi/inference/table.hpp"

namespace mppi::inference::sampled {

/// The function to minimise: the sum over the stages of `cost_scale * cost + u' precision u / 2`.
struct Energy {
  Stages& stages;
  std::vector<double> first_state;
  double cost_scale = 1;
  Table precision;  // may be empty if there is only one stage
};

enum class Ending { kMinimum, kSaddle, kInfeasible, kUnfinished };

struct Descent {
  Ending ending = Ending::kUnfinished;
  int iterations = 0;
  double distance = 0;  // to the minimum, in the Hessian's metric
  double energy = 0;
  double log_determinant = 0;
  std::vector<double> inputs;  // each stage's state and control, and then the last state
  std::vector<double> gains;   // each stage's feedback from its state to its control
  std::vector<double> pivots;  // each stage's Hessian in its control, given the best later controls
};

/// `controls` is indexed [stage][channel].
Descent descend(const Energy& energy, const Table& controls, int max_iterations, double tolerance);

/// How far `other` lies from `minimum`, in the metric of the Hessian there.
double distance_between(const StageShape& shape, const Descent& minimum, const Descent& other);

}  // namespace mppi::inference::sampled
