#pragma once

#include <array>

#include "mppi/learned/dense.hpp"
#include "mppi/learned/layers.hpp"
#include "mppi/math/vec.hpp"

namespace mppi {

/// A multi-layer perceptron, such as `Mlp<Tanh, 6, 32, 32, 4>`. The widths run from the inputs to the
/// outputs, and every layer but the last is followed by `Activation`.
template <class Activation, int... Widths>
class Mlp {
  static_assert(sizeof...(Widths) >= 2 && ((Widths > 0) && ...), "An Mlp needs two or more widths above 0.");
  static constexpr std::array kWidths{Widths...};

 public:
  static constexpr int kInputs = kWidths.front(), kOutputs = kWidths.back(), kMemory = 0;
  using PointerFree = Mlp;

  /// Throws std::invalid_argument unless the arrays are exactly the layers of this network.
  explicit Mlp(Arrays arrays) : weights_(detail::mlp_layers(std::move(arrays), kWidths)) {}

  template <class S>
  MPPI_HD Vec<S, kOutputs> operator()(const Vec<S, kInputs>& inputs) const {
    S copy[kInputs];
    detail::copy_values<kInputs>(inputs.data(), copy);
    Vec<S, kOutputs> outputs;
    layers<Identity, Widths...>(weights_.data(), copy, outputs.data());
    return outputs;
  }

 private:
  template <class Before, int Inputs, int Outputs, int... Later, class S>
  MPPI_HD static void layers(const detail::Quad* weights, S* inputs, S* outputs) {
    if constexpr (sizeof...(Later) == 0) {
      detail::dense<Before, Inputs, Outputs>(weights, inputs, outputs);
    } else {
      S hidden[Outputs];
      detail::dense<Before, Inputs, Outputs>(weights, inputs, hidden);
      layers<Activation, Outputs, Later...>(weights, hidden, outputs);
    }
  }

  detail::NetworkWeights weights_;
};

template <int Inputs, int Outputs>
using Linear = Mlp<Identity, Inputs, Outputs>;

}  // namespace mppi
