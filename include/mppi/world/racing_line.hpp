#pragma once

#include <vector>

#include "mppi/math/vec.hpp"
#include "mppi/world/field.hpp"

namespace mppi {

struct RacingLineOptions {
  /// Metres to keep from the walls, where the track is wide enough.
  float clearance = 0.3F;
  /// Metres: the tightest bend that can be taken at top speed. Tighter ones are opened out.
  float easy_radius = 7.0F;
};

/// Pulls a closed centre line taut between the walls of a distance field, like a springy band: it gets short
/// and its bends open out. It strays from the centre line by no more than the track's usual width, so it
/// takes no short cut through a gap in a wall. The result starts level with the first point.
std::vector<Vec<float, 2>> make_racing_line(const Field& distance,
                                            const std::vector<Vec<float, 2>>& centre_line,
                                            const RacingLineOptions& options = {});

}  // namespace mppi
