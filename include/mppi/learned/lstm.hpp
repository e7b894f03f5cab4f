#pragma once

#include "mppi/learned/mlp.hpp"

namespace mppi {
namespace detail {

/// Moves a unit's cell state on, and gives its hidden state.
template <class S>
MPPI_HD S advance_lstm_unit(const S* gates, S& cell) {
  cell = Sigmoid::apply(gates[1]) * cell + Sigmoid::apply(gates[0]) * Tanh::apply(gates[2]);
  return Sigmoid::apply(gates[3]) * Tanh::apply(cell);
}

}  // namespace detail

/// PyTorch's `LSTM(Inputs, Hidden, num_layers=Layers)`, whose hidden state goes through `Head` to make the
/// outputs: `Lstm<3, 16, Linear<16, 2>>`, or any other Mlp there.
template <int Inputs, int Hidden, class Head, int Layers = 1>
class Lstm {
  static_assert(Head::kInputs == Hidden, "The head of an Lstm takes its hidden state.");
  static_assert(Inputs > 0 && Layers > 0, "An Lstm needs an input and a layer.");

 public:
  /// The memory is the hidden state and then the cell state, for each layer in turn. It starts as zeros.
  static constexpr int kInputs = Inputs, kOutputs = Head::kOutputs, kMemory = 2 * Hidden * Layers;
  using PointerFree = Lstm;

  /// Throws std::invalid_argument unless the arrays are exactly those of the LSTM and its head.
  explicit Lstm(Arrays arrays)
      : weights_(detail::take_lstm_layers(arrays, Inputs, Hidden, Layers)), head_(std::move(arrays)) {}

  /// Takes in one step of a sequence, and moves the memory on.
  template <class S>
  MPPI_HD Vec<S, kOutputs> operator()(const Vec<S, Inputs>& inputs, Vec<S, kMemory>& memory) const {
    constexpr std::ptrdiff_t kOwn = std::ptrdiff_t{2} * Hidden;
    const detail::Quad* weights = weights_.data();
    advance<Inputs>(weights, inputs.data(), memory.data());
    MPPI_UNROLL_BY(1, Layers)
    for (int layer = 1; layer < Layers; ++layer)
      advance<Hidden>(weights, memory.data() + (layer - 1) * kOwn, memory.data() + layer * kOwn);
    Vec<S, Hidden> top;
    detail::copy_values<Hidden>(memory.data() + (Layers - 1) * kOwn, top.data());
    return head_(top);
  }

 private:
  template <int Below, class S>
  MPPI_HD static void advance(const detail::Quad*& weights, const S* below, S* memory) {
    S inputs[Below + Hidden];
    detail::copy_values<Below>(below, inputs);
    detail::copy_values<Hidden>(memory, inputs + Below);
    constexpr int kUnits = detail::quads_at_once(Hidden);  // a unit's four gates are one quad
    MPPI_UNROLL_BY(1, detail::gpu_unrolling(Below + 2 * Hidden + kMemory))
    for (std::ptrdiff_t first = 0; first < Hidden; first += kUnits) {
      S gates[detail::kQuad * kUnits];
      detail::dense<Identity, Below + Hidden, detail::kQuad * kUnits>(weights, inputs, gates);
      MPPI_UNROLL_BY(1, kUnits)
      for (std::ptrdiff_t unit = 0; unit < kUnits; ++unit) {
        memory[first + unit] =
            detail::advance_lstm_unit(gates + unit * detail::kQuad, memory[Hidden + first + unit]);
      }
    }
  }

  detail::NetworkWeights weights_;
  Head head_;
};

}  // namespace mppi
