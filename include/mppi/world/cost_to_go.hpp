#pragma once

#include "mppi/math/vec.hpp"
#include "mppi/world/field.hpp"

namespace mppi {

/// What a cost-to-go field holds where no route starts.
inline constexpr float kNoRoute = 1e7F;

struct CostToGoOptions {
  /// Routes keep at least this far from obstacles: half the width that the robot needs.
  float radius = 0.2F;
  /// Nearer to an obstacle than this, a metre counts for more than a metre...
  float comfort = 0.5F;
  /// ...rising to this many at `radius`. Routes then prefer wide gaps, and the middle of them.
  float tightest_factor = 4.0F;
};

/// The length of the best route from each node of a distance field to `goal`, by group marching. It has no
/// local minimum, so a controller that descends it leaves dead ends however short its horizon is.
Field make_cost_to_go(const Field& distance, const Vec<float, 2>& goal, const CostToGoOptions& options = {});

/// The nodes that lead down a cost-to-go field from a point to its goal, or none if there is no route.
std::vector<Vec<float, 2>> trace_route(const Field& cost_to_go, const Vec<float, 2>& from);

}  // namespace mppi
