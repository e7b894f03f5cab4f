#pragma once

#include <vector>

#include "mppi/buffer.hpp"
#include "mppi/math/vec.hpp"

namespace mppi {

struct PathOptions {
  /// Metres between the nodes that the path is resampled to. A cusp or a corner counts as reached within
  /// this.
  float spacing = 0.02F;
  /// Whether the first stretch is driven backwards. Each cusp, a turn of over 150 degrees, changes gear.
  bool starts_in_reverse = false;
  /// False for a robot that turns round at a cusp instead.
  bool changes_gear = true;
};

template <class S>
struct PathPoint {
  S x, y;
  S along_x, along_y;  ///< The unit direction of travel.
  S yaw;               ///< The way a vehicle faces there, which is the opposite in reverse.
};

/// A line through points, to be followed in order. A place on it is its *progress*: metres from the start.
/// Progress only ever creeps forward, so a part that merely lies nearby, across a hairpin or at a crossing,
/// is never taken for the present one.
class Path {
 public:
  using PointerFree = Path;

  /// Throws std::invalid_argument unless there are two different finite points.
  explicit Path(const std::vector<Vec<float, 2>>& points, const PathOptions& options = {});

  MPPI_HD float length() const { return length_; }

  template <class S>
  MPPI_HD PathPoint<S> at(const S& progress) const {
    using detail::to_float, detail::truncate;
    const S bounded = mppi::min(mppi::max(0.0F, progress), length_);
    const auto node = truncate(bounded / spacing_ + 0.5F);
    S read[kNodeFloats + 1];
    nodes_.read_pairs(node * kNodeFloats, 2, read);
    PathPoint<S> point{.x = read[0], .y = read[1], .along_x = read[2], .along_y = read[3], .yaw = read[4]};
    const S beyond = bounded - to_float(node) * spacing_;
    point.x += beyond * point.along_x;
    point.y += beyond * point.along_y;
    return point;
  }

  /// Moves `progress` on towards (x, y), by at most `reach`. `point` must be `at(progress)`.
  template <class S>
  MPPI_HD S advance(const S& progress, const PathPoint<S>& point, const S& x, const S& y,
                    const S& reach) const {
    const S ahead = (x - point.x) * point.along_x + (y - point.y) * point.along_y;
    return mppi::min(progress + mppi::clamp(ahead, 0.0F, reach), length_);
  }

  /// The progress of a robot that is now at (x, y). Start from 0, and call it before each update.
  float track(float progress, float x, float y) const noexcept;

 private:
  static constexpr std::uint32_t kNodeFloats = 5;

  Buffer<float> nodes_;
  float spacing_ = 1;
  float length_ = 0;
};

}  // namespace mppi
