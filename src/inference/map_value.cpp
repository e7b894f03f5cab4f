#include "mppi/inference/map_value.hpp"

#include <algorithm>
#include <cmath>

#include "mppi/detail/require.hpp"
#include "mppi/inference/lmdp_grid.hpp"

namespace mppi::inference {

MapValue solve_map_value(const Field& distance, const Vec<float, 2>& goal, const MapValueOptions& options) {
  using detail::require;
  require(options.radius > 0 && options.radius <= 1e3F, "MapValueOptions::radius is ", options.radius,
          ", but must be above 0 and at most 1000 m");
  detail::require_between("MapValueOptions::step_cost", options.step_cost, 1e-3, 100);
  // A wall blocks a band twice the radius wide, so states this close cannot step over one.
  const int stride = std::max(1, static_cast<int>(0.5F * options.radius / distance.spacing()));
  const int columns = (distance.columns() - 1) / stride + 1;
  const int rows = (distance.rows() - 1) / stride + 1;
  const float spacing = distance.spacing() * static_cast<float>(stride);
  std::vector<double> cost;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      const bool free =
          distance.values()[(std::size_t{1} * row * distance.columns() + column) * stride] >= options.radius;
      cost.push_back(free ? options.step_cost : std::numeric_limits<double>::infinity());
    }
  }
  const Vec<float, 2> node = (goal / spacing).array().round();
  require(node.allFinite() && node.minCoeff() >= 0 && node[0] < static_cast<float>(columns) &&
              node[1] < static_cast<float>(rows),
          "the goal (", goal[0], ", ", goal[1], ") is off the map");
  const GridCell exit{static_cast<int>(node[0]), static_cast<int>(node[1])};
  require(is_finite(cost[exit.y * columns + exit.x]), "the goal (", goal[0], ", ", goal[1], ") is within ",
          options.radius, " m of an obstacle");

  const LmdpSolution solution = solve_grid(columns, rows, cost, {exit}, options.solver);
  // A value that rises by k a move along a row solves the Bellman equation where e^q = (cosh k + 1) / 2.
  const double metres = spacing / std::acosh(2 * std::exp(options.step_cost) - 1);
  double highest = 0;
  for (const double value : solution.value) highest = is_finite(value) ? std::max(highest, value) : highest;
  std::vector<float> values(solution.value.size());
  std::ranges::transform(solution.value, values.begin(), [&](double value) {
    return static_cast<float>(std::min(value, 2 * highest + 1) * metres);
  });
  return {{columns, rows, spacing, std::move(values)}, solution.convergence};
}

}  // namespace mppi::inference
