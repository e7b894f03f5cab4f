#pragma once

// Finds a network's layers among named arrays, and lays their weights out for learned/dense.hpp.

#include <span>

#include "mppi/buffer.hpp"
#include "mppi/learned/arrays.hpp"
#include "mppi/learned/quad.hpp"

namespace mppi::detail {

/// Layer after layer, and for each four of its outputs, their biases and then a quad for each input. Zeros
/// fill up the last four.
using NetworkWeights = Buffer<Quad>;

/// The layers of a perceptron with these widths. They must use up the arrays.
NetworkWeights mlp_layers(Arrays arrays, std::span<const int> widths);

/// The widths of the perceptron that the arrays hold, for callers that have no type to state them.
std::vector<int> find_mlp_widths(const Arrays& arrays);

struct LstmShape {
  int input_count = 0;
  int hidden_count = 0;
  int layer_count = 0;
};

/// Likewise.
LstmShape find_lstm_shape(const Arrays& arrays);

/// Removes the layers of an LSTM from the arrays. A layer's inputs are those from below and then its own
/// hidden state. Its outputs are the input, forget, cell and output gates of each unit in turn.
NetworkWeights take_lstm_layers(Arrays& arrays, int inputs, int hidden, int layers);

}  // namespace mppi::detail
