#include "inference/sampled/newton.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>

#include "inference/sampled/checks.hpp"

namespace mppi::inference::sampled {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// One of the matrices that lie end to end in `numbers`.
template <class Numbers>
auto matrix_at(Numbers& numbers, Index stage, Index rows, Index columns) {
  return MatrixXd::Map(numbers.data() + stage * rows * columns, rows, columns);
}

class Newton {
 public:
  Newton(const Energy& energy, const Table& controls)
      : energy_(energy),
        stages_(energy.stages.shape().count),
        n_(energy.stages.shape().states),
        m_(energy.stages.shape().controls),
        precision_(energy.precision.size(), energy.precision.size()),
        steps_(MatrixXd::Zero(m_, stages_)) {
    for (Index i = 0; i < precision_.cols(); ++i) {
      precision_.col(i) = VectorXd::Map(energy.precision[i].data(), m_);
    }
    found_.inputs.resize(stages_ * (n_ + m_) + n_);
    found_.gains.resize(stages_ * m_ * n_);
    found_.pivots.resize(stages_ * m_ * m_);
    std::ranges::copy(energy.first_state, found_.inputs.begin());
    for (Index t = 0; t < stages_; ++t) {
      std::copy(controls[t].begin(), controls[t].end(), &found_.inputs[t * (n_ + m_) + n_]);
    }
    trial_ = found_.inputs;
  }

  Descent run(int max_iterations, double tolerance) {
    found_.energy = try_step(0);
    found_.inputs.swap(trial_);
    if (found_.energy == kInfinite) return end(Ending::kInfeasible);
    for (double before = kInfinite; plan_step(); ++found_.iterations) {
      // This close, only rounding keeps a step from bringing the minimum nearer.
      const bool at_rounding = found_.distance < 1e-5 && found_.distance >= before;
      if (found_.distance <= tolerance || at_rounding)
        return end(convex_ ? Ending::kMinimum : Ending::kSaddle);
      if (found_.iterations == max_iterations || !search_line()) break;
      before = found_.distance;
    }
    return end(Ending::kUnfinished);
  }

 private:
  Descent end(Ending ending) {
    found_.ending = ending;
    return std::move(found_);
  }

  /// Rolls out into `trial_`, and gives the energy. The feedback keeps unstable dynamics near the last path.
  double try_step(double length) {
    VectorXd outputs(n_ + 1);
    VectorXd deviation(n_);
    double total = 0;
    for (Index t = 0; t < stages_; ++t) {
      auto inputs = matrix_at(trial_, t, n_ + m_, 1).col(0);
      const auto old_inputs = matrix_at(found_.inputs, t, n_ + m_, 1).col(0);
      auto u = inputs.tail(m_);
      deviation = inputs.head(n_) - old_inputs.head(n_);
      u = old_inputs.tail(m_) + length * steps_.col(t) + gain(t).lazyProduct(deviation);
      energy_.stages.evaluate(static_cast<int>(t), inputs.data(), outputs.data());
      if (!outputs.allFinite()) return kInfinite;
      std::copy_n(outputs.data(), n_, inputs.data() + inputs.size());
      total += energy_.cost_scale * outputs[n_];
      if (precision_.size() > 0) total += 0.5 * u.dot(precision_.lazyProduct(u));
    }
    return total;
  }

  bool search_line() {
    // Close to a minimum the decrease is smaller than the rounding of the energy.
    const double rounding = 1e-13 * (1 + std::abs(found_.energy));
    for (int halvings = 0; halvings < 60; ++halvings) {
      const double length = std::ldexp(1.0, -halvings);
      const double energy = try_step(length);
      if (energy <= found_.energy - 1e-4 * length * found_.distance * found_.distance + rounding) {
        found_.energy = energy;
        found_.inputs.swap(trial_);
        return true;
      }
    }
    return false;
  }

  enum class Pass { kPlanned, kNotConvex, kNotFinite };

  /// Where the energy is not convex, this adds a pull towards the present controls and states. Pulling on the
  /// controls alone would take away the feedback that unstable dynamics need. Gives false if a derivative is
  /// not finite.
  bool plan_step() {
    Pass pass = pass_backwards(0);
    if (pass != Pass::kNotConvex) return pass == Pass::kPlanned;
    damping_ = std::max(damping_ / 9, 1e-4);
    while (pass == Pass::kNotConvex) pass = pass_backwards(damping_ *= 3);
    return pass == Pass::kPlanned;
  }

  Pass pass_backwards(double damping) {
    VectorXd multipliers = VectorXd::Zero(n_ + 1);  // the gradient of the energy to go, and the cost's scale
    multipliers[n_] = energy_.cost_scale;
    MatrixXd curvature = MatrixXd::Zero(n_, n_);
    MatrixXd jacobian(n_ + 1, n_ + m_);
    MatrixXd hessian(n_ + m_, n_ + m_);
    MatrixXd carried(n_, n_ + m_);
    MatrixXd solution(m_, n_ + 1);
    VectorXd gradient(n_ + m_);
    double decrement = 0;
    convex_ = damping == 0;
    found_.log_determinant = 0;
    for (Index t = stages_ - 1; t >= 0; --t) {
      const auto inputs = matrix_at(found_.inputs, t, n_ + m_, 1).col(0);
      energy_.stages.expand(static_cast<int>(t), inputs.data(), multipliers.data(), jacobian.data(),
                            hessian.data());
      gradient = jacobian.transpose().lazyProduct(multipliers);
      curvature.diagonal().array() += damping * energy_.cost_scale;
      carried = curvature.lazyProduct(jacobian.topRows(n_));
      hessian += jacobian.topRows(n_).transpose().lazyProduct(carried);
      if (precision_.size() > 0) {
        gradient.tail(m_) += precision_.lazyProduct(inputs.tail(m_));
        hessian.bottomRightCorner(m_, m_) += (1 + damping) * precision_;
      }
      if (!gradient.allFinite() || !hessian.allFinite()) return Pass::kNotFinite;

      matrix_at(found_.pivots, t, m_, m_) = hessian.bottomRightCorner(m_, m_);
      if (factors_.compute(matrix_at(found_.pivots, t, m_, m_)).info() != Eigen::Success) {
        if (t > 0) return Pass::kNotConvex;
        shift_first_pivot(gradient);
      }
      found_.log_determinant += 2 * factors_.matrixLLT().diagonal().array().log().sum();
      solution.leftCols(n_) = -hessian.bottomLeftCorner(m_, n_);
      solution.col(n_) = -gradient.tail(m_);
      factors_.solveInPlace(solution);
      gain(t) = solution.leftCols(n_);
      steps_.col(t) = solution.col(n_);
      decrement -= gradient.tail(m_).dot(steps_.col(t));
      multipliers.head(n_) = gradient.head(n_) + gain(t).transpose().lazyProduct(gradient.tail(m_));
      hessian.topLeftCorner(n_, n_) += hessian.topRightCorner(n_, m_).lazyProduct(gain(t));
      // Rounding that is not symmetric would grow from stage to stage.
      curvature = 0.5 * (hessian.topLeftCorner(n_, n_) + hessian.topLeftCorner(n_, n_).transpose());
    }
    found_.distance = std::sqrt(std::abs(decrement));
    return Pass::kPlanned;
  }

  /// No stage depends on the first one's pivot, so that alone can be shifted with no new pass. Each control
  /// is shifted in proportion to its own curvature, which makes the step independent of its unit.
  void shift_first_pivot(const VectorXd& gradient) {
    convex_ = false;
    const auto pivot = matrix_at(found_.pivots, 0, m_, m_);
    VectorXd scales = pivot.diagonal().cwiseAbs();
    for (Index i = 0; i < m_; ++i) {
      if (scales[i] == 0) scales[i] = std::max(std::abs(gradient[n_ + i]), 1.0);
    }
    const auto factorises = [&](double shift) {
      return factors_.compute(pivot + MatrixXd((shift * scales).asDiagonal())).info() == Eigen::Success;
    };
    double shift = 1e-3;
    while (std::isfinite(shift) && !factorises(shift)) shift *= 2;
    factorises(2 * shift);  // well clear of singular
  }

  Eigen::Map<MatrixXd> gain(Index stage) { return matrix_at(found_.gains, stage, m_, n_); }

  const Energy& energy_;
  Index stages_;
  Index n_;  // states
  Index m_;  // controls
  MatrixXd precision_;
  MatrixXd steps_;
  Eigen::LLT<MatrixXd> factors_;
  bool convex_ = false;
  double damping_ = 1;
  Descent found_;
  std::vector<double> trial_;
};

}  // namespace

Descent descend(const Energy& energy, const Table& controls, int max_iterations, double tolerance) {
  return Newton(energy, controls).run(max_iterations, tolerance);
}

double distance_between(const StageShape& shape, const Descent& minimum, const Descent& other) {
  const Index n = shape.states;
  const Index m = shape.controls;
  VectorXd apart;
  VectorXd departure;  // from what the feedback would do
  double sum = 0;
  for (Index t = 0; t < shape.count; ++t) {
    apart = matrix_at(other.inputs, t, n + m, 1) - matrix_at(minimum.inputs, t, n + m, 1);
    departure = apart.tail(m) - matrix_at(minimum.gains, t, m, n).lazyProduct(apart.head(n));
    sum += departure.dot(matrix_at(minimum.pivots, t, m, m).lazyProduct(departure));
  }
  return std::sqrt(sum);
}

}  // namespace mppi::inference::sampled
