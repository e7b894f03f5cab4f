#include "mppi/world/path.hpp"

#include <cmath>

#include "mppi/detail/require.hpp"

namespace mppi {
namespace {

using detail::require;
using Point = Vec<double, 2>;

constexpr double kMaxNodes = 4e6;
constexpr double kCuspCosine = -0.866;

struct Segment {
  Point start;
  Point along;
  double progress;  // at its start
  bool reverse;
};

}  // namespace

Path::Path(const std::vector<Vec<float, 2>>& points, const PathOptions& options) {
  require(options.spacing > 0, "PathOptions::spacing is ", options.spacing, ", but must be above 0");
  std::vector<Segment> segments;
  double length = 0;
  bool reverse = options.starts_in_reverse;
  for (std::size_t i = 0, from = 0; i < points.size(); ++i) {
    require(points[i].allFinite(), "point ", i, " of the path is not finite");
    const Point step = (points[i] - points[from]).cast<double>();
    // The direction between points that all but coincide is noise, and could pass for a cusp.
    if (step.norm() <= 0.1 * options.spacing) continue;
    if (options.changes_gear && !segments.empty() &&
        segments.back().along.dot(step.normalized()) < kCuspCosine)
      reverse = !reverse;
    segments.push_back({points[from].cast<double>(), step.normalized(), length, reverse});
    length += step.norm();
    from = i;
  }
  require(!segments.empty(), "a path needs at least two different points");
  const double gaps = std::ceil(length / options.spacing);
  require(gaps <= kMaxNodes, "the path is ", length, " m long, which at a spacing of ", options.spacing,
          " m is past the limit of ", kMaxNodes, " nodes");

  std::vector<float> nodes;
  auto segment = segments.begin();
  for (int node = 0; node <= gaps; ++node) {
    const double progress = length * node / gaps;
    while (segment + 1 != segments.end() && segment[1].progress <= progress) ++segment;
    const Point at = segment->start + (progress - segment->progress) * segment->along;
    const Point facing = segment->reverse ? Point(-segment->along) : segment->along;
    for (const double value :
         {at.x(), at.y(), segment->along.x(), segment->along.y(), std::atan2(facing.y(), facing.x())}) {
      nodes.push_back(static_cast<float>(value));
    }
  }
  nodes_ = Buffer(std::move(nodes));
  spacing_ = static_cast<float>(length / gaps);
  length_ = static_cast<float>(length);
}

float Path::track(float progress, float x, float y) const noexcept {
  while (true) {
    const float next = advance(progress, at(progress), x, y, spacing_);
    // The last small step counts too, or a robot could pass the end and leave its progress just short of it.
    if (!(next > progress + 1e-3F * spacing_)) return next > progress ? next : progress;
    progress = next;
  }
}

}  // namespace mppi
