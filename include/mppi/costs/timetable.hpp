#pragma once

#include <vector>

#include "mppi/buffer.hpp"
#include "mppi/math/vec.hpp"

namespace mppi {
namespace detail {

/// Rows of floats at even times, read by linear interpolation. The first and last rows hold outside.
class TimedRows {
 public:
  using PointerFree = TimedRows;

  /// Where a time falls.
  struct Place {
    int before, after;  // the rows' first elements
    float fraction;
  };

  TimedRows() = default;
  /// `what` names the rows in an error.
  TimedRows(std::vector<float> values, int width, float interval, float start, const char* what);

  MPPI_HD Place locate(float time) const {
    const float row = mppi::min(mppi::max(0.0F, (time - start_) * per_second_), static_cast<float>(last_));
    const auto before = static_cast<int>(row);
    return {before * width_, mppi::min(before + 1, last_) * width_, row - static_cast<float>(before)};
  }

  template <int Count>
  MPPI_HD Vec<float, Count> read(const Place& place, int column = 0) const {
    Vec<float, Count> values;
    MPPI_UNROLL
    for (int i = 0; i < Count; ++i) {
      const float before = values_[place.before + column + i];
      values[i] = before + place.fraction * (values_[place.after + column + i] - before);
    }
    return values;
  }

 private:
  Buffer<float> values_;
  int width_ = 0;
  int last_ = 0;
  float start_ = 0;
  float per_second_ = 0;
};

}  // namespace detail

/// Vectors at even times, joined by straight lines. The first and the last hold before and after.
template <int Count>
class Timetable {
 public:
  using PointerFree = Timetable;

  /// Zero at all times.
  Timetable() = default;

  /// Point `i` is for `start + i * interval` seconds. Throws std::invalid_argument unless there is one, all
  /// is finite, and the interval is above 0.
  Timetable(const std::vector<Vec<float, Count>>& points, float interval, float start = 0) {
    std::vector<float> values;
    for (const Vec<float, Count>& point : points) values.insert(values.end(), point.begin(), point.end());
    rows_ = {std::move(values), Count, interval, start, "the timetable"};
  }

  MPPI_HD Vec<float, Count> at(float time) const { return rows_.template read<Count>(rows_.locate(time)); }

 private:
  detail::TimedRows rows_;
};

}  // namespace mppi
