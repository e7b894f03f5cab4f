#pragma once

#include <filesystem>

#include "mppi/world/occupancy_grid.hpp"

namespace mppi::io {

/// Reads a map as ROS's map_server does: a YAML file and the PGM, PNG or BMP image that it names.
/// Throws std::invalid_argument, naming the file and the cause. Link `mppi::io`.
OccupancyGrid read_ros_map(const std::filesystem::path& yaml_file);

/// The image that the YAML file names.
std::filesystem::path ros_map_image(const std::filesystem::path& yaml_file);

}  // namespace mppi::io
