#pragma once

namespace emulator {

struct Grid {
  /// Faults unless the kernel was launched as a cooperative one.
  void sync() const;
};

}  // namespace emulator

namespace cooperative_groups {
inline emulator::Grid this_grid() { return {}; }
}  // namespace cooperative_groups
