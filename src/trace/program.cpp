#include "trace/program.hpp"

#include "mppi/detail/require.hpp"
#include "trace/functions.hpp"
#include "trace/part.hpp"

namespace mppi::trace {

std::vector<NodeId> TracedFunction::add_call(PartTrace traced, std::span<const NodeId> state,
                                             std::span<const NodeId> control, CallSite& site) {
  site.first_word = graph.values.words.size();
  site.first_buffer = graph.values.buffers.size();
  graph.values.words.append_range(traced.graph.values.words);
  graph.values.buffers.append_range(traced.graph.values.buffers);
  const auto first_buffer = static_cast<std::uint32_t>(site.first_buffer);
  const int first_memory = static_cast<int>(next_memory.size());

  std::vector<NodeId> copies;
  const auto get_copies = [&](std::vector<NodeId> ids) {
    for (NodeId& id : ids) id = copies[id];
    return ids;
  };
  const auto copy_node = [&](Node node) {
    const auto index = static_cast<int>(node.immediate);
    if (node.op == Op::kState) return to_number(graph, state[index]);
    if (node.op == Op::kControl) return to_number(graph, control[index]);
    if (node.op == Op::kMemory) return graph.add_input(Op::kMemory, first_memory + index);
    if (node.op == Op::kWord) {
      const int word = static_cast<int>(site.first_word) + index;
      if (traced.words_per_step == 0) return graph.add_input(Op::kWord, word);
      const Recording recording(graph);
      const Scalar::Bits step = FromNode{graph.add({Op::kStepIndex})};
      const Scalar::Bits offset =
          step * static_cast<std::uint32_t>(traced.words_per_step) + static_cast<std::uint32_t>(word);
      return graph.add({Op::kGather, {offset.id, kNoNode, kNoNode}, kWordsBuffer});
    }
    if (node.op == Op::kDense) {
      const DenseLayer& layer = traced.graph.get_layer(node);
      return graph.add_dense(
          {get_copies(layer.inputs), layer.output_count, first_buffer + layer.buffer, layer.first_quad});
    }
    if (is_gather(node.op)) node.immediate += first_buffer;
    for (NodeId& operand : node.operands) operand = operand == kNoNode ? kNoNode : copies[operand];
    return graph.add(node);
  };
  for (NodeId id = 0; id < traced.graph.size(); ++id) copies.push_back(copy_node(traced.graph[id]));

  initial_memory.append_range(get_copies(traced.initial_memory));
  next_memory.append_range(get_copies(traced.next_memory));
  site.structure = std::move(traced.graph);
  return get_copies(traced.outputs);
}

Program::Program(TracedFunction traced_model, TracedFunction traced_cost, int control_count, int step_count,
                 float step_seconds)
    : model(std::move(traced_model)),
      cost(std::move(traced_cost)),
      control_dim(control_count),
      horizon(step_count),
      dt(step_seconds) {
  detail::require(cost.outputs.size() == 2, "a cost has a running and a terminal output");
  detail::require_between("state_dim, with what the cost terms remember,", state_dim() + memory_dim(), 1,
                          kMaxRolloutValues);
}

std::vector<NodeId> Program::get_running_roots() const {
  std::vector<NodeId> roots{running_cost()};
  roots.append_range(cost.next_memory);
  return roots;
}

}  // namespace mppi::trace
