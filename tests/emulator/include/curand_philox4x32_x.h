#pragma once

#include <cuda_runtime.h>

#include <cstdint>

/// Philox4x32-10 as its paper states it, and apart from the library's version.
inline uint4 curand_Philox4x32_10(uint4 counter, uint2 key) {  // NOLINT(readability-identifier-naming)
  for (int round = 0; round < 10; ++round, key = {key.x + 0x9E3779B9U, key.y + 0xBB67AE85U}) {
    const std::uint64_t first = std::uint64_t{0xD2511F53U} * counter.x;
    const std::uint64_t second = std::uint64_t{0xCD9E8D57U} * counter.z;
    counter = {static_cast<unsigned>(second >> 32U) ^ counter.y ^ key.x, static_cast<unsigned>(second),
               static_cast<unsigned>(first >> 32U) ^ counter.w ^ key.y, static_cast<unsigned>(first)};
  }
  return counter;
}
