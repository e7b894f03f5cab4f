#pragma once

// A traced model and cost.

#include <string>

#include "trace/graph.hpp"

namespace mppi::trace {

struct CallSite;
struct PartSignature;
struct PartTrace;

/// The states, and the numbers that the cost remembers, of one rollout.
inline constexpr int kMaxRolloutValues = 1024;

/// A named share of the cost. Either node may be `kNoNode`.
struct CostTerm {
  std::string name;
  NodeId running = kNoNode;
  NodeId terminal = kNoNode;
};

/// The model's outputs are the next state. The cost's are the running cost and then the terminal cost.
struct TracedFunction : Function {
  /// Copies in what a part recorded, on these arguments, and gives its outputs.
  std::vector<NodeId> add_call(PartTrace traced, std::span<const NodeId> state,
                               std::span<const NodeId> control, CallSite& site);

  std::vector<NodeId> initial_memory;  // of the first state, with a control and a memory of 0
  std::vector<NodeId> next_memory;
  std::vector<CostTerm> terms;
};

/// The bytes of a model or a cost as generated code reads them: a pointer for the host's use, the address of
/// each buffer, and the words.
struct ImageLayout {
  explicit ImageLayout(const Values& values)
      : words_offset(get_buffer_offset(values.buffers.size())),
        size(words_offset + (values.words.size() / 2 + 1) * 2 * sizeof(float)) {}

  static constexpr std::size_t get_buffer_offset(std::size_t buffer) { return (1 + buffer) * sizeof(void*); }

  std::size_t words_offset;
  std::size_t size;
};

struct Program {
  /// Throws std::invalid_argument past `kMaxRolloutValues`.
  Program(TracedFunction traced_model, TracedFunction traced_cost, int control_count, int step_count,
          float step_seconds);

  int state_dim() const { return static_cast<int>(model.outputs.size()); }
  int memory_dim() const { return static_cast<int>(cost.next_memory.size()); }
  NodeId running_cost() const { return cost.outputs[0]; }
  NodeId terminal_cost() const { return cost.outputs[1]; }

  /// The running cost, and then the next memory.
  std::vector<NodeId> get_running_roots() const;

  TracedFunction model;
  TracedFunction cost;
  int control_dim;
  int horizon;
  float dt;
};

}  // namespace mppi::trace
