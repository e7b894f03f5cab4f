#include "mppi/learned/layers.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "mppi/detail/require.hpp"

namespace mppi {
namespace {

using detail::concat;
using detail::kQuad;
using detail::require;
using Shape = std::vector<std::size_t>;

std::string describe(const Shape& shape) {
  std::string text;
  for (const std::size_t size : shape) text += concat(text.empty() ? "" : ", ", size);
  return "(" + text + ")";
}

std::string describe(const Arrays& arrays) {
  constexpr std::size_t kMostShown = 12;
  std::string text;
  for (std::size_t i = 0; i < std::min(arrays.list.size(), kMostShown); ++i)
    text += concat(i == 0 ? "" : ", ", arrays.list[i].name, " ", describe(arrays.list[i].shape));
  return arrays.list.empty() ? "none" : text + (arrays.list.size() > kMostShown ? ", ..." : "");
}

bool has(const Arrays& arrays, const std::string& name) {
  return std::ranges::any_of(arrays.list, [&](const NamedArray& a) { return a.name == name; });
}

std::vector<float> take_values(Arrays& arrays, const std::string& name, int rows, int columns) {
  NamedArray array = arrays.take(name);
  const Shape wanted =
      columns == 1 && array.shape.size() == 1 ? Shape(1, rows) : Shape{0U + rows, 0U + columns};
  require(array.shape == wanted, arrays.source, ": ", name, " has the shape ", describe(array.shape),
          ", but the network needs ", rows, " x ", columns);
  require(!array.is_integer, arrays.source, ": ", name,
          " holds integers, but weights must be floats; dequantise it first");
  require(array.values.size() == std::size_t{1} * rows * columns, arrays.source, ": ", name, " has ",
          array.values.size(), " values, which do not fill its shape");
  require(std::ranges::all_of(array.values, [](float x) { return std::isfinite(x); }), arrays.source, ": ",
          name, " holds a value that is not finite");
  return std::move(array.values);
}

/// A layer may have been made without one.
std::vector<float> take_bias(Arrays& arrays, const std::string& name, int rows) {
  return has(arrays, name) ? take_values(arrays, name, rows, 1) : std::vector<float>(rows);
}

template <class Bias, class Weight>
void add_layer(std::vector<detail::Quad>& quads, int inputs, int outputs, const Bias& bias,
               const Weight& weight) {
  for (int output = 0; output < outputs; ++output) {
    if (output % kQuad == 0) quads.resize(quads.size() + 1 + inputs);
    const std::size_t first = quads.size() - 1 - inputs;
    quads[first].value[output % kQuad] = bias(output);
    for (int input = 0; input < inputs; ++input)
      quads[first + 1 + input].value[output % kQuad] = weight(output, input);
  }
}

/// The names of a layer's two arrays. The weight's is also split into its numbers and the rest.
struct LayerNames {
  std::string weight;
  std::string bias;
  std::string family;
  std::vector<double> numbers;
  Shape shape;
};

/// Knows PyTorch's `NAME.weight` and `NAME.bias`, and AutoRally's `NAME_W1` and `NAME_b1`.
std::optional<LayerNames> as_layer(const NamedArray& array) {
  constexpr std::string_view kWeight = "weight";
  const std::string& name = array.name;
  LayerNames names{.weight = name, .bias = name, .shape = array.shape};
  bool is_in_number = false;
  for (const char letter : name) {
    const bool is_digit = letter >= '0' && letter <= '9';
    if (is_digit && !is_in_number) names.numbers.push_back(0);
    if (is_digit) names.numbers.back() = 10 * names.numbers.back() + (letter - '0');
    if (!is_digit) names.family += letter;
    is_in_number = is_digit;
  }
  if (name.ends_with(kWeight)) {
    names.bias.replace(name.size() - kWeight.size(), kWeight.size(), "bias");
  } else if (is_in_number && names.family.ends_with('W')) {
    names.bias[name.rfind('W')] = 'b';
  } else {
    return std::nullopt;
  }
  return names;
}

/// Whether the order of saving may be the alphabet's, and so not the network's. A state_dict has each bias
/// directly after its weight, which the alphabet does not.
bool may_be_sorted(const Arrays& arrays, const std::vector<LayerNames>& layers) {
  const auto is_bias_of = [&](const NamedArray& weight, const NamedArray& next) {
    const auto layer = as_layer(weight);
    return layer && layer->bias == next.name;
  };
  return std::ranges::is_sorted(layers, {}, &LayerNames::weight) &&
         std::ranges::adjacent_find(arrays.list, is_bias_of) == arrays.list.end();
}

/// As they were saved, but layers whose names differ only in their numbers go by those.
std::vector<LayerNames> find_layers(const Arrays& arrays) {
  std::vector<LayerNames> layers;
  for (const NamedArray& array : arrays.list) {
    if (const auto names = as_layer(array)) layers.push_back(*names);
  }
  const bool is_order_unknown = may_be_sorted(arrays, layers);
  const bool is_one_family =
      std::ranges::all_of(layers, [&](const auto& layer) { return layer.family == layers[0].family; });
  for (auto layer = layers.begin(); layer != layers.end(); ++layer) {
    for (auto later = layer + 1; later != layers.end(); ++later) {
      // In the wrong order, layers of different shapes are refused by those.
      require(!is_order_unknown || layer->family == later->family || layer->shape != later->shape,
              arrays.source, ": the arrays are in alphabetical order, so nothing says whether ",
              layer->weight, " comes before ", later->weight,
              "; save them in the network's order, or number the layers' names");
      if ((is_order_unknown || is_one_family) && layer->family == later->family &&
          later->numbers < layer->numbers) {
        std::iter_swap(layer, later);
      }
    }
  }
  return layers;
}

constexpr std::string_view kFirstLstmWeights = "weight_ih_l0";

const NamedArray& find_first_lstm_weights(const Arrays& arrays) {
  const auto first = std::ranges::find_if(
      arrays.list, [&](const NamedArray& array) { return array.name.ends_with(kFirstLstmWeights); });
  require(first != arrays.list.end(), arrays.source, ": an LSTM needs an array named like lstm.",
          kFirstLstmWeights, ", but there are ", describe(arrays));
  return *first;
}

std::string get_lstm_prefix(const NamedArray& first) {
  return first.name.substr(0, first.name.size() - kFirstLstmWeights.size());
}

void require_matrix(const Arrays& arrays, const std::string& name, const Shape& shape) {
  constexpr std::size_t kMaxWidth = 1U << 15U;
  require(shape.size() == 2 && std::ranges::min(shape) > 0 && std::ranges::max(shape) <= kMaxWidth,
          arrays.source, ": ", name, " has the shape ", describe(shape), ", but must be a matrix with 1 to ",
          kMaxWidth, " rows and columns");
}

}  // namespace

NamedArray Arrays::take(std::string_view name) {
  const auto found = std::ranges::find_if(list, [&](const NamedArray& a) { return a.name == name; });
  require(found != list.end(), source, ": there is no array ", name, "; there are ", describe(*this));
  NamedArray array = std::move(*found);
  list.erase(found);
  return array;
}

std::vector<int> detail::find_mlp_widths(const Arrays& arrays) {
  std::vector<int> widths;
  for (const LayerNames& layer : find_layers(arrays)) {
    require_matrix(arrays, layer.weight, layer.shape);
    if (widths.empty()) widths.push_back(static_cast<int>(layer.shape[1]));
    widths.push_back(static_cast<int>(layer.shape[0]));
  }
  require(!widths.empty(), arrays.source,
          ": the network needs arrays named like fc.weight or W1, but there are ", describe(arrays));
  return widths;
}

detail::LstmShape detail::find_lstm_shape(const Arrays& arrays) {
  const NamedArray& first = find_first_lstm_weights(arrays);
  require_matrix(arrays, first.name, first.shape);
  LstmShape shape{static_cast<int>(first.shape[1]), std::max(static_cast<int>(first.shape[0]) / kQuad, 1), 1};
  while (has(arrays, concat(get_lstm_prefix(first), "weight_ih_l", shape.layer_count))) ++shape.layer_count;
  return shape;
}

detail::NetworkWeights detail::mlp_layers(Arrays arrays, std::span<const int> widths) {
  const std::vector<LayerNames> names = find_layers(arrays);
  require(names.size() + 1 == widths.size(), arrays.source, ": the network needs ", widths.size() - 1,
          " arrays named like fc.weight or W1, but there are ", names.size(), " among ", describe(arrays));
  std::vector<Quad> quads;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const int inputs = widths[i];
    const int outputs = widths[i + 1];
    const std::vector<float> weights = take_values(arrays, names[i].weight, outputs, inputs);
    const std::vector<float> biases = take_bias(arrays, names[i].bias, outputs);
    add_layer(
        quads, inputs, outputs, [&](int output) { return biases[output]; },
        [&](int output, int input) { return weights[output * inputs + input]; });
  }
  // Counters such as a checkpoint's epoch are no part of a network.
  std::erase_if(arrays.list,
                [](const NamedArray& array) { return array.is_integer && array.values.size() == 1; });
  // To leave out a normalisation or a further layer in silence would give a different network.
  require(arrays.list.empty(), arrays.source, ": the network has no place for ", describe(arrays),
          "; remove with Arrays::take what is no part of it");
  return NetworkWeights(std::move(quads));
}

detail::NetworkWeights detail::take_lstm_layers(Arrays& arrays, int inputs, int hidden, int layers) {
  const std::string prefix = get_lstm_prefix(find_first_lstm_weights(arrays));

  const int gates = kQuad * hidden;
  const auto row_of = [&](int output) { return output % kQuad * hidden + output / kQuad; };
  std::vector<Quad> quads;
  for (int layer = 0; layer < layers; ++layer, inputs = hidden) {
    const auto name = [&](const char* part) { return concat(prefix, part, "_l", layer); };
    const std::vector<float> from_input = take_values(arrays, name("weight_ih"), gates, inputs);
    const std::vector<float> from_hidden = take_values(arrays, name("weight_hh"), gates, hidden);
    const std::vector<float> input_bias = take_bias(arrays, name("bias_ih"), gates);
    const std::vector<float> hidden_bias = take_bias(arrays, name("bias_hh"), gates);
    add_layer(
        quads, inputs + hidden, gates,
        [&](int output) { return input_bias[row_of(output)] + hidden_bias[row_of(output)]; },
        [&](int output, int input) {
          return input < inputs ? from_input[row_of(output) * inputs + input]
                                : from_hidden[row_of(output) * hidden + input - inputs];
        });
  }
  return NetworkWeights(std::move(quads));
}

}  // namespace mppi
