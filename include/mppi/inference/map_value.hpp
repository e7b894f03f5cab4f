// The bridge from a linearly solvable MDP on a map to the MPPI controller.
#pragma once

#include "mppi/inference/bellman.hpp"
#include "mppi/math/vec.hpp"
#include "mppi/world/field.hpp"

namespace mppi::inference {

struct MapValueOptions {
  /// Places nearer to an obstacle than this are blocked. The MDP's states are about half of it apart.
  float radius = 0.2F;
  /// The cost q of each move of the walk. Lower values give rounder contours and a stronger liking for wide
  /// routes, and take longer to solve.
  double step_cost = 0.5;
  BellmanOptions solver;
};

struct MapValue {
  /// In the grid frame, and scaled to rise by one a metre along a clear row or column. Blocked and cut-off
  /// places hold more than any other. Give it to costs::WithTerminalValue.
  Field value;
  Convergence convergence;
};

/// The first-exit value of a random walk on the free part of a distance field, which ends at `goal`.
MapValue solve_map_value(const Field& distance, const Vec<float, 2>& goal,
                         const MapValueOptions& options = {});

}  // namespace mppi::inference
