#pragma once

#include "mppi/model.hpp"
#include "mppi/world/field.hpp"
#include "mppi/world/occupancy_grid.hpp"

namespace mppi::costs {

/// The value of a field under the robot: rough ground, a lane to keep out of, an inflated cost map. It
/// forbids nothing. The state must begin with x and y.
struct CostMap {
  Field values;
  Vec<float, 2> origin{0, 0};  ///< Where the field's first node lies.

  template <class S, int N, class Control>
  MPPI_HD S running(const Vec<S, N>& x, const Control& /*u*/, Step /*when*/) const {
    return values.at(x[0] - origin[0], x[1] - origin[1]);
  }
};

/// In the grid frame. An occupancy of 0 to 100 costs 0 to 1 at the centre of its cell.
CostMap make_cost_map(const OccupancyGrid& grid, float unknown_cost = 1.0F);

}  // namespace mppi::costs
