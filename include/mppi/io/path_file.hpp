#pragma once

#include <filesystem>
#include <vector>

#include "mppi/world/occupancy_grid.hpp"

namespace mppi::io {

/// Reads a path or a centre line from a table with one point a row, in metres. The columns are those that a
/// header calls x and y, or else the first two. docs/navigation.md lists the forms that it reads.
/// Throws std::invalid_argument, naming the file, the line and the cause. Link `mppi::io`.
std::vector<Waypoint> read_path(const std::filesystem::path& file);

}  // namespace mppi::io
