#pragma once

namespace mppi::detail {

inline constexpr int kQuad = 4;

/// What one input adds to four outputs. A GPU reads it with one instruction.
struct alignas(16) Quad {
  float value[kQuad];
};

}  // namespace mppi::detail
