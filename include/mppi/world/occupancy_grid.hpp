#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace mppi {

/// Metres and radians. In double, because a float cannot hold coordinates such as UTM's to the centimetre.
struct Pose {
  double x = 0;
  double y = 0;
  double yaw = 0;
};

/// A point of a path, in the map frame.
struct Waypoint {
  double x = 0;
  double y = 0;

  bool operator==(const Waypoint&) const = default;
};

/// `pose` as seen from `frame`, with the yaw wrapped.
Pose relative_to(const Pose& frame, const Pose& pose);
/// The reverse: a pose that is given in `frame`, as seen from where `frame` itself is given.
Pose seen_from_outside(const Pose& frame, const Pose& pose);

inline constexpr std::int64_t kMaxMapCells = std::int64_t{1} << 27;  ///< about 11,500 x 11,500

/// Which cells a robot must keep out of. It must also keep inside the map.
struct Blocking {
  int occupancy = 50;  ///< Cells with at least this occupancy.
  bool unknown = true;
};

/// A map as ROS keeps it: rows from the bottom up, each cell 0 (free) to 100 (occupied), or unknown.
///
/// Fields, and the states of controllers that read them, are in the *grid frame*: metres from the lower-left
/// corner, along the rows and the columns. Floats are accurate there wherever the map lies.
class OccupancyGrid {
 public:
  static constexpr std::int8_t kFree = 0, kOccupied = 100, kUnknown = -1;

  /// `origin` is the lower-left corner in the map frame. With no `cells`, all are free.
  OccupancyGrid(int width, int height, double resolution, const Pose& origin = {},
                std::vector<std::int8_t> cells = {});

  int width() const { return width_; }
  int height() const { return height_; }
  double resolution() const { return resolution_; }
  const Pose& origin() const { return origin_; }
  const std::vector<std::int8_t>& cells() const { return cells_; }

  bool contains(int column, int row) const {
    return column >= 0 && column < width_ && row >= 0 && row < height_;
  }

  /// Whether a point of the grid frame is on the map.
  bool covers(const Pose& at) const {
    return at.x >= 0 && at.x / resolution_ < width_ && at.y >= 0 && at.y / resolution_ < height_;
  }

  /// Where a cell is in `cells()`.
  std::size_t index(int column, int row) const { return static_cast<std::size_t>(row) * width_ + column; }

  /// Unknown outside the map.
  std::int8_t at(int column, int row) const {
    return contains(column, row) ? cells_[index(column, row)] : kUnknown;
  }

  /// Throws std::invalid_argument outside the map.
  void set(int column, int row, std::int8_t occupancy);

  bool blocked(int column, int row, const Blocking& blocking = {}) const {
    return !contains(column, row) || blocks(at(column, row), blocking);
  }
  static bool blocks(std::int8_t cell, const Blocking& blocking) {
    // With no branch, so that loops over cells become vectors.
    const auto least = static_cast<std::int8_t>(std::clamp(blocking.occupancy, 0, kOccupied + 1));
    return ((static_cast<int>(cell < 0) & static_cast<int>(blocking.unknown)) |
            static_cast<int>(cell >= least)) != 0;
  }

  /// From the map frame to the grid frame, with the yaw wrapped, and back.
  Pose to_grid(const Pose& pose) const;
  Pose to_map(const Pose& pose) const;

 private:
  int width_;
  int height_;
  double resolution_;
  Pose origin_;
  std::vector<std::int8_t> cells_;
};

}  // namespace mppi
