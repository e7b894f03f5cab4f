// What a navigator is told. All of it is immutable, so C++ may read it without the GIL.

#include <nanobind/stl/optional.h>

#include "array_like.hpp"
#include "mppi/robots/mission.hpp"
#include "navigation.hpp"

namespace mppi::python {
namespace {

using namespace nb::literals;

/// Pickles and copies a class whose properties are its constructor's keywords.
nb::tuple reduce_to_keywords(nb::handle self) {
  const nb::object partial = nb::module_::import_("functools").attr("partial");
  return nb::make_tuple(partial(self.type(), **get_properties(self)), nb::tuple());
}

void bind_drive_robot(nb::module_& module) {
  const DriveRobot defaults;
  const auto get = [](float DriveRobot::* member) { return make_float_getter<DriveRobot>(member); };
  nb::class_<DriveRobot>(module, "DriveRobot", "A wheeled base, whose pose is the point that it turns about.")
      .def(
          "__init__",
          [](DriveRobot* self, float length, float width, float max_speed, float max_accel,
             float max_turn_rate, float max_turn_accel, float turning_radius, float max_side_speed,
             float max_decel, std::optional<float> max_reverse_speed, float radius,
             const ArrayLike& outline) {
            const DriveRobot robot{length,         width,
                                   max_speed,      max_accel,
                                   max_turn_rate,  max_turn_accel,
                                   turning_radius, max_side_speed,
                                   max_decel,      max_reverse_speed,
                                   radius,         read_waypoints(outline, "outline")};
            // These two throw for bad limits and a bad shape.
            navigation_options(robot);
            make_footprint(robot);
            std::construct_at(self, robot);
          },
          nb::kw_only(), "length"_a = to_shortest_double(defaults.length),
          "width"_a = to_shortest_double(defaults.width), "max_speed"_a = defaults.max_speed,
          "max_accel"_a = defaults.max_accel, "max_turn_rate"_a = defaults.max_turn_rate,
          "max_turn_accel"_a = defaults.max_turn_accel, "turning_radius"_a = defaults.turning_radius,
          "max_side_speed"_a = defaults.max_side_speed, "max_decel"_a = defaults.max_decel,
          "max_reverse_speed"_a = nb::none(), "radius"_a = defaults.radius, "outline"_a = nb::tuple(),
          "The footprint is a centred rectangle, unless there is a `radius` or an `outline`.")
      .def_prop_ro("length", get(&DriveRobot::length), "In metres, along the heading.")
      .def_prop_ro("width", get(&DriveRobot::width), "In metres.")
      .def_prop_ro("max_speed", get(&DriveRobot::max_speed), "In m/s.")
      .def_prop_ro("max_accel", get(&DriveRobot::max_accel), "In m/s^2.")
      .def_prop_ro("max_turn_rate", get(&DriveRobot::max_turn_rate), "In rad/s.")
      .def_prop_ro("max_turn_accel", get(&DriveRobot::max_turn_accel), "In rad/s^2.")
      .def_prop_ro("turning_radius", get(&DriveRobot::turning_radius), "Above 0, the base steers like a car.")
      .def_prop_ro("max_side_speed", get(&DriveRobot::max_side_speed),
                   "Above 0, the base is omnidirectional.")
      .def_prop_ro("max_decel", get(&DriveRobot::max_decel), "In m/s^2. 0 means `max_accel`.")
      .def_prop_ro(
          "max_reverse_speed",
          [](const DriveRobot& robot) { return robot.max_reverse_speed.transform(to_shortest_double); },
          "None means a quarter of `max_speed`. With 0 the base never reverses.")
      .def_prop_ro("radius", get(&DriveRobot::radius), "Above 0, the footprint is a circle.")
      .def_prop_ro(
          "outline", [](const DriveRobot& robot) { return make_double_array(robot.outline); },
          "The corners of a polygon, in metres ahead of the pose and to its left.")
      .def("__repr__", &format_properties)
      .def("__reduce__", &reduce_to_keywords);

  module.def("make_footprint", &make_footprint, "robot"_a, "Gives the robot's footprint.");
  module.def(
      "navigation_options", [](const DriveRobot& robot) { return to_keywords(navigation_options(robot)); },
      "robot"_a, "Gives the controller options that a navigator derives from the robot's limits.");
}

void bind_goal(nb::module_& module) {
  const Goal defaults;
  nb::class_<Goal>(module, "Goal", "Where to stop, in the map frame.")
      .def(nb::init<double, double, std::optional<double>, double, double>(), "x"_a, "y"_a,
           "yaw"_a = nb::none(), nb::kw_only(), "tolerance"_a = defaults.tolerance,
           "yaw_tolerance"_a = defaults.yaw_tolerance, "With no `yaw`, any heading counts.")
      .def_ro("x", &Goal::x, "In metres.")
      .def_ro("y", &Goal::y, "In metres.")
      .def_ro("yaw", &Goal::yaw, "In radians, or None for any heading.")
      .def_ro("tolerance", &Goal::tolerance, "In metres.")
      .def_ro("yaw_tolerance", &Goal::yaw_tolerance, "In radians.")
      .def("__repr__", &format_properties)
      .def("__reduce__", &reduce_to_keywords);
}

void bind_route(nb::module_& module) {
  nb::class_<Route>(module, "Route", "A path to follow from its first point, and where to stop afterwards.")
      .def(
          "__init__",
          [](Route* self, const ArrayLike& points, const std::optional<GoalLike>& goal,
             bool starts_in_reverse, std::optional<bool> changes_gear) {
            std::construct_at(self, read_waypoints(points, "points"), goal.transform(read_goal),
                              starts_in_reverse, changes_gear);
          },
          "points"_a, "goal"_a = nb::none(), nb::kw_only(), "starts_in_reverse"_a = false,
          "changes_gear"_a = nb::none(), "`points` is an (n, 2) array in the map frame.")
      .def_prop_ro(
          "points", [](const Route& route) { return make_double_array(route.points); }, "An (n, 2) array.")
      .def_ro("goal", &Route::goal, "None means the last point.")
      .def_ro("starts_in_reverse", &Route::starts_in_reverse, "Whether the first leg is driven backwards.")
      .def_ro("changes_gear", &Route::changes_gear,
              "Whether the robot changes gear at a cusp, or turns round. None leaves it to the navigator.")
      .def("__repr__", &format_properties)
      .def("__reduce__", &reduce_to_keywords);
}

void bind_moving_obstacle(nb::module_& module) {
  nb::class_<MovingObstacle>(module, "MovingObstacle", "The predicted motion of a disc, in the map frame.")
      .def(
          "__init__",
          [](MovingObstacle* self, double radius, const ArrayLike& positions, double growth) {
            std::construct_at(self, radius, read_waypoints(positions, "positions"), growth);
          },
          "radius"_a, "positions"_a, "growth"_a = MovingObstacle().growth,
          "`positions` is an (n, 2) array at equal intervals. The disc then stays at the last one.")
      .def_ro("radius", &MovingObstacle::radius, "In metres.")
      .def_prop_ro(
          "positions", [](const MovingObstacle& obstacle) { return make_double_array(obstacle.positions); },
          "An (n, 2) array.")
      .def_ro("growth", &MovingObstacle::growth, "The metres that the radius gains each second.")
      .def("__repr__", &format_properties)
      .def("__reduce__", &reduce_to_keywords);
}

}  // namespace

Goal read_goal(const GoalLike& goal) {
  if (std::holds_alternative<Goal>(goal)) return std::get<Goal>(goal);
  const DenseArray<double> array = read_dense<double>(std::get<ArrayLike>(goal), "goal");
  const std::vector<double>& values = array.values;
  array.require_shape(array.shape.size() == 1 && (values.size() == 2 || values.size() == 3), "goal",
                      "(2,) or (3,): x, y and optionally yaw");
  return {
      .x = values[0], .y = values[1], .yaw = values.size() == 3 ? std::optional(values[2]) : std::nullopt};
}

Route read_route(const RouteLike& route) {
  if (std::holds_alternative<Route>(route)) return std::get<Route>(route);
  Route through_points;
  through_points.points = read_waypoints(std::get<ArrayLike>(route), "route");
  return through_points;
}

void bind_missions(nb::module_& module) {
  bind_drive_robot(module);
  bind_goal(module);
  bind_route(module);
  bind_moving_obstacle(module);
}

}  // namespace mppi::python
