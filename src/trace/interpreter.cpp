#include "trace/interpreter.hpp"

#include "trace/dense.hpp"
#include "trace/functions.hpp"

namespace mppi::trace {

template <class S>
Interpreter<S>::Interpreter(const Graph& graph, std::span<const NodeId> roots)
    : graph_(graph), order_(graph.sort_needed(roots)), numbers_(graph.size(), S(0.0F)), bits_(graph.size()) {
  for (const NodeId id : order_) {
    if (graph[id].op != Op::kDense) continue;
    const DenseLayer& layer = graph.get_layer(graph[id]);
    bits_[id] = static_cast<std::uint32_t>(layer_values_.size() + layer.inputs.size());
    layer_values_.resize(bits_[id] + layer.output_count + detail::kQuad);
  }
}

template <class S>
void Interpreter<S>::run(const Inputs& inputs, const float* words, const float* const* buffers) {
  for (const NodeId id : order_) {
    const Node& node = graph_[id];
    if (node.op == Op::kDense) {
      const DenseLayer& layer = graph_.get_layer(node);
      S* const outputs = &layer_values_[bits_[id]];
      S* const layer_inputs = outputs - layer.inputs.size();
      for (std::size_t i = 0; i < layer.inputs.size(); ++i) layer_inputs[i] = numbers_[layer.inputs[i]];
      run_dense(reinterpret_cast<const detail::Quad*>(buffers[layer.buffer]) + layer.first_quad, layer_inputs,
                outputs, static_cast<int>(layer.inputs.size()), layer.output_count);
    } else if (get_type(node.op) == Type::kFloat) {
      numbers_[id] = compute_number(node, inputs, words, buffers);
    } else {
      bits_[id] = compute_bits(node, inputs);
    }
  }
}

// clang-format off
template <class S>
S Interpreter<S>::compute_number(const Node& node, const Inputs& inputs, const float* words,
                                 const float* const* buffers) {
  const auto get_number = [&](int i) -> const S& { return numbers_[std::max(node.operands[i], 0)]; };
  const S& a = get_number(0);
  const S& b = get_number(1);
  const std::uint32_t bits = bits_[std::max(node.operands[0], 0)];
  switch (node.op) {
    case Op::kConstant: return detail::from_bits(node.immediate);
    case Op::kWord: return words[node.immediate];
    case Op::kState: return inputs.state[node.immediate];
    case Op::kControl: return inputs.control != nullptr ? inputs.control[node.immediate] : S(0.0F);
    case Op::kMemory: return inputs.memory != nullptr ? inputs.memory[node.immediate] : S(0.0F);
    case Op::kAdd: return a + b;
    case Op::kSubtract: return a - b;
    case Op::kMultiply: return a * b;
    case Op::kDivide: return a / b;
    case Op::kMultiplyAdd: return a * b + get_number(2);
    case Op::kNegate: return -a;
    case Op::kAbs: return mppi::abs(a);
    case Op::kSqrt: return mppi::sqrt(a);
    case Op::kFloor: return mppi::floor(a);
    case Op::kMin: return mppi::min(a, b);
    case Op::kMax: return mppi::max(a, b);
    case Op::kSelect: return bits != 0 ? b : get_number(2);
    case Op::kFromBits: return detail::from_bits(bits);
    case Op::kToFloat: return detail::to_float(bits);
    case Op::kGather:
    case Op::kGatherFirst: return (node.immediate == kWordsBuffer ? words : buffers[node.immediate])[bits];
    case Op::kGatherSecond: return buffers[node.immediate][bits + 1];
    case Op::kDenseOutput: return layer_values_[bits + node.immediate];
    default: return evaluate_function(node.op, a, b);
  }
}

template <class S>
std::uint32_t Interpreter<S>::compute_bits(const Node& node, const Inputs& inputs) const {
  using detail::to_bits, detail::truncate;
  const NodeId first = std::max(node.operands[0], 0);
  const NodeId second = std::max(node.operands[1], 0);
  const std::uint32_t a = bits_[first];
  const std::uint32_t b = bits_[second];
  switch (node.op) {
    case Op::kBitsConstant: return node.immediate;
    case Op::kStepIndex: return inputs.step_index;
    case Op::kToBits: return to_bits(numbers_[first]);
    case Op::kTruncate: return truncate(numbers_[first]);
    case Op::kBitsAdd: return a + b;
    case Op::kBitsSubtract: return a - b;
    case Op::kBitsMultiply: return a * b;
    case Op::kBitsAnd:
    case Op::kAnd: return a & b;
    case Op::kBitsOr:
    case Op::kOr: return a | b;
    case Op::kBitsXor: return a ^ b;
    case Op::kBitsMin: return std::min(a, b);
    case Op::kShiftLeft: return a << b;
    case Op::kShiftRight: return a >> b;
    case Op::kLess: return numbers_[first] < numbers_[second] ? 1 : 0;
    case Op::kLessEqual: return numbers_[first] <= numbers_[second] ? 1 : 0;
    case Op::kEqual: return numbers_[first] == numbers_[second] ? 1 : 0;
    case Op::kBitsEqual: return a == b ? 1 : 0;
    default: return a ^ 1U;  // kNot
  }
}
// clang-format on

template class Interpreter<float>;
template class Interpreter<detail::DualLane>;

std::vector<const float*> get_buffer_addresses(const Values& values) {
  std::vector<const float*> addresses;
  addresses.reserve(values.buffers.size());
  for (const auto& buffer : values.buffers)
    addresses.push_back(reinterpret_cast<const float*>(buffer->bytes.data()));
  return addresses;
}

}  // namespace mppi::trace
