#pragma once

// The CPU code of a traced program, as LLVM IR. The library has no compiler: the caller compiles it.

#include "trace/llvm_function.hpp"
#include "trace/program.hpp"

namespace mppi::trace {

/// `values` is a pack for each state component, then for the cost so far, then for each entry of the memory.
struct RolloutFunctions {
  /// Writes the memory of the first state.
  void (*start)(float* values, const void* cost) = nullptr;
  /// Takes the steps from `first` up to `end`, which is greater. `drift` may be null.
  void (*advance)(float* values, const void* cost, const void* model, const float* controls,
                  std::int64_t step_pitch, std::int64_t channel_pitch, int first, int end,
                  const float* drift) = nullptr;
  /// Writes the terminal cost.
  void (*finish)(const float* values, const void* cost, float* terminal) = nullptr;
  /// In a large program, `advance` takes only the first step. Out of a loop, LLVM would hoist thousands of
  /// constants, and then be slow to spill them.
  bool advances_one_step = false;
};

/// Wide packs hide latency, but a large program spills from them and takes longer to compile.
PackShape choose_pack_shape(const Program& program, Simd simd);

struct LlvmModule {
  std::string text;
  bool is_large = false;  // it takes seconds to optimise
};

/// Defines those functions as `start`, `advance` and `finish`.
LlvmModule generate_llvm_module(const Program& program, const PackShape& shape);

}  // namespace mppi::trace
