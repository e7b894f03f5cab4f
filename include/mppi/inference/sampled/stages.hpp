#pragma once

namespace mppi::inference::sampled {

/// A stage maps a state and then a control to the next state and then a cost.
struct StageShape {
  int count = 1;
  int states = 0;
  int controls = 0;

  int inputs() const { return states + controls; }
  int outputs() const { return states + 1; }
};

/// A smooth sum of costs along a chain of stages. A density is a single stage with no state.
class Stages {
 public:
  explicit Stages(const StageShape& shape) : shape_(shape) {}
  virtual ~Stages() = default;

  const StageShape& shape() const { return shape_; }

  virtual void evaluate(int stage, const double* inputs, double* outputs) = 0;

  /// Writes the Jacobian, column by column, and the Hessian of the outputs' sum weighted by `multipliers`.
  virtual void expand(int stage, const double* inputs, const double* multipliers, double* jacobian,
                      double* hessian) = 0;

 private:
  StageShape shape_;
};

}  // namespace mppi::inference::sampled
