// Linearly solvable MDPs, and Z-learning.

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include <mutex>

#include "inference.hpp"
#include "mppi/detail/require.hpp"
#include "mppi/inference/lmdp_grid.hpp"
#include "mppi/inference/map_value.hpp"
#include "mppi/inference/z_learning.hpp"

namespace mppi::python {
namespace {

using namespace nb::literals;

struct LmdpArrays {
  DoubleArray value;
  inference::Convergence convergence;
};

struct AverageCostArrays {
  double cost_per_step;
  DoubleArray value;
  inference::Convergence convergence;
};

LmdpArrays make_lmdp_arrays(inference::LmdpSolution solution) {
  return {make_double_array(std::move(solution.value)), solution.convergence};
}

inference::FirstExitProblem read_first_exit_problem(nb::handle passive, nb::handle cost,
                                                    nb::handle terminals) {
  return {read_transition_matrix(passive, "passive"), read_state_vector(cost, "cost"),
          read_indices(terminals, "terminals")};
}

DenseArray<double> read_grid_cost(nb::handle cost) {
  return read_dense<double>(cost, "cost", 2, "(rows, columns)");
}

inference::FirstExitProblem read_grid_problem(const DenseArray<double>& cost, nb::handle goals) {
  const std::vector<double> coordinates = read_rows(goals, "goals", 2).values;
  std::vector<inference::GridCell> cells;
  for (std::size_t i = 0; i < coordinates.size(); i += 2)
    cells.emplace_back(to_index(coordinates[i], "goals"), to_index(coordinates[i + 1], "goals"));
  const nb::gil_scoped_release release;
  return inference::make_grid_problem(static_cast<int>(cost.shape[1]), static_cast<int>(cost.shape[0]),
                                      cost.values, cells);
}

void bind_lmdp_solutions(nb::module_& module) {
  nb::class_<LmdpArrays>(module, "LmdpSolution", "The solution of a first-exit problem.")
      .def_ro("value", &LmdpArrays::value, "Of each state, and +inf where no allowed path exists.")
      .def_ro("convergence", &LmdpArrays::convergence, "How the solver ended.")
      .def("__repr__", &format_properties);
  nb::class_<AverageCostArrays>(module, "AverageCostSolution", "The solution of an average-cost problem.")
      .def_ro("cost_per_step", &AverageCostArrays::cost_per_step,
              "Minus the logarithm of the principal eigenvalue of diag(exp(-cost)) @ passive.")
      .def_ro("value", &AverageCostArrays::value,
              "Minus the logarithm of its eigenvector, with a minimum of 0.")
      .def_ro("convergence", &AverageCostArrays::convergence, "How the solver ended.")
      .def("__repr__", &format_properties);
}

void bind_lmdp_solvers(nb::module_& module) {
  define_bellman_solver(
      module, "solve_first_exit",
      "Solves a problem that ends in any of the states `terminals`. `cost` is that of a step, or in a "
      "terminal state that of ending there. A cost of +inf forbids a state.",
      [](const nb::object& passive, const ArrayLike& cost, const ArrayLike& terminals, double tolerance,
         int max_iterations, std::int64_t max_factor_entries) {
        const auto problem = read_first_exit_problem(passive, cost, terminals);
        return make_lmdp_arrays(call_without_gil(
            [&] { return solve_first_exit(problem, {tolerance, max_iterations, max_factor_entries}); }));
      },
      "passive"_a, "cost"_a, "terminals"_a, nb::kw_only());

  module.def(
      "solve_finite_horizon",
      [](const nb::object& passive, int horizon, const ArrayLike& running_cost, const ArrayLike& final_cost) {
        const auto problem = read_finite_horizon_problem(passive, horizon, running_cost, final_cost);
        return make_table_array(call_without_gil([&] { return solve_finite_horizon(problem); }),
                                problem.passive.states());
      },
      "passive"_a, "horizon"_a, "running_cost"_a, "final_cost"_a,
      "Gives the values at steps 0 to `horizon`, indexed [step, state]. `running_cost` has one row for all "
      "steps, or one a step.");

  define_bellman_solver(
      module, "solve_average_cost",
      "Solves a problem with no end. Costs must be finite, and every state must reach every other.",
      [](const nb::object& passive, const ArrayLike& cost, double tolerance, int max_iterations,
         std::int64_t max_factor_entries) {
        const auto matrix = read_transition_matrix(passive, "passive");
        const std::vector<double> costs = read_state_vector(cost, "cost");
        auto solution = call_without_gil([&] {
          return solve_average_cost(matrix, costs, {tolerance, max_iterations, max_factor_entries});
        });
        return AverageCostArrays{solution.cost_per_step, make_double_array(std::move(solution.value)),
                                 solution.convergence};
      },
      "passive"_a, "cost"_a, nb::kw_only());
}

void bind_lmdp_operators(nb::module_& module) {
  module.def(
      "bellman_backup",
      [](const nb::object& passive, const ArrayLike& cost, const ArrayLike& next_value) {
        const auto matrix = read_transition_matrix(passive, "passive");
        const std::vector<double> costs = read_state_vector(cost, "cost");
        const std::vector<double> values = read_state_vector(next_value, "next_value");
        return make_double_array(call_without_gil([&] { return bellman_backup(matrix, costs, values); }));
      },
      "passive"_a, "cost"_a, "next_value"_a,
      "Gives cost - log(passive @ exp(-next_value)), with no underflow.");
  module.def(
      "optimal_transitions",
      [](const nb::object& passive, const ArrayLike& next_value) {
        const auto matrix = read_transition_matrix(passive, "passive");
        const std::vector<double> values = read_state_vector(next_value, "next_value");
        return call_without_gil([&] { return optimal_transitions(matrix, values); });
      },
      "passive"_a, "next_value"_a,
      "Gives the optimal control, whose rows are proportional to passive * exp(-next_value).");
  module.def(
      "compose_tasks",
      [](const ArrayLike& values, const ArrayLike& weights) {
        const inference::Table table = to_table(read_dense<double>(values, "values", 2, "(tasks, states)"));
        const std::vector<double> factors = read_dense<double>(weights, "weights", 1, "(tasks,)").values;
        return make_double_array(call_without_gil([&] { return inference::compose_tasks(table, factors); }));
      },
      "values"_a, "weights"_a,
      "Combines the `values[task, state]` of tasks that differ only in their terminal costs. Gives the value "
      "of the task whose exp(-terminal cost) is the weighted sum of theirs.");
}

void bind_lmdp_grids(nb::module_& module) {
  module.def(
      "make_grid_problem",
      [](const ArrayLike& cost, const ArrayLike& goals) {
        auto problem = read_grid_problem(read_grid_cost(cost), goals);
        return std::tuple(std::move(problem.passive), make_double_array(std::move(problem.cost)),
                          make_index_array(std::move(problem.terminals)));
      },
      "cost"_a, "goals"_a,
      "Gives the (passive, cost, terminals) that `solve_grid` solves. Cell (x, y) is state y * width + x.");
  define_bellman_solver(
      module, "solve_grid",
      "Solves the first-exit problem of a walk with four moves. `cost` and the value are indexed [y, x], and "
      "+inf blocks a cell. `goals` is a sequence of (x, y).",
      [](const ArrayLike& cost, const ArrayLike& goals, double tolerance, int max_iterations,
         std::int64_t max_factor_entries) {
        const DenseArray<double> costs = read_grid_cost(cost);
        const auto problem = read_grid_problem(costs, goals);
        auto solution = call_without_gil(
            [&] { return solve_first_exit(problem, {tolerance, max_iterations, max_factor_entries}); });
        return LmdpArrays{make_double_array(std::move(solution.value), costs.shape), solution.convergence};
      },
      "cost"_a, "goals"_a, nb::kw_only());

  const inference::MapValueOptions defaults;
  define_bellman_solver(
      module, "solve_map_value",
      "Gives the first-exit value of a random walk to `goal`, in the grid frame, that keeps `radius` from "
      "the obstacles of a distance field. Each move costs `step_cost`.",
      [](const Field& distance, const ArrayLike& goal, float radius, double step_cost, double tolerance,
         int max_iterations, std::int64_t max_factor_entries) {
        const Vec<float, 2> point = read_point(goal, "goal");
        const nb::gil_scoped_release release;
        const auto [value, convergence] = inference::solve_map_value(
            distance, point, {radius, step_cost, {tolerance, max_iterations, max_factor_entries}});
        return std::pair(value, convergence);
      },
      "distance"_a, "goal"_a, nb::kw_only(), "radius"_a = to_shortest_double(defaults.radius),
      "step_cost"_a = defaults.step_cost);
}

class LockedZLearner {
 public:
  LockedZLearner(inference::FirstExitProblem problem, inference::ZLearningOptions options)
      : learner_(std::move(problem), std::move(options)) {}

  /// Calls `function(ZLearner&)` without the GIL, one thread at a time.
  template <class Function>
  auto call_locked(const Function& function) {
    const nb::gil_scoped_release release;
    const std::scoped_lock lock(mutex_);
    return function(learner_);
  }

 private:
  inference::ZLearner learner_;
  std::mutex mutex_;
};

void bind_z_learner(nb::module_& module) {
  using inference::ZLearner, inference::ZSampling;
  const inference::ZLearningOptions defaults;
  nb::class_<LockedZLearner>(module, "ZLearner",
                             "Learns the values of a first-exit problem from transitions.")
      .def(
          "__init__",
          [](LockedZLearner* self, const nb::object& passive, const ArrayLike& cost,
             const ArrayLike& terminals, const std::string& sampling, double rate_visits,
             const ArrayLike& starts, int max_episode_steps, double tolerance, std::uint64_t seed) {
            detail::require(sampling == "greedy" || sampling == "passive", "sampling is '", sampling,
                            "', but must be 'greedy' or 'passive'");
            std::construct_at(
                self, read_first_exit_problem(passive, cost, terminals),
                inference::ZLearningOptions{sampling == "greedy" ? ZSampling::kGreedy : ZSampling::kPassive,
                                            rate_visits, read_indices(starts, "starts"), max_episode_steps,
                                            tolerance, seed});
          },
          "passive"_a, "cost"_a, "terminals"_a, nb::kw_only(), "sampling"_a = "greedy",
          "rate_visits"_a = defaults.rate_visits, "starts"_a = nb::tuple(),
          "max_episode_steps"_a = defaults.max_episode_steps, "tolerance"_a = defaults.tolerance,
          "seed"_a = defaults.seed,
          "`sampling` is 'greedy' or 'passive'. The learning rate in a state is rate_visits / (rate_visits + "
          "earlier visits). Episodes begin in one of `starts`, or if it is empty, in any non-terminal state.")
      .def(
          "simulate",
          [](LockedZLearner& self, std::int64_t transitions) {
            self.call_locked([&](ZLearner& learner) { learner.simulate(transitions); });
          },
          "transitions"_a, "Simulates this many more transitions, and learns from them.")
      .def(
          "observe",
          [](LockedZLearner& self, int state, int next_state) {
            self.call_locked([&](ZLearner& learner) { learner.observe(state, next_state); });
          },
          "state"_a, "next_state"_a, "Learns from a transition that was recorded under the passive dynamics.")
      .def(
          "solution",
          [](LockedZLearner& self) {
            return make_lmdp_arrays(
                self.call_locked([](const ZLearner& learner) { return learner.solution(); }));
          },
          "Gives the estimate so far. Its iterations count transitions.");
}

}  // namespace

void bind_lmdp(nb::module_& module) {
  bind_lmdp_solutions(module);
  bind_lmdp_solvers(module);
  bind_lmdp_operators(module);
  bind_lmdp_grids(module);
  bind_z_learner(module);
}

}  // namespace mppi::python
