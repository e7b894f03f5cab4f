// The four navigators that the library holds, behind one Python base class.

#include "navigation.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <mutex>

#include "controller/controller_impl.hpp"
#include "mppi/detail/require.hpp"
#include "mppi/robots/navigator.hpp"
#include "options/options.hpp"

namespace mppi::python {
namespace {

using namespace nb::literals;

struct NavigatorResult : Result, NavigationProgress {};

struct NavigatorRollouts {
  std::vector<int> samples;
  std::vector<float> costs;
  std::vector<float> weights;
  std::vector<float> controls;
  std::vector<double> poses;
  std::size_t horizon = 0;
  std::size_t channel_count = 0;
};

/// What does not depend on the base or the aim. No method needs the GIL.
class AnyNavigator {
 public:
  virtual ~AnyNavigator() = default;

  // The library lets any thread call these.
  virtual void set_map(const OccupancyGrid& map) = 0;
  virtual void set_footprint(const Footprint& footprint) = 0;
  virtual void set_keepout_mask(const std::optional<OccupancyGrid>& mask) = 0;
  virtual void set_speed_mask(const std::optional<OccupancyGrid>& mask) = 0;
  virtual void set_predictions(const std::vector<MovingObstacle>& obstacles, double seconds,
                               double interval) = 0;
  virtual void add_scan(const Scan& scan, const Pose& pose, std::optional<double> seconds) = 0;
  virtual void set_options(const Options& options) = 0;
  virtual Options get_options() const = 0;
  virtual ScanMap get_map() const = 0;

  // These belong to the thread that updates, so call them through `call_locked`.
  virtual NavigatorResult update(const Pose& pose, double seconds,
                                 const std::optional<Velocity>& velocity) = 0;
  virtual std::optional<double> get_route_length(const Pose& pose) const = 0;
  virtual bool is_following() const = 0;
  virtual std::vector<float> get_plan() const = 0;
  virtual std::vector<double> get_trajectory() const = 0;
  virtual NavigatorRollouts get_rollouts(int best, int random) const = 0;
  virtual detail::ControllerCore& get_core() const = 0;

  virtual std::size_t get_channel_count() const = 0;

  /// Releases the GIL first, as a thread that waited for the mutex with it would stall all others.
  template <class Function>
  auto call_locked(const Function& function) {
    const nb::gil_scoped_release release;
    const std::scoped_lock lock(update_mutex_);
    return function();
  }

  void change_options(const nb::dict& keywords) {
    // Held from the read to the write, so that two threads cannot undo each other's changes.
    const auto lock = call_without_gil([&] { return std::unique_lock(options_mutex_); });
    const Options current = get_options();
    const Options changed = detail::resolve_overrides(parse_options(keywords, current), current);
    call_without_gil([&] { set_options(changed); });
  }

 private:
  std::mutex update_mutex_;
  std::mutex options_mutex_;
};

template <class Base, class Aim>
class TypedNavigator final : public AnyNavigator {
  using Wrapped = BasicNavigator<Base, Aim>;

 public:
  TypedNavigator(const ScanMap& map, const DriveRobot& robot, const Aim& aim, const Options& options)
      : navigator_(map, robot, aim, options) {}

  void set_goal(const Aim& aim) { navigator_.set_goal(aim); }
  void set_map(const OccupancyGrid& map) override { navigator_.set_map(map); }
  void set_footprint(const Footprint& footprint) override { navigator_.set_footprint(footprint); }
  void set_keepout_mask(const std::optional<OccupancyGrid>& mask) override {
    navigator_.set_keepout_mask(mask);
  }
  void set_speed_mask(const std::optional<OccupancyGrid>& mask) override { navigator_.set_speed_mask(mask); }
  void set_predictions(const std::vector<MovingObstacle>& obstacles, double seconds,
                       double interval) override {
    navigator_.set_predictions(obstacles, seconds, interval);
  }
  void add_scan(const Scan& scan, const Pose& pose, std::optional<double> seconds) override {
    navigator_.add_scan(scan, pose, seconds);
  }
  void set_options(const Options& options) override { navigator_.controller().set_options(options); }
  Options get_options() const override { return navigator_.controller().options(); }
  ScanMap get_map() const override { return navigator_.map(); }

  NavigatorResult update(const Pose& pose, double seconds, const std::optional<Velocity>& velocity) override {
    const auto result =
        velocity ? navigator_.update(pose, seconds, *velocity) : navigator_.update(pose, seconds);
    const float* const command = result.command.data();
    return {{static_cast<const Diagnostics&>(result), {command, command + Base::kControlDim}},
            static_cast<const NavigationProgress&>(result)};
  }
  std::optional<double> get_route_length(const Pose& pose) const override {
    return navigator_.route_length(pose);
  }
  bool is_following() const override { return navigator_.is_following(); }

  std::vector<float> get_plan() const override {
    const auto& plan = navigator_.controller().plan();
    std::vector<float> controls;
    for (int step = 0; step < plan.cols(); ++step) {
      for (int channel = 0; channel < Base::kControlDim; ++channel) controls.push_back(plan(channel, step));
    }
    return controls;
  }

  std::vector<double> get_trajectory() const override {
    const auto& trajectory = navigator_.controller().trajectory();
    std::vector<double> poses;
    for (int step = 0; step < trajectory.cols(); ++step) append_pose(&trajectory(0, step), poses);
    return poses;
  }

  NavigatorRollouts get_rollouts(int best, int random) const override {
    NavigatorRollouts rollouts;
    rollouts.horizon = get_core().options().horizon;
    rollouts.channel_count = Base::kControlDim;
    for (const auto& rollout : navigator_.controller().rollouts(best, random)) {
      rollouts.samples.push_back(rollout.sample);
      rollouts.costs.push_back(rollout.cost);
      rollouts.weights.push_back(rollout.weight);
      for (const auto& control : rollout.controls)
        rollouts.controls.insert(rollouts.controls.end(), control.data(), control.data() + Base::kControlDim);
      for (const auto& state : rollout.states) append_pose(state.data(), rollouts.poses);
    }
    return rollouts;
  }

  detail::ControllerCore& get_core() const override {
    return detail::CoreAccess::get_core(navigator_.controller());
  }
  std::size_t get_channel_count() const override { return Base::kControlDim; }

 private:
  /// Converts a state to the map frame. It reads the cost of the last update, as a scan or a map that came
  /// since may have moved the frame.
  void append_pose(const float* state, std::vector<double>& poses) const {
    const detail::Problem& problem = *detail::get_impl(get_core()).configuration().data.problem;
    const auto& cost = *static_cast<const typename Wrapped::Cost*>(problem.cost());
    const Pose pose =
        seen_from_outside(detail::get_navigate_part(cost).frame, {state[0], state[1], state[2]});
    poses.insert(poses.end(), {pose.x, pose.y, pose.yaw});
  }

  Wrapped navigator_;
};

Velocity read_velocity(const ArrayLike& velocity) {
  const DenseArray<double> array = read_dense<double>(velocity, "velocity");
  const std::vector<double>& speeds = array.values;
  array.require_shape(array.shape.size() == 1 && (speeds.size() == 2 || speeds.size() == 3), "velocity",
                      "(2,) or (3,): speed, yaw rate and optionally speed to the left");
  return {speeds[0], speeds[1], speeds.size() == 3 ? speeds[2] : 0};
}

void bind_navigator_result(nb::module_& module) {
  nb::class_<NavigatorResult, Result>(module, "NavigationResult", "A Result, with the navigator's progress.")
      .def_ro(
          "seconds_without_progress", &NavigatorResult::seconds_without_progress,
          "Since the robot last came nearer to its goal, drove part of a manoeuvre, or stood at the goal.")
      .def_ro("is_stuck", &NavigatorResult::is_stuck,
              "The robot has made no progress for over 10 s, or no manoeuvre leads on.")
      .def("__getstate__",
           [](const NavigatorResult& result) {
             return nb::make_tuple(Result(result), result.seconds_without_progress, result.is_stuck);
           })
      .def("__setstate__", [](NavigatorResult& result, const nb::tuple& state) {
        std::construct_at(&result, nb::cast<Result>(state[0]),
                          NavigationProgress{nb::cast<double>(state[1]), nb::cast<bool>(state[2])});
      });
}

void bind_navigator_rollouts(nb::module_& module) {
  using Self = NavigatorRollouts;
  nb::class_<Self>(module, "NavigationRollouts", "Sampled rollouts, as read-only arrays with one row each.")
      .def_prop_ro(
          "samples",
          [](const Self& self) { return ArrayView<int>(self.samples.data(), {self.samples.size()}); },
          "The index of each among the samples.")
      .def_prop_ro(
          "costs", [](const Self& self) { return ArrayView<float>(self.costs.data(), {self.costs.size()}); },
          "+inf for a rejected sample.")
      .def_prop_ro(
          "weights",
          [](const Self& self) { return ArrayView<float>(self.weights.data(), {self.weights.size()}); },
          "The weight of each in the mean.")
      .def_prop_ro(
          "controls",
          [](const Self& self) {
            return ArrayView<float>(self.controls.data(),
                                    {self.samples.size(), self.horizon, self.channel_count});
          },
          "Indexed [rollout, step, channel].")
      .def_prop_ro(
          "states",
          [](const Self& self) {
            return ArrayView<double>(self.poses.data(), {self.samples.size(), self.horizon + 1, 3});
          },
          "Poses in the map frame, indexed [rollout, step], from the pose that was sampled from.");
}

void bind_navigator_inputs(nb::class_<AnyNavigator>& type) {
  const nb::call_guard<nb::gil_scoped_release> release_gil;
  type.def("set_map", &AnyNavigator::set_map, "map"_a, release_gil,
           "Replaces the map with one of any size, resolution and origin.")
      .def("set_footprint", &AnyNavigator::set_footprint, "footprint"_a, release_gil,
           "Replaces the robot's outline.")
      .def("set_keepout_mask", &AnyNavigator::set_keepout_mask, "mask"_a.none(), release_gil,
           "Forbids the mask's occupied cells. None removes the mask.")
      .def("set_speed_mask", &AnyNavigator::set_speed_mask, "mask"_a.none(), release_gil,
           "A cell from 1 to 100 is the per cent of `max_speed` allowed there. None removes the mask.")
      .def("set_predictions", &AnyNavigator::set_predictions, "obstacles"_a, "seconds"_a, "interval"_a,
           release_gil,
           "Replaces the predictions of your own tracker. Position i is for `seconds + i * interval`, on the "
           "clock of `update`.")
      .def(
          "add_scan",
          [](AnyNavigator& self, const Scan& scan, const ArrayLike& pose, std::optional<double> seconds) {
            const Pose at = read_pose(pose, "pose");
            call_without_gil([&] { self.add_scan(scan, at, seconds); });
          },
          "scan"_a, "pose"_a, "seconds"_a = nb::none(),
          "Adds a scan that was taken at the robot's `pose`. `seconds` is its time on the clock of `update`, "
          "and by default that of the last update.")
      .def(
          "set_options", [](AnyNavigator& self, const nb::kwargs& options) { self.change_options(options); },
          "options"_a, "Changes these controller options from the next update on, and keeps the others.")
      .def(
          "set_last_command",
          [](AnyNavigator& self, const ArrayLike& command) {
            const DenseArray<float> array = read_dense<float>(command, "command");
            array.require_shape(array.shape.size() == 1 && array.shape[0] == self.get_channel_count(),
                                "command", detail::concat("(", self.get_channel_count(), ",)"));
            self.call_locked([&] { self.get_core().set_last_command(array.values); });
          },
          "command"_a, "Reports that something else, such as a safety layer, had the robot apply `command`.");
}

void bind_navigator_outputs(nb::class_<AnyNavigator>& type) {
  type.def(
          "update",
          [](AnyNavigator& self, const ArrayLike& pose, double seconds,
             const std::optional<ArrayLike>& velocity) {
            const Pose at = read_pose(pose, "pose");
            const std::optional<Velocity> measured = velocity.transform(read_velocity);
            return self.call_locked([&] { return self.update(at, seconds, measured); });
          },
          "pose"_a, "seconds"_a, "velocity"_a = nb::none(),
          "Plans from `pose` (x, y, yaw) in the map frame. The command is the speed, the yaw rate and an "
          "omnidirectional base's speed to the left. `velocity` is the measurement of the same.")
      .def(
          "route_length",
          [](AnyNavigator& self, const ArrayLike& pose) {
            const Pose at = read_pose(pose, "pose");
            return self.call_locked([&] { return self.get_route_length(at); });
          },
          "pose"_a, "Gives the cost-to-go from `pose` in metres, or None if no route is wide enough.")
      .def(
          "rollouts",
          [](AnyNavigator& self, int best, int random) {
            return self.call_locked([&] { return self.get_rollouts(best, random); });
          },
          "best"_a, "random"_a = 0,
          "Gives the `best` cheapest rollouts of the last update, cheapest first, and then `random` others.")
      .def_prop_ro(
          "is_following",
          [](AnyNavigator& self) { return self.call_locked([&] { return self.is_following(); }); },
          "Whether some of the Route's path is still to be driven.")
      .def_prop_ro(
          "map", [](const AnyNavigator& self) { return self.get_map(); },
          "The map, with the stationary obstacles that the scans have shown.")
      .def_prop_ro(
          "options", [](const AnyNavigator& self) { return to_keywords(self.get_options()); },
          "A copy of the controller's options.")
      .def_prop_ro(
          "plan",
          [](AnyNavigator& self) {
            std::vector<float> plan = self.call_locked([&] { return self.get_plan(); });
            const std::size_t horizon = plan.size() / self.get_channel_count();
            return make_array(std::move(plan), {horizon, self.get_channel_count()});
          },
          nb::rv_policy::automatic, "The planned controls, indexed [step, channel].")
      .def_prop_ro(
          "trajectory",
          [](AnyNavigator& self) {
            std::vector<double> poses = self.call_locked([&] { return self.get_trajectory(); });
            const std::size_t pose_count = poses.size() / 3;
            return make_double_array(std::move(poses), {pose_count, 3});
          },
          "The poses that the plan leads to, in the map frame, indexed [step], from the pose planned from.")
      .def_prop_ro(
          "backend_description",
          [](AnyNavigator& self) {
            return self.call_locked([&] { return self.get_core().backend_description(); });
          },
          "The back end in words, with the reason if it is not a GPU.");
}

template <class Base, class Aim>
void bind_navigator(nb::module_& module, const char* name, const char* docstring,
                    Aim (*read_aim)(const std::variant<Aim, ArrayLike>&)) {
  using Self = TypedNavigator<Base, Aim>;
  using AimLike = std::variant<Aim, ArrayLike>;
  const nb::arg aim_argument(std::same_as<Aim, Goal> ? "goal" : "route");
  nb::class_<Self, AnyNavigator>(module, name, docstring)
      .def(
          "__init__",
          [read_aim](Self* self, const std::variant<OccupancyGrid, ScanMap>& map, const DriveRobot& robot,
                     const AimLike& aim_like, const nb::kwargs& keywords) {
            const Aim aim = read_aim(aim_like);
            const Options options = parse_options(keywords, navigation_options(robot));
            const nb::gil_scoped_release release;
            std::construct_at(self, std::visit([](const auto& any) { return ScanMap(any); }, map), robot, aim,
                              options);
          },
          "map"_a, "robot"_a, aim_argument, "options"_a,
          "`options` replace those of `navigation_options(robot)`. Raises ValueError if they are not valid, "
          "or the goal is blocked.")
      .def(
          "set_goal",
          [read_aim](Self& self, const AimLike& aim_like) {
            const Aim aim = read_aim(aim_like);
            call_without_gil([&] { self.set_goal(aim); });
          },
          aim_argument, "Replaces the goal or the route. A new route is followed from its first point.");
}

}  // namespace

void bind_navigation(nb::module_& module) {
  bind_maps(module);
  bind_missions(module);
  bind_navigator_result(module);
  bind_navigator_rollouts(module);
  nb::class_<AnyNavigator> base(module, "BasicNavigator",
                                "The base class of the four navigators. Any thread may call any method.");
  bind_navigator_inputs(base);
  bind_navigator_outputs(base);
  bind_navigator<models::DifferentialDrive>(module, "Navigator",
                                            "Drives a differential drive or a car to a goal.", &read_goal);
  bind_navigator<models::DifferentialDrive>(
      module, "PathNavigator", "Drives a differential drive or a car along a route.", &read_route);
  bind_navigator<models::Omni>(module, "OmniNavigator", "Drives an omnidirectional base to a goal.",
                               &read_goal);
  bind_navigator<models::Omni>(module, "OmniPathNavigator", "Drives an omnidirectional base along a route.",
                               &read_route);
}

}  // namespace mppi::python
