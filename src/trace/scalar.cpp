#include "trace/scalar.hpp"

#include <algorithm>
#include <stdexcept>

namespace mppi::trace {
namespace {
thread_local Recording* active_recording = nullptr;
}  // namespace

Recording::Recording(Graph& target, bool lifts_literals)
    : graph(target), lifts_literals_(lifts_literals), outer_(std::exchange(active_recording, this)) {}

Recording::~Recording() { active_recording = outer_; }

Recording& Recording::get_active() { return *active_recording; }

NodeId Recording::add_literal(float value) {
  return lifts_literals_ ? graph.add_word(value) : graph.add_constant(value);
}

NodeId Recording::add_literal(std::uint32_t value) {
  return lifts_literals_ ? record(Op::kToBits, graph.add_word(detail::from_bits(value)))
                         : graph.add({.op = Op::kBitsConstant, .immediate = value});
}

std::uint32_t Recording::get_buffer_index(const void* data) {
  const auto known = std::ranges::find(
      known_buffers, data, [](const auto& buffer) -> const void* { return buffer->bytes.data(); });
  if (known == known_buffers.end()) throw std::logic_error("a traced part reads memory that is in no Buffer");
  auto& used = graph.values.buffers;
  if (!std::ranges::contains(used, *known)) used.push_back(*known);
  return static_cast<std::uint32_t>(std::ranges::find(used, *known) - used.begin());
}

NodeId record(Op op, NodeId a, NodeId b, NodeId c) { return active_recording->graph.add({op, {a, b, c}}); }

NodeId record_gather(Op op, const float* table, NodeId index) {
  return active_recording->graph.add(
      {op, {index, kNoNode, kNoNode}, active_recording->get_buffer_index(table)});
}

NodeId record_shift(Op op, NodeId value, unsigned bit_count) {
  return record(op, value, active_recording->graph.add({.op = Op::kBitsConstant, .immediate = bit_count}));
}

}  // namespace mppi::trace
