#pragma once

#include <string>

#include "cli/command.hpp"

namespace mppi::cli {

struct RaceRequest {
  RunFlags flags;
  std::string centre_line;
  int laps = 1;
};

/// Throws if the input is bad. It does so before the run, and before it touches a file.
ExitStatus race(const RaceRequest& request, const Console& console);

}  // namespace mppi::cli
