#pragma once

#include <vector>

#include "mppi/world/cost_to_go.hpp"

namespace mppi {

/// Replaces each blocked stretch of a path, from `progress` on, by the best route between the free points
/// `lead` metres before and after it. A blocked end is cut off. Gives false if there is no way round some
/// stretch.
bool add_detours(std::vector<Vec<float, 2>>& points, float progress, float lead, const Field& distance,
                 const CostToGoOptions& options);

}  // namespace mppi
