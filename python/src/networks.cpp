// Networks, for mppi/_networks.py.

#include <nanobind/stl/vector.h>

#include <map>

#include "mppi/learned/lstm.hpp"
#include "parts.hpp"

namespace mppi::python {
namespace {

using Activation = Scalar (*)(const Scalar&);

Activation get_activation(const PartFields& fields) {
  static const std::map<std::string, Activation> activations{{"identity", Identity::apply<Scalar>},
                                                             {"relu", Relu::apply<Scalar>},
                                                             {"sigmoid", Sigmoid::apply<Scalar>},
                                                             {"tanh", Tanh::apply<Scalar>}};
  const char* const expected = "'tanh', 'relu', 'sigmoid' or 'identity'";
  const auto name = fields.get<std::string>("activation", expected);
  detail::require(activations.contains(name), "activation is '", name, "', but must be ", expected);
  return activations.at(name);
}

Arrays get_arrays(const PartFields& fields) {
  Arrays arrays;
  for (const auto [name, value] : fields.get<nb::dict>("arrays", "a dict of arrays")) {
    const auto array = nb::cast<InputArray<float>>(value);
    NamedArray& named = arrays.list.emplace_back(nb::str(name).c_str());
    for (std::size_t axis = 0; axis < array.ndim(); ++axis) named.shape.push_back(array.shape(axis));
    named.values.assign(array.data(), array.data() + array.size());
    named.is_integer = !value.attr("dtype").attr("kind").equal(nb::str("f"));
  }
  return arrays;
}

/// Records the layers of one buffer in turn.
struct LayerRecorder {
  Scalars record_layer(const Scalars& inputs, int output_count) {
    trace::Recording& recording = trace::Recording::get_active();
    trace::DenseLayer layer{{}, output_count, recording.get_buffer_index(weights.data()), next_quad};
    for (const Scalar& input : inputs) layer.inputs.push_back(input.id);
    next_quad += (output_count + detail::kQuad - 1) / detail::kQuad * static_cast<int>(inputs.size() + 1);
    const trace::NodeId dense = recording.graph.add_dense(std::move(layer));
    Scalars outputs;
    for (std::uint32_t i = 0; i < static_cast<std::uint32_t>(output_count); ++i) {
      outputs.emplace_back(trace::FromNode{
          recording.graph.add({trace::Op::kDenseOutput, {dense, trace::kNoNode, trace::kNoNode}, i})});
    }
    return outputs;
  }

  const detail::NetworkWeights& weights;
  int next_quad = 0;
};

Scalars get_inputs(const PartCall& call, trace::Op input, int expected_count, const char* name) {
  const int count = input == trace::Op::kState ? call.state_dim : call.control_dim;
  detail::require(count == expected_count, "its ", name, " must have ", expected_count,
                  " entries, but was given ", count);
  Scalars inputs;
  for (int i = 0; i < count; ++i) inputs.push_back(call.get_entry(input, i));
  return inputs;
}

/// What Mlp is for widths that are known only at run time.
struct Perceptron {
  Perceptron(const Arrays& arrays, Activation hidden_activation)
      : widths(detail::find_mlp_widths(arrays)),
        weights(detail::mlp_layers(arrays, widths)),
        activation(hidden_activation) {}

  Scalars record(Scalars values) const {
    LayerRecorder recorder{weights};
    for (std::size_t i = 1; i < widths.size(); ++i) {
      if (i > 1) std::ranges::transform(values, values.begin(), activation);
      values = recorder.record_layer(values, widths[i]);
    }
    return values;
  }

  std::vector<int> widths;
  detail::NetworkWeights weights;
  Activation activation;
};

trace::Part make_mlp(const PartFields& fields) {
  return {[mlp = Perceptron(get_arrays(fields), get_activation(fields))](PartCall& call) {
    return mlp.record(get_inputs(call, trace::Op::kState, mlp.widths[0], "input"));
  }};
}

/// Its outputs are the head's, and then the next memory.
trace::Part make_lstm(const PartFields& fields) {
  Arrays arrays = get_arrays(fields);
  const detail::LstmShape shape = detail::find_lstm_shape(arrays);
  const auto weights =
      detail::take_lstm_layers(arrays, shape.input_count, shape.hidden_count, shape.layer_count);
  const Perceptron head(arrays, get_activation(fields));
  detail::require(head.widths[0] == shape.hidden_count, "the head takes ", head.widths[0],
                  " inputs, but the LSTM has ", shape.hidden_count, " hidden units");
  return {[shape, weights, head](PartCall& call) {
    const int hidden_count = shape.hidden_count;
    Scalars values = get_inputs(call, trace::Op::kState, shape.input_count, "input");
    Scalars memory = get_inputs(call, trace::Op::kControl, 2 * hidden_count * shape.layer_count, "memory");
    LayerRecorder recorder{weights};
    for (auto hidden = memory.begin(); hidden != memory.end(); hidden += std::ptrdiff_t{2} * hidden_count) {
      values.insert(values.end(), hidden, hidden + hidden_count);
      const Scalars gates = recorder.record_layer(values, detail::kQuad * hidden_count);
      for (std::ptrdiff_t unit = 0; unit < hidden_count; ++unit)
        hidden[unit] = detail::advance_lstm_unit(&gates[unit * detail::kQuad], hidden[hidden_count + unit]);
      values.assign(hidden, hidden + hidden_count);
    }
    Scalars outputs = head.record(values);
    outputs.append_range(memory);
    return outputs;
  }};
}

}  // namespace

void bind_networks(nb::module_& module) {
  define_part(module, "mlp", make_mlp);
  define_part(module, "lstm", make_lstm);
  module.def("get_lstm_memory_dim", [](const nb::dict& fields) {
    const detail::LstmShape shape = detail::find_lstm_shape(get_arrays(PartFields(fields)));
    return 2 * shape.hidden_count * shape.layer_count;
  });
}

}  // namespace mppi::python
