#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "mppi/options.hpp"

namespace mppi::io {

/// How a simulated robot differs from the controller's model, as a real one does. The controller is not told.
struct Plant {
  double lag = 0;          ///< Seconds: the time constant with which the drive follows its commands.
  double delay = 0;        ///< Seconds before a command reaches the drive.
  double speed_error = 0;  ///< At 0.1 the robot goes 10% faster than it is told to, and at -0.1 slower.
  double pose_noise = 0;   ///< Metres: the standard deviation of the measured x and y.
  double yaw_noise = 0;    ///< Radians, likewise.
  double grip = 1;         ///< A factor on the acceleration that the tyres can give.

  bool operator==(const Plant&) const = default;
};

struct Settings {
  Options options;
  Plant plant;
  /// Named numbers for your own model or cost, such as the weights that a tuner found. The library only
  /// stores them.
  std::map<std::string, std::vector<float>> parameters;
};

/// Reads a YAML file whose keys are the fields of Options, `plant` with those of Plant, and `parameters` with
/// any names. What the file leaves out stays as in `defaults`. Throws std::invalid_argument, naming the file
/// and the cause; for an unknown key, that includes the nearest known one. Link `mppi::io`.
Settings read_settings(const std::filesystem::path& file, const Settings& defaults = {});

/// Writes what differs from the defaults, and replaces the file in one step. Throws std::runtime_error if it
/// cannot.
void write_settings(const std::filesystem::path& file, const Settings& settings);

inline Options read_options(const std::filesystem::path& file, const Options& defaults = {}) {
  return read_settings(file, {defaults, {}, {}}).options;
}

}  // namespace mppi::io
