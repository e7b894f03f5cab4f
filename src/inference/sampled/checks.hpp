// Input checks of the sampled methods. Each throws std::invalid_argument naming the cause.
#pragma once

#include <cmath>
#include <limits>
#include <string_view>

#include "mppi/detail/require.hpp"
#include "mppi/inference/table.hpp"

namespace mppi::inference::sampled {

using detail::concat;
using detail::require;
using detail::require_between;

/// Samples are floats, and their squares must be too.
inline constexpr double kLargest = 1e18;
inline constexpr double kSmallest = 1 / kLargest;
/// The most numbers that one call keeps in memory.
inline constexpr double kMaxNumbers = 2.5e8;
inline constexpr int kMaxRounds = 1'000'000;
inline constexpr double kInfinite = std::numeric_limits<double>::infinity();

inline void check_count(std::string_view name, std::size_t count, int most) {
  require_between(name, static_cast<double>(count), 1, most);
}

inline void check_list(std::string_view name, const std::vector<double>& list, std::size_t size,
                       double lowest = -kLargest, double highest = kLargest) {
  require(list.size() == size, name, " has ", list.size(), " entries, but must have ", size);
  for (std::size_t i = 0; i < size; ++i) {
    if (!(list[i] >= lowest && list[i] <= highest)) {
      require_between(concat(name, "[", i, "]"), list[i], lowest, highest);
    }
  }
}

inline void check_table(std::string_view name, const Table& table, std::size_t rows, std::size_t columns,
                        double lowest = -kLargest) {
  require(table.size() == rows, name, " has ", table.size(), " rows, but must have ", rows);
  for (std::size_t i = 0; i < rows; ++i) {
    check_list(std::string(name) + '[' + std::to_string(i) + ']', table[i], columns, lowest);
  }
}

}  // namespace mppi::inference::sampled
