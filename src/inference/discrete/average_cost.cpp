// The average-cost solver: the principal eigenpair of diag(exp(-cost)) * passive, kept in logarithms.
#include <algorithm>

#include "backups.hpp"
#include "checks.hpp"
#include "linear_solver.hpp"
#include "mppi/inference/lmdp.hpp"
#include "sparse.hpp"

namespace mppi::inference {

using namespace discrete;

namespace {

constexpr double kRounding = 4 * std::numeric_limits<double>::epsilon();

std::size_t index_of_least(const std::vector<double>& value) {
  return std::ranges::min_element(value) - value.begin();
}

/// A state that cannot be reached from state 0, or -1.
int find_unreached(const SparseRows& graph) {
  std::vector<bool> reached(graph.rows());
  reached[0] = true;
  for (std::vector<int> open{0}; !open.empty();) {
    const int from = open.back();
    open.pop_back();
    for (int k = graph.start[from]; k < graph.start[from + 1]; ++k) {
      if (!reached[graph.column[k]]) open.push_back(graph.column[k]);
      reached[graph.column[k]] = true;
    }
  }
  const auto unreached = std::ranges::find(reached, false);
  return unreached == reached.end() ? -1 : static_cast<int>(unreached - reached.begin());
}

void check_irreducible(const SparseRows& passive) {
  const int unreached = find_unreached(passive);
  require(unreached < 0, "passive must be irreducible, but state 0 cannot reach state ", unreached);
  const int stranded = find_unreached(transpose(passive, passive.rows()));
  require(stranded < 0, "passive must be irreducible, but state ", stranded, " cannot reach state 0");
}

/// Power iteration that goes only part of the way to each backup, so that a periodic chain settles too.
void relax(const SparseRows& passive, const std::vector<double>& cost, double tolerance,
           AverageCostSolution& solution) {
  constexpr int kSweeps = 30;
  constexpr double kStep = 0.75;
  std::vector<double>& value = solution.value;
  Convergence& report = solution.convergence;
  for (int sweep = 0;; ++sweep) {
    subtract_least(value);
    const std::vector<double> updated = backup(passive, cost, value);
    solution.cost_per_step = updated[index_of_least(value)];
    const double unit = std::max(1.0, std::abs(solution.cost_per_step));
    report.residual = 0.0;
    for (std::size_t i = 0; i < value.size(); ++i) {
      const double error = updated[i] - solution.cost_per_step - value[i];
      report.residual = std::max(report.residual, std::abs(error) / std::max(unit, value[i]));
    }
    report.converged = report.residual <= tolerance;
    if (report.converged || sweep == kSweeps) return;
    for (std::size_t i = 0; i < value.size(); ++i) value[i] += kStep * (updated[i] - value[i]);
  }
}

/// The optimal transitions for an estimate v, and its gains B(v) - v, which bracket the cost per step.
struct Policy {
  SparseRows transitions;
  std::vector<double> gain;

  Policy(const SparseRows& passive, const std::vector<double>& cost, const std::vector<double>& value)
      : transitions(tilt_rows(passive, value)), gain(backup(passive, cost, value)) {
    for (std::size_t i = 0; i < gain.size(); ++i) gain[i] -= value[i];
  }
};

/// Noda's inverse iteration. Shifting by the least gain leaves an M-matrix, whose inverse keeps the vector
/// positive, and the shift improves as the vector does. One call moves a value by about 640 at most.
void iterate_inverse(Policy policy, LinearSolver& linear, std::vector<double>& value) {
  constexpr double kShiftMargin = 1e-13;  // keeps the matrix from being exactly singular
  constexpr double kSmallestShare = 1e-280;
  constexpr int kSolvesPerFactorisation = 24;
  SparseRows& scaled = policy.transitions;
  const std::vector<double>& gain = policy.gain;
  const int states = scaled.rows();
  double shift = kInfinity;
  for (int i = 0; i < states; ++i) shift = std::min(shift, gain[i] + kRounding * value[i]);
  for (int i = 0; i < states; ++i) {
    const double scale = std::exp(std::min(shift - gain[i], 0.0) - kShiftMargin);
    for (int k = scaled.start[i]; k < scaled.start[i + 1]; ++k) scaled.weight[k] *= scale;
  }
  if (!linear.factorise(scaled)) return;

  std::vector<double> share(states, 1.0);
  for (int solves = 0; solves < kSolvesPerFactorisation; ++solves) {
    const std::vector<double> next = linear.substitute(share);
    const double largest = *std::ranges::max_element(next);
    const auto in_range = [&](double y) { return y > 0.0 && y / largest > kSmallestShare; };
    if (!std::ranges::all_of(next, in_range)) break;
    for (int i = 0; i < states; ++i) share[i] = next[i] / largest;
  }
  for (int i = 0; i < states; ++i) value[i] -= std::log(share[i]);
}

/// Policy iteration, which can move a value any distance. A slight discount makes its matrix invertible.
void take_newton_step(Policy policy, LinearSolver& linear, std::vector<double>& value) {
  constexpr double kLeak = 1e-8;
  for (double& probability : policy.transitions.weight) probability *= 1.0 - kLeak;
  if (!linear.factorise(policy.transitions)) return;
  // The first solve finds the policy's cost per step. Without it, the second one loses no digits.
  const std::vector<double> total = linear.substitute(policy.gain);
  const double cost_per_step = kLeak * total[index_of_least(value)];
  for (std::size_t i = 0; i < value.size(); ++i) {
    policy.gain[i] -= cost_per_step;
    // What is left of a huge value's gain is noise, which the solve would magnify.
    if (std::abs(policy.gain[i]) < kRounding * value[i]) policy.gain[i] = 0.0;
  }
  const std::vector<double> step = linear.substitute(policy.gain);
  if (std::ranges::all_of(step, [](double x) { return std::isfinite(x); })) add_to(value, step);
}

}  // namespace

AverageCostSolution solve_average_cost(const TransitionMatrix& passive, const std::vector<double>& cost,
                                       const BellmanOptions& options) {
  check_square(passive);
  check_numbers("cost", cost, passive.states(), Infinity::kNone);
  check(options);
  check_irreducible(passive.entries());

  // A method that cuts the residual by this factor in a round needs no help from a dearer one.
  constexpr double kGoodProgress = 0.3;
  constexpr int kInverseRoundsBeforeNewton = 8;
  const SparseRows& rows = passive.entries();
  AverageCostSolution solution{0.0, std::vector<double>(cost.size()), {}};
  Convergence& report = solution.convergence;
  LinearSolver linear(options.max_factor_entries);
  int slow_rounds = 0;
  for (double before = kInfinity; !report.converged && report.iterations < options.max_iterations;
       ++report.iterations) {
    if (slow_rounds > kInverseRoundsBeforeNewton) {
      take_newton_step({rows, cost, solution.value}, linear, solution.value);
      subtract_least(solution.value);
    }
    if (slow_rounds > 0) iterate_inverse({rows, cost, solution.value}, linear, solution.value);
    relax(rows, cost, options.tolerance, solution);
    if (report.residual > kGoodProgress * before) ++slow_rounds;
    before = report.residual;
  }
  return solution;
}

}  // namespace mppi::inference
