#pragma once

// What keeps a layer's sums in registers, on each kind of processor. Nothing here changes a result.

#include "mppi/learned/quad.hpp"
#include "mppi/math/primitives.hpp"

namespace mppi::detail {

/// How many quads of sums one rollout forms side by side, to hide the latency of a multiply-add.
MPPI_HD constexpr int quads_at_once(int quads) {
  if (quads % 4 == 0) return 4;
  return quads % 2 == 0 ? 2 : 1;
}

/// A pack is four registers wide, so two sums are as many as AVX2 has room for.
template <class S>
MPPI_HD constexpr int sums_at_once(int quads) {
  return LanePack<S> ? 2 : kQuad * quads_at_once(quads);
}

/// A GPU keeps an array in registers only if its loops are unrolled, and a thread has 255 of them. A layer
/// with more values than fit goes through local memory.
MPPI_HD constexpr int gpu_unrolling(int values) { return values <= 128 ? 128 : 1; }

#ifdef __CUDA_ARCH__
inline constexpr bool kOnGpu = true;
#else
inline constexpr bool kOnGpu = false;
#endif

/// On a GPU, the work on twelve quads covers the wait for the next twelve. On the CPU, GCC vectorises one
/// rollout's sums well only in straight code.
template <class S>
MPPI_HD constexpr int inputs_at_once(int sums) {
  if (kOnGpu) return 12 * kQuad / sums;
  return LanePack<S> ? 8 : 64;
}

/// The weights from `Inputs` inputs to `Sums` sums. A GPU loads them all now, 16 bytes at a time, and the CPU
/// loads each when it is used.
template <int Inputs, int Sums, std::size_t QuadsApart>
class WeightTile {
 public:
#ifdef __CUDA_ARCH__
  __device__ WeightTile(const Quad* quads, std::size_t /*offset*/) {
    MPPI_UNROLL
    for (int i = 0; i < Inputs * kQuads; ++i) {
      const float4 all = __ldg(reinterpret_cast<const float4*>(quads + i % kQuads * QuadsApart + i / kQuads));
      quads_[i] = {{all.x, all.y, all.z, all.w}};
    }
  }
  __device__ float operator()(int input, int sum) const {
    return quads_[input * kQuads + sum / kQuad].value[sum % kQuad];
  }

 private:
  static constexpr int kQuads = Sums / kQuad;
  Quad quads_[Inputs * kQuads];
#else
  /// The first sum's weights are at `offset` in their quads.
  WeightTile(const Quad* quads, std::size_t offset) : quads_(quads), offset_(offset) {}
  float operator()(int input, int sum) const {
    return quads_[sum / kQuad * QuadsApart + input].value[offset_ + sum % kQuad];
  }

 private:
  const Quad* quads_;
  std::size_t offset_;
#endif
};

/// nvcc moves no instruction across this one, which only ticks a profiler's counter. Left alone, it loads
/// weights so far ahead that it runs out of registers.
MPPI_HD inline void end_gpu_stage() {
#ifdef __CUDA_ARCH__
  asm volatile("pmevent 1;");
#endif
}

/// Holds a pack that was just read in registers. GCC would load it again at each use, and loads would set the
/// pace.
template <class S>
MPPI_HD void keep_loaded() {
  if constexpr (LanePack<S>) asm volatile("" ::: "memory");
}

/// Puts away, as before a call, what the rollout holds in vector registers. GCC would rather keep that there,
/// and the sums in memory.
template <class S>
MPPI_HD void free_registers() {
#if defined(__x86_64__) && !defined(__CUDACC__)
  if constexpr (LanePack<S>) {
    // clang-format off
    asm volatile("" ::: "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
                        "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
    // clang-format on
  }
#endif
}

}  // namespace mppi::detail
