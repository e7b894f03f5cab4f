// The first-exit solver. z = exp(-v) underflows on a large map, so the linear equation is solved for
// y = exp(estimate - v), and the estimate is improved in rounds, starting from the best single path.
#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

#include "backups.hpp"
#include "checks.hpp"
#include "linear_solver.hpp"
#include "mppi/inference/lmdp.hpp"
#include "sparse.hpp"

namespace mppi::inference {

using namespace discrete;

namespace {

/// The largest y or matrix entry that a sweep works with, so that their product is finite.
constexpr double kCeiling = 1e148;

struct BestPaths {
  std::vector<double> cost;   ///< An upper bound on the value.
  std::vector<int> unsolved;  ///< The states whose value is still to be found, cheapest first.
  int most_steps = 0;
};

/// Dijkstra's algorithm from the terminals, where a step costs cost[i] - log passive(i, j).
BestPaths find_best_paths(const FirstExitProblem& problem, const std::vector<bool>& terminal) {
  // From here on, all other paths together change the value by little more than rounding does.
  constexpr double kBestPathSuffices = 1e15;
  const int states = problem.passive.states();
  const SparseRows into = transpose(problem.passive.entries(), states);
  BestPaths paths{std::vector<double>(states, kInfinity), {}};
  std::vector<int> steps(states);
  using Entry = std::pair<double, int>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> open;
  const auto offer = [&](int state, double cost, int length) {
    if (cost >= paths.cost[state]) return;
    paths.cost[state] = cost;
    steps[state] = length;
    open.emplace(cost, state);
  };
  for (const int state : problem.terminals) offer(state, problem.cost[state], 0);
  while (!open.empty()) {
    const auto [cost, to] = open.top();
    open.pop();
    if (cost > paths.cost[to]) continue;
    if (!terminal[to] && std::abs(cost) < kBestPathSuffices) paths.unsolved.push_back(to);
    paths.most_steps = std::max(paths.most_steps, steps[to]);
    for (int k = into.start[to]; k < into.start[to + 1]; ++k) {
      const int from = into.column[k];
      if (paths.cost[from] <= cost || terminal[from]) continue;
      offer(from, cost + problem.cost[from] - std::log(into.weight[k]), steps[to] + 1);
    }
  }
  return paths;
}

/// x = matrix * x + offset over the unsolved states, in their order.
struct LinearSystem {
  SparseRows matrix;
  std::vector<double> offset;
};

class FirstExitSolver {
 public:
  FirstExitSolver(const FirstExitProblem& problem, const BellmanOptions& options, BestPaths paths)
      : problem_(problem),
        options_(options),
        value_(std::move(paths.cost)),
        unsolved_(std::move(paths.unsolved)),
        position_(value_.size(), -1),
        linear_(options.max_factor_entries) {
    for (int k = 0; k < size(); ++k) position_[unsolved_[k]] = k;
    // Sweeps are given about the time that a sparse solve would take. That is short both for a shallow graph,
    // where a Krylov method is quick, and for a narrow one, which factorises with little fill.
    const int depth = std::max(paths.most_steps, 1);
    sweep_budget_ = 40 + std::min(2 * depth, 6 * (size() / depth));
    if (depth > 100 || size() < 500) linear_.expect_slow_mixing();
  }

  LmdpSolution solve() && {
    // A small residual can hide a large error where exits are rare, but a small Newton step cannot.
    const double settled_step = std::sqrt(options_.tolerance);
    constexpr int kSweepsToRescale = 30;
    Convergence report;
    int sweeps_left = sweep_budget_;
    do {
      newton_step_ = 0.0;
      if (sweeps_left > 0) {
        sweeps_left -= kSweepsToRescale + sweep(sweeps_left);
      } else if (!solve_scaled() && !take_newton_step()) {
        sweep(sweep_budget_);
      }
      report.residual = max_relative_change(value_, first_exit_backup(problem_, value_));
      report.converged = report.residual <= options_.tolerance;
    } while (++report.iterations < options_.max_iterations &&
             !(report.converged && newton_step_ <= settled_step) && size() > 0);
    report.converged = report.converged && well_conditioned_;
    return {std::move(value_), report};
  }

 private:
  int size() const { return static_cast<int>(unsolved_.size()); }

  /// The rows of the unsolved states. weigh(state, weights) writes a weight for each successor, and those of
  /// successors that are already solved go into the offset.
  template <class Weigh>
  LinearSystem gather(const Weigh& weigh) const {
    const SparseRows& passive = problem_.passive.entries();
    LinearSystem system;
    system.matrix.column.reserve(passive.column.size());
    system.matrix.weight.reserve(passive.column.size());
    std::vector<double> weights;
    for (const int state : unsolved_) {
      weigh(state, weights);
      system.offset.push_back(0.0);
      int k = passive.start[state];
      for (const double weight : weights) {
        const int to = position_[passive.column[k++]];
        if (to < 0) {
          system.offset.back() += weight;
        } else {
          system.matrix.add(to, weight);
        }
      }
      system.matrix.end_row();
    }
    return system;
  }

  /// The equation for y. Capping an entry only overstates a cost, which a later round corrects.
  LinearSystem scaled_system() const {
    const SparseRows& passive = problem_.passive.entries();
    return gather([&](int state, std::vector<double>& weights) {
      weights.clear();
      for (int k = passive.start[state]; k < passive.start[state + 1]; ++k) {
        const double drop = (value_[state] - value_[passive.column[k]]) - problem_.cost[state];
        const double half = std::exp(0.5 * drop);  // exp(drop) can overflow beside a tiny probability
        weights.push_back(std::min(passive.weight[k] * half * half, kCeiling));
      }
    });
  }

  /// step = (optimal transitions) * step + B(v) - v.
  LinearSystem newton_system() const {
    std::vector<double> error;
    LinearSystem system = gather([&](int state, std::vector<double>& weights) {
      const double after = tilt_row(problem_.passive.entries(), state, value_, weights);
      error.push_back((after - value_[state]) + problem_.cost[state]);
    });
    return {std::move(system.matrix), std::move(error)};
  }

  void absorb(const std::vector<double>& scaled) {
    for (int k = 0; k < size(); ++k) value_[unsolved_[k]] -= std::log(scaled[k]);
  }

  /// Gauss-Seidel from the terminals outwards: once in logarithms, to bring the estimate within range, and
  /// then on y, which takes no exponentials. Returns the number of sweeps made.
  int sweep(int most) {
    for (const int state : unsolved_) {
      value_[state] = problem_.cost[state] + row_soft_min(problem_.passive.entries(), state, value_);
    }
    const auto [matrix, offset] = scaled_system();
    constexpr int kSweepsPerFullSweep = 16;
    // A tenth of the tolerance leaves room for what the sweeps have not yet carried through.
    const double settled_ratio = 1.0 + 0.1 * options_.tolerance;
    std::vector<double> scaled(size(), 1.0);
    int sweeps = 0;
    int first = 0;
    while (sweeps++ < most) {
      int first_moving = size();
      double largest = 0.0;
      for (int k = first; k < size(); ++k) {
        const double updated = std::min(offset[k] + row_dot(matrix, k, scaled), kCeiling);
        if (first_moving == size() && updated > settled_ratio * scaled[k]) first_moving = k;
        largest = std::max(largest, updated);
        scaled[k] = updated;
      }
      if (largest == kCeiling || (first == 0 && first_moving == size())) break;
      // States near the terminals settle first, and from then on need only an occasional visit.
      first = sweeps % kSweepsPerFullSweep == 0 || first_moving == size() ? 0 : first_moving;
    }
    absorb(scaled);
    return sweeps;
  }

  /// Rounding errors grow with the expected steps to the exit, which one more substitution gives. `scale` is
  /// the solution that the factorised system is scaled by.
  void check_conditioning(const std::vector<double>& scale) {
    constexpr double kMaxExpectedSteps = 1e12;
    const std::vector<double> steps = linear_.substitute(scale);
    well_conditioned_ = std::equal(steps.begin(), steps.end(), scale.begin(), [](double count, double unit) {
      return count > 0.0 && count / unit < kMaxExpectedSteps;
    });
  }

  /// Solves for y by one factorisation, which is exact unless the estimate is too far off.
  bool solve_scaled() {
    if (!linear_.mixes_slowly() || far_off_) return false;
    const auto [matrix, offset] = scaled_system();
    far_off_ = true;
    if (!linear_.factorise(matrix)) return false;
    const std::vector<double> scaled = linear_.substitute(offset);
    if (!std::ranges::all_of(scaled, [](double y) { return y > 0.0 && y < kInfinity; })) {
      return false;
    }
    check_conditioning(scaled);
    absorb(scaled);
    return true;
  }

  /// Policy iteration. Its matrix holds probabilities, so it works however far off the estimate is.
  bool take_newton_step() {
    const auto [matrix, offset] = newton_system();
    const auto step = linear_.solve(matrix, offset);
    if (!step) return false;
    if (linear_.has_factors()) check_conditioning(std::vector<double>(size(), 1.0));
    double longest = 0.0;
    for (int k = 0; k < size(); ++k) {
      double& value = value_[unsolved_[k]];
      longest = std::max(longest, std::abs((*step)[k]));
      newton_step_ = std::max(newton_step_, relative_change(value, value + (*step)[k]));
      value += (*step)[k];
    }
    far_off_ = longest > std::log(kCeiling);
    return true;
  }

  const FirstExitProblem& problem_;
  const BellmanOptions& options_;
  std::vector<double> value_;
  std::vector<int> unsolved_;
  std::vector<int> position_;  // of each state in unsolved_, or -1
  LinearSolver linear_;
  int sweep_budget_;
  double newton_step_ = 0.0;
  bool far_off_ = false;
  bool well_conditioned_ = true;
};

}  // namespace

LmdpSolution solve_first_exit(const FirstExitProblem& problem, const BellmanOptions& options) {
  const std::vector<bool> terminal = check(problem);
  check(options);
  return FirstExitSolver(problem, options, find_best_paths(problem, terminal)).solve();
}

}  // namespace mppi::inference
