// Grids, fields, footprints, paths and scans. All are immutable, so C++ may read them without the GIL.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>

#include <cmath>

#include "array_like.hpp"
#include "mppi/detail/require.hpp"
#include "mppi/io/path_file.hpp"
#include "mppi/io/ros_map.hpp"
#include "mppi/world/cost_to_go.hpp"
#include "mppi/world/distance_field.hpp"
#include "mppi/world/path.hpp"
#include "mppi/world/recorded_path.hpp"
#include "mppi/world/scan_map.hpp"
#include "navigation.hpp"

namespace mppi::python {
namespace {

using namespace nb::literals;

nb::tuple make_zero_pose() { return nb::make_tuple(0.0, 0.0, 0.0); }

OccupancyGrid make_occupancy_grid(nb::handle cells, double resolution, nb::handle origin) {
  const DenseArray<float> array = read_dense<float>(cells, "cells", 2, "(rows, columns)");
  array.require_shape(!array.values.empty() && std::ssize(array.values) <= kMaxMapCells, "cells",
                      detail::concat("of 1 to ", kMaxMapCells, " cells"));
  std::vector<std::int8_t> occupancies(array.values.size());
  for (std::size_t i = 0; i < occupancies.size(); ++i) {
    const float cell = array.is_boolean ? array.values[i] * OccupancyGrid::kOccupied : array.values[i];
    if (!(cell >= OccupancyGrid::kUnknown && cell <= OccupancyGrid::kOccupied && cell == std::trunc(cell))) {
      throw std::invalid_argument(detail::concat("cells[", i / array.shape[1], ", ", i % array.shape[1],
                                                 "] is ", cell, ", but must be an integer from -1 to 100"));
    }
    occupancies[i] = static_cast<std::int8_t>(cell);
  }
  return {static_cast<int>(array.shape[1]), static_cast<int>(array.shape[0]), resolution,
          read_pose(origin, "origin"), std::move(occupancies)};
}

void bind_occupancy_grid(nb::module_& module) {
  nb::class_<OccupancyGrid>(module, "OccupancyGrid", "An immutable map, laid out as in ROS.")
      .def(
          "__init__",
          [](OccupancyGrid* self, const ArrayLike& cells, double resolution, const ArrayLike& origin) {
            std::construct_at(self, make_occupancy_grid(cells, resolution, origin));
          },
          "cells"_a, "resolution"_a, "origin"_a = make_zero_pose(),
          "`cells[row, column]` is 0 (free) to 100 (occupied), or -1 (unknown). In a boolean array, True is "
          "occupied. Row 0 is at the bottom. `resolution` is in metres a cell, and `origin` is the pose of "
          "the lower-left corner in the map frame.")
      .def_prop_ro(
          "cells",
          [](const OccupancyGrid& grid) {
            return ArrayView<std::int8_t>(grid.cells().data(), {static_cast<std::size_t>(grid.height()),
                                                                static_cast<std::size_t>(grid.width())});
          },
          "A read-only view, indexed [row, column].")
      .def_prop_ro("width", &OccupancyGrid::width, "The number of columns.")
      .def_prop_ro("height", &OccupancyGrid::height, "The number of rows.")
      .def_prop_ro("resolution", &OccupancyGrid::resolution, "The side of a cell, in metres.")
      .def_prop_ro(
          "origin", [](const OccupancyGrid& grid) { return make_double_array(grid.origin()); },
          "The pose of the lower-left corner in the map frame.")
      .def(
          "to_grid",
          [](const OccupancyGrid& grid, const ArrayLike& pose) {
            return make_double_array(grid.to_grid(read_pose(pose, "pose")));
          },
          "pose"_a, "Converts (x, y, yaw) from the map frame to the grid frame.")
      .def(
          "to_map",
          [](const OccupancyGrid& grid, const ArrayLike& pose) {
            return make_double_array(grid.to_map(read_pose(pose, "pose")));
          },
          "pose"_a, "Converts (x, y, yaw) from the grid frame to the map frame.")
      .def("__repr__",
           [](const OccupancyGrid& grid) {
             return detail::concat("<OccupancyGrid of ", grid.width(), " x ", grid.height(), " cells of ",
                                   grid.resolution(), " m>");
           })
      .def("__reduce__", [](nb::handle self) {
        return nb::make_tuple(
            self.type(), nb::make_tuple(self.attr("cells"), self.attr("resolution"), self.attr("origin")));
      });

  module.def("read_ros_map", &io::read_ros_map, "yaml_file"_a, nb::call_guard<nb::gil_scoped_release>(),
             "Reads a map_server YAML file and its image. Raises ValueError, naming the file and the cause.");
}

void bind_map_fields(nb::module_& module) {
  nb::class_<Field>(module, "Field", "Values on a square lattice whose node [0, 0] is at the origin.")
      .def(
          "__init__",
          [](Field* self, const ArrayLike& values, float spacing, float range) {
            DenseArray<float> array = read_dense<float>(values, "values", 2, "(rows, columns)");
            std::construct_at(self, static_cast<int>(array.shape[1]), static_cast<int>(array.shape[0]),
                              spacing, std::move(array.values), range);
          },
          "values"_a, "spacing"_a, "range"_a.sig("float('inf')") = kInfinity,
          "`values[row, column]` is the finite value at x = column * spacing and y = row * spacing. `range` "
          "is the value at which greater ones were clipped.")
      .def_prop_ro(
          "values",
          [](const Field& field) {
            return ArrayView<float>(field.values().data(), {static_cast<std::size_t>(field.rows()),
                                                            static_cast<std::size_t>(field.columns())});
          },
          "A read-only view, indexed [row, column].")
      .def_prop_ro("spacing", make_float_getter<Field>(&Field::spacing), "Metres between nodes.")
      .def_prop_ro("range", make_float_getter<Field>(&Field::range), "Greater values were clipped to this.")
      .def(
          "at", [](const Field& field, float x, float y) { return field.at(x, y); }, "x"_a, "y"_a,
          "Interpolates bilinearly. A point outside the lattice reads the nearest edge.")
      .def("__reduce__", [](nb::handle self) {
        return nb::make_tuple(self.type(),
                              nb::make_tuple(self.attr("values"), self.attr("spacing"), self.attr("range")));
      });

  const DistanceFieldOptions distance_defaults;
  module.def(
      "make_distance_field",
      [](const OccupancyGrid& grid, float range, float max_spacing, int blocking_occupancy,
         bool unknown_blocks) {
        return make_distance_field(grid, {range, max_spacing, {blocking_occupancy, unknown_blocks}});
      },
      "grid"_a, nb::kw_only(), "range"_a = distance_defaults.range,
      "max_spacing"_a.sig("float('inf')") = distance_defaults.max_spacing,
      "blocking_occupancy"_a = distance_defaults.blocking.occupancy,
      "unknown_blocks"_a = distance_defaults.blocking.unknown, nb::call_guard<nb::gil_scoped_release>(),
      "Gives the distance to the nearest blocked cell or edge of the map, up to `range`, in the grid frame.");

  const CostToGoOptions route_defaults;
  module.def(
      "make_cost_to_go",
      [](const Field& distance, const ArrayLike& goal, float radius, float comfort, float tightest_factor) {
        const Vec<float, 2> point = read_point(goal, "goal");
        const nb::gil_scoped_release release;
        return make_cost_to_go(distance, point, {radius, comfort, tightest_factor});
      },
      "distance"_a, "goal"_a, nb::kw_only(), "radius"_a = to_shortest_double(route_defaults.radius),
      "comfort"_a = route_defaults.comfort, "tightest_factor"_a = route_defaults.tightest_factor,
      "Gives the length of the best route to `goal`, in the grid frame, that keeps `radius` from obstacles. "
      "Within `comfort` of one a metre counts for more, up to `tightest_factor`.");
}

void bind_footprint(nb::module_& module) {
  nb::class_<Footprint>(module, "Footprint",
                        "A robot's outline, in metres ahead and to the left of its pose.")
      .def(nb::init<float, float>(), "length"_a, "width"_a,
           "A rectangle that is centred on the pose, with `length` along the heading.")
      .def_static("circle", &Footprint::circle, "radius"_a, "A circle that is centred on the pose.")
      .def_static(
          "polygon",
          [](const ArrayLike& corners) { return Footprint::polygon(read_points(corners, "corners")); },
          "corners"_a, "A polygon from an (n, 2) array. It need be neither convex nor centred.")
      .def_prop_ro(
          "corners",
          [](const Footprint& footprint) {
            std::vector<Waypoint> corners;
            for (const auto [ahead, left] : footprint.corners())
              corners.emplace_back(to_shortest_double(ahead), to_shortest_double(left));
            return make_double_array(corners);
          },
          "The outline lies `rounding` outside the polygon with these corners. A circle has one.")
      .def_prop_ro("rounding", make_float_getter<Footprint>(&Footprint::rounding), "A circle's radius, or 0.")
      .def_prop_ro("length", make_float_getter<Footprint>(&Footprint::length), "Of the bounding box.")
      .def_prop_ro("width", make_float_getter<Footprint>(&Footprint::width), "Of the bounding box.")
      .def_prop_ro("outer_radius", make_float_getter<Footprint>(&Footprint::outer_radius),
                   "From the pose to the furthest point of the outline.")
      .def_prop_ro("inner_radius", make_float_getter<Footprint>(&Footprint::inner_radius),
                   "From the pose to the nearest point of the outline, or 0 if the pose is outside.")
      .def("__repr__", &format_properties);

  module.def(
      "exact_clearance",
      [](const OccupancyGrid& grid, const Footprint& footprint, const ArrayLike& pose, double range) {
        const Pose at = read_pose(pose, "pose");
        detail::require(range > 0, "range is ", range, ", but must be above 0");
        const nb::gil_scoped_release release;
        return exact_clearance(grid, footprint, at, range);
      },
      "grid"_a, "footprint"_a, "pose"_a, "range"_a,
      "Gives the distance from the footprint at `pose`, in the map frame, to the nearest blocked cell or "
      "edge of the map. It is 0 in contact, and at most `range`.");
}

void bind_path(nb::module_& module) {
  const PathOptions defaults;
  nb::class_<Path>(module, "Path", "A line to follow in order. Its progress is in metres from the start.")
      .def(
          "__init__",
          [](Path* self, const ArrayLike& points, float spacing, bool starts_in_reverse, bool changes_gear) {
            std::construct_at(self, read_points(points, "points"),
                              PathOptions{spacing, starts_in_reverse, changes_gear});
          },
          "points"_a, nb::kw_only(), "spacing"_a = to_shortest_double(defaults.spacing),
          "starts_in_reverse"_a = defaults.starts_in_reverse, "changes_gear"_a = defaults.changes_gear,
          "Resamples an (n, 2) array every `spacing` metres. With `changes_gear`, the direction of driving "
          "reverses at each cusp.")
      .def_prop_ro("length", make_float_getter<Path>(&Path::length), "In metres.")
      .def(
          "at",
          [](const Path& path, float progress) {
            const PathPoint<float> point = path.at(progress);
            return make_double_array(Pose{point.x, point.y, point.yaw});
          },
          "progress"_a, "Gives the pose (x, y, yaw) of a vehicle at `progress`.")
      .def("track", &Path::track, "progress"_a, "x"_a, "y"_a,
           "Gives the progress of a robot that is now at (x, y). Start from 0, and call it before each "
           "update.")
      .def("__repr__", [](const Path& path) { return detail::concat("<Path of ", path.length(), " m>"); });

  module.def(
      "read_path",
      [](const std::filesystem::path& file) {
        return make_double_array(call_without_gil([&] { return io::read_path(file); }));
      },
      "file"_a,
      "Reads a table of points as an (n, 2) array. Raises ValueError, naming the line and the cause.");
  module.def(
      "clean_recorded_path",
      [](const ArrayLike& points, double max_step_back) {
        const std::vector<Waypoint> recorded = read_waypoints(points, "points");
        return make_double_array(
            call_without_gil([&] { return clean_recorded_path(recorded, max_step_back); }));
      },
      "points"_a, "max_step_back"_a = 0.3,
      "Removes noise, pauses and steps back of up to `max_step_back` metres from an (n, 2) array.");
}

void bind_scans(nb::module_& module) {
  nb::class_<Scan>(module, "Scan", "One sweep of a planar lidar, as in ROS's LaserScan and REP 117.")
      .def(
          "__init__",
          [](Scan* self, const ArrayLike& ranges, double first_angle, double angle_step, float max_range,
             float min_range, const ArrayLike& mount) {
            std::construct_at(self, read_dense<float>(ranges, "ranges", 1, "(rays,)").values, first_angle,
                              angle_step, max_range, read_pose(mount, "mount"), min_range);
          },
          "ranges"_a, nb::kw_only(), "first_angle"_a, "angle_step"_a, "max_range"_a, "min_range"_a = 0.0,
          "mount"_a = make_zero_pose(),
          "Ray i has the angle `first_angle + i * angle_step`. A range of +inf or `max_range` is no return, "
          "-inf is an obstacle nearer than `min_range`, and NaN or 0 is ignored.")
      .def_prop_ro(
          "ranges",
          [](const Scan& scan) { return ArrayView<float>(scan.ranges.data(), {scan.ranges.size()}); },
          "A read-only view, in metres.")
      .def_ro("first_angle", &Scan::first_angle, "In radians from the sensor's heading.")
      .def_ro("angle_step", &Scan::angle_step, "In radians.")
      .def_prop_ro("max_range", make_float_getter<Scan>(&Scan::max_range), "In metres.")
      .def_prop_ro("min_range", make_float_getter<Scan>(&Scan::min_range), "In metres.")
      .def_prop_ro(
          "mount", [](const Scan& scan) { return make_double_array(scan.mount); },
          "The sensor's pose in the robot's frame.")
      .def("__repr__",
           [](const Scan& scan) { return detail::concat("<Scan of ", scan.ranges.size(), " rays>"); });

  module.def(
      "simulate_scan",
      [](const OccupancyGrid& map, const ArrayLike& pose, float max_range, int rays) {
        const Pose at = read_pose(pose, "pose");
        const nb::gil_scoped_release release;
        return simulate_scan(map, at, max_range, rays);
      },
      "map"_a, "pose"_a, "max_range"_a, "rays"_a = 1440,
      "Gives what a 360 degree lidar at `pose` sees of the blocked cells and the edge of the map.");

  nb::class_<ScanMap>(module, "ScanMap", "A navigator's map, with what its scans have shown.")
      .def(nb::init<const OccupancyGrid&>(), "known"_a, "Scans never clear the blocked cells of `known`.")
      .def_static(
          "unexplored",
          [](double resolution, const ArrayLike& corner) {
            return ScanMap::unexplored(resolution, read_pose(corner, "corner"));
          },
          "resolution"_a, "corner"_a = make_zero_pose(),
          "A map with no known cells, which grows with the scans. `corner` is the pose of any cell's corner.")
      .def_prop_ro("grid", &ScanMap::grid, "The cells.")
      .def_prop_ro("explores", &ScanMap::explores, "Whether it began with no known cells.")
      .def("__repr__", &format_properties);
}

}  // namespace

void bind_maps(nb::module_& module) {
  bind_occupancy_grid(module);
  bind_map_fields(module);
  bind_footprint(module);
  bind_path(module);
  bind_scans(module);
}

}  // namespace mppi::python
