#include "mppi/world/scan.hpp"

#include <numbers>

#include "mppi/detail/require.hpp"
#include "world/ray.hpp"

namespace mppi {

Scan simulate_scan(const OccupancyGrid& map, const Pose& pose, float max_range, int rays) {
  detail::require(max_range > 0 && rays > 0, "a scan of ", rays, " rays and ", max_range,
                  " m was asked for, but both must be above 0");
  Scan scan{
      .ranges = std::vector<float>(rays), .angle_step = 2 * std::numbers::pi / rays, .max_range = max_range};
  // Off the axes, where a ray could run along the boundary between cells.
  scan.first_angle = 0.3 * scan.angle_step;
  const Pose from = map.to_grid(pose);
  const bool on_the_map = map.covers(from) && std::isfinite(from.yaw);
  for (int i = 0; i < rays && on_the_map; ++i) {
    double range = 0;
    for (Ray ray({from.x, from.y, from.yaw + scan.first_angle + i * scan.angle_step}, map.resolution());
         range < max_range && !map.blocked(ray.column(), ray.row()); ray.advance())
      range = ray.exit();
    scan.ranges[i] = std::min(static_cast<float>(range), max_range);
  }
  return scan;
}

}  // namespace mppi
