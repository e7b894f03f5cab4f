// Each discrete solver at a usual size and at about ten times as many states or agents.
#include <benchmark/benchmark.h>

#include <cmath>
#include <numeric>

#include "inference/discrete_problems.hpp"
#include "mppi/inference/kl_control.hpp"
#include "mppi/inference/max_entropy.hpp"
#include "mppi/inference/z_learning.hpp"

namespace mppi::inference {
namespace {

using namespace problems;
using benchmark::State;

int size_of(const State& state) { return static_cast<int>(state.range(0)); }

template <class Solve>
void time_to_convergence(State& state, const Solve& solve) {
  Convergence report;
  while (state.KeepRunning()) report = solve().convergence;
  if (!report.converged) state.SkipWithError("did not converge");
  state.counters["rounds"] = static_cast<double>(report.iterations);
  state.counters["residual"] = report.residual;
}

void first_exit_grid(State& state, double step_cost) {
  const FirstExitProblem problem = open_grid(size_of(state), step_cost);
  time_to_convergence(state, [&] { return solve_first_exit(problem); });
}

/// The baseline: the library's own backup, repeated until the solver's default tolerance is met. Starting
/// from +infinity takes fewer backups than starting from 0.
void value_iteration_grid(State& state) {
  const FirstExitProblem problem = open_grid(size_of(state), 1.0);
  time_to_convergence(state, [&] {
    LmdpSolution solution{std::vector<double>(problem.cost.size(), kInfinity), {}};
    auto& [value, report] = solution;
    for (value[0] = 0.0; !report.converged; ++report.iterations) {
      std::vector<double> updated = bellman_backup(problem.passive, problem.cost, value);
      updated[0] = 0.0;
      report.residual = 0.0;
      for (std::size_t i = 0; i < value.size(); ++i) {
        if (updated[i] == value[i]) continue;
        report.residual =
            std::max(report.residual, std::abs(updated[i] - value[i]) / std::max(1.0, updated[i]));
      }
      report.converged = report.residual <= BellmanOptions().tolerance;
      value.swap(updated);
    }
    return solution;
  });
}

void first_exit_random_graph(State& state) {
  const FirstExitProblem problem{random_graph(size_of(state)), random_numbers(size_of(state), 0.01), {0}};
  time_to_convergence(state, [&] { return solve_first_exit(problem); });
}

void average_cost_grid(State& state) {
  const TransitionMatrix passive = open_grid(size_of(state), 0.0).passive;
  const auto cost = random_numbers(passive.states(), 1.0);
  time_to_convergence(state, [&] { return solve_average_cost(passive, cost); });
}

FiniteHorizonProblem walk_on_grid(int side, int horizon) {
  const auto cost = random_numbers(side * side, 1.0);
  return {open_grid(side, 0.0).passive, horizon, {cost}, cost};
}

void finite_horizon_grid(State& state) {
  const FiniteHorizonProblem problem = walk_on_grid(size_of(state), 100);
  while (state.KeepRunning()) benchmark::DoNotOptimize(solve_finite_horizon(problem));
}

void kl_control_grid(State& state) {
  const int side = size_of(state);
  const FiniteHorizonProblem problem = walk_on_grid(side, 100);
  while (state.KeepRunning()) benchmark::DoNotOptimize(solve_kl_control(problem, side / 2 * (side + 1)));
}

void z_learning_grid(State& state, ZSampling sampling) {
  ZLearner learner(open_grid(size_of(state), 0.1), {.sampling = sampling});
  while (state.KeepRunning()) learner.simulate(1'000'000);
}

/// Agents on a 10 x 10 grid for 20 steps, each avoiding the next two.
void multi_agent(State& state) {
  const int count = size_of(state);
  std::vector<int> steps(20);
  std::ranges::iota(steps, 1);
  std::vector<Agent> agents;
  std::vector<Interaction> interactions;
  for (int agent = 0; agent < count; ++agent) {
    agents.push_back({walk_on_grid(10, 20), agent});
    for (const int ahead : {1, 2}) {
      interactions.push_back({agent, (agent + ahead) % count, steps, collision_costs(100, 1.0)});
    }
  }
  time_to_convergence(state, [&] { return solve_multi_agent(agents, interactions); });
}

MaxEntProblem four_actions(int states) {
  return {random_graph(states, 4), random_numbers(4 * states, 1.0), 0.1};
}

void max_ent_horizon(State& state, MaxEntBackup backup) {
  const MaxEntProblem problem = four_actions(size_of(state));
  while (state.KeepRunning()) benchmark::DoNotOptimize(solve_max_ent_horizon(problem, {50, backup}));
}

void max_ent_discounted(State& state) {
  const MaxEntProblem problem = four_actions(size_of(state));
  time_to_convergence(state, [&] { return solve_max_ent_discounted(problem, 0.99); });
}

BENCHMARK_CAPTURE(first_exit_grid, unit_cost, 1.0)->Arg(300)->Arg(1000);
BENCHMARK(value_iteration_grid)->Arg(300);
BENCHMARK_CAPTURE(first_exit_grid, small_cost, 0.001)->Arg(100)->Arg(316);
BENCHMARK(first_exit_random_graph)->Arg(10'000)->Arg(100'000);
BENCHMARK(average_cost_grid)->Arg(100)->Arg(316);
BENCHMARK(finite_horizon_grid)->Arg(100)->Arg(316);
BENCHMARK(kl_control_grid)->Arg(100)->Arg(316);
BENCHMARK_CAPTURE(z_learning_grid, passive, ZSampling::kPassive)->Arg(32)->Arg(100);
BENCHMARK_CAPTURE(z_learning_grid, greedy, ZSampling::kGreedy)->Arg(32)->Arg(100);
BENCHMARK(multi_agent)->Arg(10)->Arg(100);
BENCHMARK_CAPTURE(max_ent_horizon, soft, MaxEntBackup::kSoftBellman)->Arg(10'000)->Arg(100'000);
BENCHMARK_CAPTURE(max_ent_horizon, exact, MaxEntBackup::kExactInference)->Arg(10'000)->Arg(100'000);
BENCHMARK(max_ent_discounted)->Arg(10'000)->Arg(100'000);

}  // namespace
}  // namespace mppi::inference
