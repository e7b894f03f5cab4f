#pragma once

#include <algorithm>
#include <cmath>

#include "mppi/world/occupancy_grid.hpp"

namespace mppi::test {

/// Fills the cells whose centres are in the box, which is in metres of the grid frame.
inline void fill(OccupancyGrid& grid, double left, double bottom, double right, double top,
                 std::int8_t value = OccupancyGrid::kOccupied) {
  const auto cell = [&](double metres) { return static_cast<int>(std::lround(metres / grid.resolution())); };
  for (int row = cell(bottom); row < cell(top); ++row) {
    for (int column = cell(left); column < cell(right); ++column) grid.set(column, row, value);
  }
}

/// A check that shares nothing with the library's: whether any of many points of the rectangle, 2 mm apart on
/// its outline, lies in a blocked cell.
inline bool touches(const OccupancyGrid& grid, const Pose& pose, double length = 0.42, double width = 0.33) {
  const Pose at = grid.to_grid(pose);
  const double cos = std::cos(at.yaw);
  const double sin = std::sin(at.yaw);
  const auto blocked = [&](double ahead, double left) {
    return grid.blocked(static_cast<int>(std::floor((at.x + ahead * cos - left * sin) / grid.resolution())),
                        static_cast<int>(std::floor((at.y + ahead * sin + left * cos) / grid.resolution())));
  };
  const int points = static_cast<int>(std::max(length, width) / 0.002);
  for (int point = 0; point <= points; ++point) {
    const double share = static_cast<double>(point) / points - 0.5;
    for (const double side : {-0.5, 0.5}) {
      if (blocked(share * length, side * width) || blocked(side * length, share * width)) return true;
    }
  }
  return false;
}

/// The same, at poses at most 1 cm or 0.02 rad apart on the way from one to the other.
inline bool touches_between(const OccupancyGrid& grid, const Pose& from, const Pose& to, double length = 0.42,
                            double width = 0.33) {
  const int parts = 1 + static_cast<int>(std::hypot(to.x - from.x, to.y - from.y) / 0.01 +
                                         std::abs(to.yaw - from.yaw) / 0.02);
  for (int part = 0; part <= parts; ++part) {
    const double share = static_cast<double>(part) / parts;
    if (touches(grid,
                {std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share),
                 std::lerp(from.yaw, to.yaw, share)},
                length, width))
      return true;
  }
  return false;
}

}  // namespace mppi::test
