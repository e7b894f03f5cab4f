// The methods of mppi.Controller, and the Runner.

#include "controller.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "mppi/detail/require.hpp"
#include "mppi/runner.hpp"
#include "options/fields.hpp"
#include "trace/breakdown.hpp"

namespace mppi::python {
namespace {

using namespace nb::literals;
using Self = nb::pointer_and_handle<TracedController>;

/// A method that holds the lock, and gets the core.
template <class... Arguments, class Body>
auto with_core(const Body& body) {
  return [body](TracedController& self, Arguments... arguments) {
    const auto guard = self.lock();
    detail::ControllerCore& core = self.get_idle_core();
    return body(self, core, arguments...);
  };
}

std::vector<float> read_command(const TracedController& self, nb::handle command) {
  std::vector<float> values(self.program().control_dim);
  read_vector("command", command, values);
  return values;
}

/// From [channel][step] to [step][channel].
void append_by_step(const trace::Program& program, const float* plan, std::vector<float>& controls) {
  for (int step = 0; step < program.horizon; ++step) {
    for (int channel = 0; channel < program.control_dim; ++channel)
      controls.push_back(plan[channel * program.horizon + step]);
  }
}

void write_plan_input(const TracedController& self, detail::ControllerCore& core,
                      const InputArray<float>& controls) {
  const std::size_t horizon = self.program().horizon;
  const std::size_t control_dim = self.program().control_dim;
  detail::require(controls.ndim() == 2 && controls.shape(0) == horizon && controls.shape(1) == control_dim,
                  "controls must have the shape (horizon, control_dim) = (", horizon, ", ", control_dim, ")");
  float* const plan = core.get_plan_input(self.program().control_dim, self.program().horizon);
  for (std::size_t i = 0; i < controls.size(); ++i)
    plan[i % control_dim * horizon + i / control_dim] = controls.data()[i];
}

Result update_controller(Self self, nb::handle state, double seconds) {
  TracedController& controller = *self.p;
  controller.get_core();
  controller.watcher.poll(self.h);
  float values[trace::kMaxRolloutValues];
  read_vector("state", state, std::span(values, controller.program().state_dim()));
  const auto guard = controller.lock();
  controller.start_update(values, seconds);
  {
    const nb::gil_scoped_release released;
    controller.get_core().run_update();
  }
  return controller.collect_result();
}

nb::tuple replay_rollouts(const TracedController& self, const detail::ControllerCore& core, int best,
                          int random) {
  const trace::Program& program = self.program();
  const Samples samples = core.read_samples();
  const std::vector<int> indices = detail::select_samples(samples, best, random);
  const std::size_t count = indices.size();
  const std::size_t horizon = program.horizon;
  std::vector<float> plan(self.plan.size());
  std::vector<float> states(count * self.trajectory.size());
  std::vector<float> controls;
  std::vector<float> costs;
  std::vector<float> weights;
  for (std::size_t i = 0; i < count; ++i) {
    core.replay_rollout(indices[i], plan.data(), &states[i * self.trajectory.size()]);
    append_by_step(program, plan.data(), controls);
    costs.push_back(samples.costs[indices[i]]);
    weights.push_back(samples.weights[indices[i]]);
  }
  return nb::make_tuple(
      make_array(indices, {count}), make_array(costs, {count}), make_array(weights, {count}),
      make_array(controls, {count, horizon, static_cast<std::size_t>(program.control_dim)}),
      make_array(states, {count, horizon + 1, static_cast<std::size_t>(program.state_dim())}));
}

std::vector<TermCost> compute_term_costs(const TracedController& self, const detail::ControllerCore& core,
                                         int sample_count) {
  trace::TermEvaluator evaluator(self.program(), self.values().cost);
  std::vector<float> plan(self.plan.size());
  std::vector<float> states(self.trajectory.size());
  std::vector<Breakdown> sampled;
  for (const int sample : detail::select_samples(core.read_samples(), 0, sample_count)) {
    core.replay_rollout(sample, plan.data(), states.data());
    sampled.push_back(evaluator.compute_breakdown(states.data(), plan.data()));
  }
  Breakdown breakdown = evaluator.compute_breakdown(self.trajectory.data(), self.plan.data());
  detail::compare_samples(sampled, breakdown);
  return breakdown.terms;
}

void bind_term_cost(nb::module_& module) {
  nb::class_<TermCost>(module, "TermCost", "What one named term makes of the plan. Costs include its weight.")
      .def_ro("name", &TermCost::name)
      .def_prop_ro("total", &TermCost::total)
      .def_prop_ro(
          "steps", [](const TermCost& term) { return make_array(term.steps, {term.steps.size()}); },
          nb::rv_policy::automatic, "The running cost of each step.")
      .def_ro("terminal", &TermCost::terminal)
      .def_ro("spread", &TermCost::spread,
              "Its standard deviation over the feasible samples. The widest steers.")
      .def_ro("forbidden", &TermCost::forbidden, "The share of the samples that it forbids.")
      .def("__repr__", [](const TermCost& term) {
        return detail::concat("TermCost(total=", term.total(), ", spread=", term.spread,
                              ", forbidden=", term.forbidden, ")");
      });
}

void bind_controller(nb::module_& module) {
  using Core = detail::ControllerCore;
  using Controller = TracedController;
  const auto get_sizes = [](const Controller& self) {
    const trace::Program& program = self.program();
    return std::array<std::size_t, 3>{0U + program.horizon, 0U + program.control_dim,
                                      0U + program.state_dim()};
  };
  nb::class_<trace::ProblemValues>(module, "ProblemValues")
      .def(nb::init<trace::Values, trace::Values, std::vector<trace::Values>>());
  nb::class_<Controller>(module, "ControllerBase", "The methods of mppi.Controller that are in C++.")
      .def(nb::init<>())
      .def(
          "_install",
          [](Controller& self, std::shared_ptr<const trace::CompiledProgram> code,
             const trace::ProblemValues& values, const nb::dict& options, const Snapshot* snapshot,
             int batch_index, int batch_size, const Controller* first) {
            self.install(std::move(code), values, parse_options(options), snapshot, batch_index, batch_size,
                         first);
          },
          "code"_a, "values"_a, "options"_a, "snapshot"_a.none(), "batch_index"_a, "batch_size"_a,
          "first"_a.none())
      .def("_watch", [](Controller& self,
                        std::vector<InputArray<double>> arrays) { self.watcher.watch(std::move(arrays)); })
      .def("_set_values", &Controller::set_values)
      .def("_replay_rollouts", with_core<int, int>(replay_rollouts))
      .def("_compute_term_costs", with_core<int>(compute_term_costs))
      .def_ro("_has_runner", &Controller::has_runner)
      .def("update", update_controller, "state"_a, "seconds"_a,
           nb::sig("def update(self, state: numpy.typing.ArrayLike, seconds: float) -> Result"),
           "Moves the plan on to `seconds`, improves it from `state`, and gives the command to apply now. It "
           "releases the GIL.")
      .def("reset", with_core<nb::handle>([](Controller& self, Core& core, nb::handle command) {
             core.reset(command.is_none() ? std::vector<float>() : read_command(self, command));
           }),
           "command"_a = nb::none(),
           "Forgets the plan, the disturbance and the clock. For a moving machine, the rate limits count "
           "from `command`.")
      .def("set_last_command", with_core<nb::handle>([](Controller& self, Core& core, nb::handle command) {
             core.set_last_command(read_command(self, command));
           }),
           "command"_a,
           "Says that something else had the machine apply `command`. The rate limits count from there.")
      .def("_set_plan",
           with_core<const InputArray<float>&, std::optional<int>>([](Controller& self, Core& core,
                                                                      const InputArray<float>& controls,
                                                                      std::optional<int> candidate) {
             write_plan_input(self, core, controls);
             candidate ? core.set_candidate(*candidate) : core.set_plan();
           }),
           "controls"_a, "candidate"_a.none())
      .def("clear_candidate",
           with_core<int>([](Controller&, Core& core, int index) { core.clear_candidate(index); }), "index"_a)
      .def(
          "set_options",
          [](Controller& self, const nb::kwargs& options) {
            self.set_options(parse_options(options, self.options()));
          },
          "Changes these options at the next update, and keeps the plan. If they are refused, nothing "
          "changes.")
      .def("snapshot", with_core<>([](Controller& self, Core& core) {
             return Snapshot(self.options(), core.backend_description(), core.save_progress());
           }),
           "The options, plan, clock and noise counter. Give it to a new controller as `snapshot`.")
      .def("_read_samples", with_core<>([](Controller&, Core& core) {
             const Samples samples = core.read_samples();
             return std::pair(make_array(samples.costs, {samples.costs.size()}),
                              make_array(samples.weights, {samples.weights.size()}));
           }))
      .def_prop_ro(
          "options", [](const Controller& self) { return to_keywords(self.options()); },
          "A copy of every option, as given.")
      .def_prop_ro("active_options",
                   with_core<>([](Controller&, Core& core) { return to_keywords(core.options()); }),
                   "The options of the last update, with what the library chose.")
      .def_prop_ro("plan", with_core<>([=](Controller& self, Core&) {
                     std::vector<float> controls;
                     append_by_step(self.program(), self.plan.data(), controls);
                     return make_array(controls, {get_sizes(self)[0], get_sizes(self)[1]});
                   }),
                   nb::rv_policy::automatic,
                   "The controls that the model is expected to receive, indexed [step, channel].")
      .def_prop_ro("trajectory", with_core<>([=](Controller& self, Core&) {
                     return make_array(self.trajectory, {get_sizes(self)[0] + 1, get_sizes(self)[2]});
                   }),
                   nb::rv_policy::automatic,
                   "The states that the plan leads to, indexed [step, component], from the given state on.")
      .def_prop_ro("feedback_gains", with_core<>([=](Controller& self, Core& core) {
                     const auto [horizon, control_dim, state_dim] = get_sizes(self);
                     std::vector<float> gains(horizon * control_dim * state_dim);
                     std::ranges::copy(core.gains(), gains.begin());
                     return make_array(gains, {horizon, control_dim, state_dim});
                   }),
                   nb::rv_policy::automatic,
                   "On the deviation from the trajectory, indexed [step, channel, component]. Zero without "
                   "refinement or feedback.")
      .def_prop_ro("disturbance", with_core<>([=](Controller& self, Core& core) {
                     std::vector<float> rates(self.program().state_dim());
                     for (int i = 0; i < std::ssize(rates); ++i) rates[i] = core.get_disturbance(i);
                     return make_array(rates, {rates.size()});
                   }),
                   nb::rv_policy::automatic,
                   "The rate, per second, that the model is estimated to miss on each component.")
      .def_prop_ro("backend", with_core<>([](Controller&, Core& core) {
                     return detail::get_enum_words<Backend>()[static_cast<int>(core.backend())];
                   }),
                   "'cpu' or 'cuda'.")
      .def_prop_ro("backend_description",
                   with_core<>([](Controller&, Core& core) { return core.backend_description(); }),
                   "The back end in words, with the reason if it is not the GPU.")
      .def_prop_ro("device_error",
                   with_core<>([](Controller&, Core& core) { return std::string(core.device_error()); }),
                   "The cause of the last Status.DEVICE_ERROR.");
}

class TracedRunner {
 public:
  TracedRunner(Self controller, std::optional<double> max_plan_age, double planning_period)
      : owner_(nb::borrow(controller.h)), controller_(*controller.p) {
    const auto guard = controller_.lock();
    core_ = detail::make_runner_core(controller_.get_idle_core(), {max_plan_age, planning_period});
    controller_.has_runner = true;
  }
  TracedRunner(const TracedRunner&) = delete;
  TracedRunner& operator=(const TracedRunner&) = delete;
  ~TracedRunner() {
    // The garbage collector may destroy a closed runner on a thread that holds the controller's lock.
    if (core_) close();
  }

  void close() {
    const auto guard = controller_.lock();
    if (!core_) return;
    core_.reset();
    controller_.has_runner = false;
  }

  nb::tuple update(nb::handle state, double seconds) {
    controller_.watcher.poll(owner_);
    float values[trace::kMaxRolloutValues];
    read_vector("state", state, std::span(values, controller_.program().state_dim()));
    std::vector<float> command(controller_.program().control_dim);
    const auto guard = controller_.lock();
    if (!core_) throw std::runtime_error("the Runner is closed");
    const auto [status, plan_age] = core_->update(values, seconds, command.data());
    return nb::make_tuple(make_array(command, {command.size()}), status, plan_age);
  }

 private:
  nb::object owner_;
  TracedController& controller_;
  std::unique_ptr<detail::RunnerCore> core_;
};

}  // namespace

void bind_controllers(nb::module_& module) {
  bind_term_cost(module);
  bind_controller(module);
  nb::class_<TracedRunner>(module, "RunnerBase")
      .def(nb::init<Self, std::optional<double>, double>(), "controller"_a, "max_plan_age"_a.none(),
           "planning_period"_a)
      .def("_update", &TracedRunner::update)
      .def("close", &TracedRunner::close,
           "Waits for the update that is under way, and gives the controller back.");
  bind_batches(module);
}

}  // namespace mppi::python
