#pragma once

// learned/dense.hpp, for sizes that are known only at run time.

#include "mppi/learned/dense.hpp"
#include "mppi/simd.hpp"

namespace mppi::trace {

/// `outputs` needs room for `output_count` rounded up to a whole quad.
template <class S>
MPPI_HD void run_dense(const detail::Quad* weights, S* inputs, S* outputs, int input_count,
                       int output_count) {
  using detail::kQuad;
  constexpr int kSums = detail::sums_at_once<S>(1);
  constexpr int kRun = 4;
  const auto keep_input = [](S& /*input*/) {};
  for (int first = 0; first < output_count; first += kSums) {
    const detail::Quad* const quads = weights + std::ptrdiff_t{first / kQuad} * (input_count + 1);
    const std::size_t offset = first % kQuad;
    S sums[kSums];
    MPPI_UNROLL
    for (int j = 0; j < kSums; ++j) sums[j] = S(quads->value[offset + j]);
    int i = 0;
    for (; i + kRun <= input_count; i += kRun)
      detail::add_products<kRun, 0>(quads + 1 + i, offset, inputs + i, keep_input, sums);
    for (; i < input_count; ++i)
      detail::add_products<1, 0>(quads + 1 + i, offset, inputs + i, keep_input, sums);
    MPPI_UNROLL
    for (int j = 0; j < kSums; ++j) outputs[first + j] = sums[j];
  }
}

/// What generated code calls. The arrays hold packs of `vector_count` registers.
void run_dense_on_packs(Simd simd, int vector_count, const detail::Quad* weights, float* inputs,
                        float* outputs, int input_count, int output_count);

}  // namespace mppi::trace
