#pragma once

#include "mppi/costs/breakdown.hpp"
#include "trace/interpreter.hpp"
#include "trace/program.hpp"

namespace mppi::trace {

/// Evaluates the named terms of a traced cost along trajectories.
class TermEvaluator {
 public:
  TermEvaluator(const Program& program, const Values& cost_values);

  /// `states` is indexed [step][component], from the first state on, and `controls` [channel][step].
  Breakdown compute_breakdown(const float* states, const float* controls);

 private:
  const Program& program_;
  const Values& values_;
  std::vector<const float*> buffers_;
  Interpreter<float> interpreter_;
};

}  // namespace mppi::trace
