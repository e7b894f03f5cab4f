#include "trace/graph.hpp"

#include <algorithm>

#include "mppi/detail/require.hpp"

namespace mppi::trace {

std::size_t Graph::NodeHash::operator()(const Node& node) const {
  std::size_t hash = std::size_t{node.immediate} << 8U | static_cast<std::size_t>(node.op);
  for (const NodeId operand : node.operands) hash = hash * 0x9E3779B97F4A7C15U + operand;
  return hash;
}

std::span<const NodeId> Graph::get_operands(const Node& node) const {
  if (node.op == Op::kDense) return get_layer(node).inputs;
  return {node.operands.begin(), std::ranges::find(node.operands, kNoNode)};
}

NodeId Graph::find(const Node& node) const {
  const auto known = ids_.find(node);
  return known != ids_.end() ? known->second : kNoNode;
}

NodeId Graph::add(const Node& node) {
  if (const NodeId known = find(node); known != kNoNode) return known;
  detail::require(size() < kMaxOperations, "the traced function has more than the limit of ", kMaxOperations,
                  " operations. A loop counts once for each pass.");
  const bool is_lane_input =
      node.op == Op::kState || node.op == Op::kControl || node.op == Op::kMemory || node.op == Op::kDense;
  Variability variability = is_lane_input               ? Variability::kPerLane
                            : node.op == Op::kStepIndex ? Variability::kPerStep
                                                        : Variability::kPerUpdate;
  for (const NodeId operand : get_operands(node))
    variability = std::max(variability, variabilities_.at(operand));
  ids_.emplace(node, size());
  nodes_.push_back(node);
  variabilities_.push_back(variability);
  return size() - 1;
}

NodeId Graph::add_word(float value) {
  values.words.push_back(value);
  return add_input(Op::kWord, static_cast<int>(values.words.size()) - 1);
}

NodeId Graph::add_dense(DenseLayer layer) {
  layers_.push_back(std::move(layer));
  return add_input(Op::kDense, static_cast<int>(layers_.size()) - 1);
}

std::vector<NodeId> Graph::sort_needed(std::span<const NodeId> roots) const {
  std::vector<NodeId> order;
  std::vector<bool> is_visited(nodes_.size());
  std::vector<std::pair<NodeId, std::span<const NodeId>>> stack{{kNoNode, roots}};
  while (!stack.empty()) {
    auto& [id, operands] = stack.back();
    if (operands.empty()) {
      if (id != kNoNode) order.push_back(id);
      stack.pop_back();
      continue;
    }
    const NodeId next = operands.front();
    operands = operands.subspan(1);
    if (is_visited.at(next)) continue;
    is_visited[next] = true;
    stack.emplace_back(next, get_operands(nodes_[next]));
  }
  return order;
}

/// Depth first suits code that works on whole arrays, and the order of recording suits long recurrences.
std::vector<NodeId> Graph::schedule(std::span<const NodeId> roots) const {
  const auto sum_lifetimes = [&](const std::vector<NodeId>& order) {
    std::vector<std::int64_t> last_seen(nodes_.size());
    std::int64_t position = 0;
    std::int64_t sum = 0;
    for (const NodeId id : order) {
      last_seen[id] = ++position;
      for (const NodeId operand : get_operands(nodes_[id])) {
        if (variabilities_[operand] == Variability::kPerLane)
          sum += position - std::exchange(last_seen[operand], position);
      }
    }
    return sum;
  };
  std::vector<NodeId> depth_first = sort_needed(roots);
  std::vector<NodeId> recorded = depth_first;
  std::ranges::sort(recorded);
  return 2 * sum_lifetimes(recorded) < sum_lifetimes(depth_first) ? recorded : depth_first;
}

bool Graph::has_same_structure(const Graph& other) const {
  return nodes_ == other.nodes_ && layers_ == other.layers_ &&
         values.words.size() == other.values.words.size() &&
         values.buffers.size() == other.values.buffers.size();
}

}  // namespace mppi::trace
