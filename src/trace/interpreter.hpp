#pragma once

// Evaluates a graph with no compilation, for what runs too seldom to be worth any: derivatives, the breakdown
// of a cost, and a ready part on plain arrays.

#include "mppi/detail/simd/dual_lane.hpp"
#include "trace/graph.hpp"

namespace mppi::trace {

/// `S` is float or detail::DualLane. Only the constructor allocates.
template <class S>
class Interpreter {
 public:
  struct Inputs {
    const S* state = nullptr;
    const S* control = nullptr;  // this and the memory are 0 if null
    const S* memory = nullptr;
    int step_index = 0;
  };

  Interpreter(const Graph& graph, std::span<const NodeId> roots);

  /// `words` and `buffers` are laid out as the graph's own.
  void run(const Inputs& inputs, const float* words, const float* const* buffers);

  /// Of the last run, for a node that the roots need.
  const S& operator[](NodeId id) const { return numbers_[id]; }

 private:
  S compute_number(const Node& node, const Inputs& inputs, const float* words, const float* const* buffers);
  std::uint32_t compute_bits(const Node& node, const Inputs& inputs) const;

  const Graph& graph_;
  std::vector<NodeId> order_;
  std::vector<S> numbers_;
  std::vector<std::uint32_t> bits_;  // and masks; for a dense layer, where its outputs lie in `layer_values_`
  std::vector<S> layer_values_;
};

std::vector<const float*> get_buffer_addresses(const Values& values);

}  // namespace mppi::trace
