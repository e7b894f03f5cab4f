#pragma once

#include <cstddef>
#include <vector>

namespace mppi::detail {

/// Starts on a cache line and is zeroed, so that no page is first touched during an update.
template <class T>
class AlignedArray {
 public:
  explicit AlignedArray(std::size_t size) : lines_(size / kPerLine + 1) {}
  T* at(std::ptrdiff_t index) { return reinterpret_cast<T*>(lines_.data()) + index; }
  const T* at(std::ptrdiff_t index) const { return reinterpret_cast<const T*>(lines_.data()) + index; }

 private:
  static constexpr std::size_t kPerLine = 64 / sizeof(T);
  struct alignas(64) Line {
    T values[kPerLine];
  };
  std::vector<Line> lines_;
};

}  // namespace mppi::detail
