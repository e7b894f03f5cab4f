#pragma once

// The matrix product at the heart of every network, for one rollout or a pack of them.

#include "mppi/learned/activations.hpp"
#include "mppi/learned/registers.hpp"

namespace mppi::detail {

template <int Count, class S>
MPPI_HD void copy_values(const S* from, S* to) {
  MPPI_UNROLL_BY(16, gpu_unrolling(Count))
  for (int i = 0; i < Count; ++i) to[i] = from[i];
}

/// Adds what `Count` inputs give to each sum, after `prepare` has been called on each of them.
template <int Count, std::size_t QuadsApart, class S, int Sums, class Prepare>
MPPI_HD void add_products(const Quad* quads, std::size_t offset, S* inputs, const Prepare& prepare,
                          S (&sums)[Sums]) {
  const WeightTile<Count, Sums, QuadsApart> weights(quads, offset);
  MPPI_UNROLL
  for (int i = 0; i < Count; ++i) prepare(inputs[i]);
  end_gpu_stage();  // what is above overlaps with the products of the last call
  MPPI_UNROLL_BY(64, 64)
  for (int i = 0; i < Count; ++i) {
    const S input = inputs[i];
    keep_loaded<S>();
    MPPI_UNROLL
    for (int j = 0; j < Sums; ++j) sums[j] = mul_add(input, S(weights(i, j)), sums[j]);
  }
}

/// `outputs` = weights * Activation(`inputs`) + biases. It activates the inputs in place, and moves `weights`
/// on to the next layer's.
template <class Activation, int Inputs, int Outputs, class S>
MPPI_HD void dense(const Quad*& weights, S* inputs, S* outputs) {
  constexpr int kQuads = (Outputs + kQuad - 1) / kQuad;
  constexpr int kSums = sums_at_once<S>(kQuads);
  constexpr int kRun = inputs_at_once<S>(kSums);
  constexpr int kInRuns = Inputs / kRun * kRun;
  constexpr std::size_t kQuadsApart = Inputs + 1;

  // A GPU has slow units for exponentials, which can work beside the multiply-adds.
  constexpr bool kActivateAtFirstUse = kOnGpu && gpu_unrolling(Inputs + Outputs) > 1;
  if constexpr (!kActivateAtFirstUse && !std::same_as<Activation, Identity>) {
    MPPI_UNROLL_BY(1, gpu_unrolling(Inputs))
    for (int i = 0; i < Inputs; ++i) inputs[i] = Activation::apply(inputs[i]);
  }

  MPPI_UNROLL_BY(1, gpu_unrolling(Inputs + Outputs))
  for (std::size_t first = 0; first < Outputs; first += kSums) {
    const auto prepare = [first](S& input) {
      if (kActivateAtFirstUse && first == 0) input = Activation::apply(input);
    };
    const Quad* const quads = weights + first / kQuad * kQuadsApart;
    const std::size_t offset = first % kQuad;
    free_registers<S>();
    const WeightTile<1, kSums, kQuadsApart> biases(quads, offset);
    S sums[kSums];
    MPPI_UNROLL
    for (int j = 0; j < kSums; ++j) sums[j] = S(biases(0, j));
    MPPI_UNROLL_BY(1, gpu_unrolling(Inputs))
    for (int i = 0; i < kInRuns; i += kRun)
      add_products<kRun, kQuadsApart>(quads + 1 + i, offset, inputs + i, prepare, sums);
    if constexpr (kInRuns < Inputs) {
      add_products<Inputs - kInRuns, kQuadsApart>(quads + 1 + kInRuns, offset, inputs + kInRuns, prepare,
                                                  sums);
    }
    MPPI_UNROLL
    for (int j = 0; j < kSums; ++j) {
      if (Outputs % kSums == 0 || first + j < Outputs) outputs[first + j] = sums[j];
    }
  }
  weights += kQuads * kQuadsApart;
}

}  // namespace mppi::detail
