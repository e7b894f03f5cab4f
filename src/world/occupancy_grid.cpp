#include "mppi/world/occupancy_grid.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "mppi/detail/require.hpp"

namespace mppi {
namespace {

using detail::require;

bool is_occupancy(std::int8_t cell) {
  return cell >= OccupancyGrid::kUnknown && cell <= OccupancyGrid::kOccupied;
}
double wrapped(double angle) { return std::remainder(angle, 2 * std::numbers::pi); }

}  // namespace

OccupancyGrid::OccupancyGrid(int width, int height, double resolution, const Pose& origin,
                             std::vector<std::int8_t> cells)
    : width_(width), height_(height), resolution_(resolution), origin_(origin), cells_(std::move(cells)) {
  const std::int64_t count = std::int64_t{width} * height;
  require(width > 0 && height > 0 && count <= kMaxMapCells, "the map is ", width, " x ", height,
          " cells, but must have from 1 to ", kMaxMapCells);
  require(resolution >= 1e-4 && resolution <= 1e3, "the map's resolution is ", resolution,
          ", but must be from 0.0001 to 1000 m");
  require(std::isfinite(origin.x + origin.y + origin.yaw), "the map's origin is not finite");
  if (cells_.empty()) cells_.assign(count, kFree);
  require(std::ssize(cells_) == count, "the map has ", cells_.size(), " cells, but ", width, " x ", height,
          " is ", count);
  int unsound = 0;
  for (const std::int8_t cell : cells_) unsound += is_occupancy(cell) ? 0 : 1;
  require(unsound == 0, "the map has a cell outside -1 to 100");
}

void OccupancyGrid::set(int column, int row, std::int8_t occupancy) {
  require(contains(column, row), "cell (", column, ", ", row, ") is outside the ", width_, " x ", height_,
          " map");
  require(is_occupancy(occupancy), "the occupancy is ", int{occupancy}, ", but must be from -1 to 100");
  cells_[index(column, row)] = occupancy;
}

Pose OccupancyGrid::to_grid(const Pose& pose) const { return relative_to(origin_, pose); }

Pose OccupancyGrid::to_map(const Pose& pose) const { return seen_from_outside(origin_, pose); }

Pose seen_from_outside(const Pose& frame, const Pose& pose) {
  const double cos = std::cos(frame.yaw);
  const double sin = std::sin(frame.yaw);
  return {frame.x + cos * pose.x - sin * pose.y, frame.y + sin * pose.x + cos * pose.y,
          wrapped(pose.yaw + frame.yaw)};
}

Pose relative_to(const Pose& frame, const Pose& pose) {
  const double cos = std::cos(frame.yaw);
  const double sin = std::sin(frame.yaw);
  const double east = pose.x - frame.x;
  const double north = pose.y - frame.y;
  return {cos * east + sin * north, cos * north - sin * east, wrapped(pose.yaw - frame.yaw)};
}

}  // namespace mppi
