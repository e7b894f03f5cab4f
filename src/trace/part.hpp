#pragma once

// A ready model, cost term, field or network as something that a traced function can call.

#include <functional>

#include "mppi/costs/term.hpp"
#include "trace/scalar.hpp"

namespace mppi::trace {

/// One call of a part, as it is being traced.
class PartCall {
 public:
  /// `Count` entries of the first argument, and of the second. They throw std::invalid_argument if it is
  /// too short.
  template <int Count>
  Vec<Scalar, Count> get_state(int first = 0) const {
    return get_entries<Count>(Op::kState, first);
  }
  template <int Count>
  Vec<Scalar, Count> get_control(int first = 0) const {
    return get_entries<Count>(Op::kControl, first);
  }
  Scalar get_entry(Op input, int index) const;

  /// The running cost of a term, whose memory becomes part of the rollout's.
  template <class Term, class State, class Control>
  Scalar run_term(const Term& term, const State& x, const Control& u) {
    auto memory = detail::start_term(term, x);
    // A memory is a struct of scalars, and nothing else. An empty one has a size of 1.
    constexpr std::size_t kMemorySize = sizeof memory;
    const std::span<Scalar> entries(reinterpret_cast<Scalar*>(&memory), kMemorySize / sizeof(Scalar));
    for (Scalar& entry : entries) {
      initial_memory.push_back(entry.id);
      entry = FromNode{
          Recording::get_active().graph.add_input(Op::kMemory, static_cast<int>(initial_memory.size()) - 1)};
    }
    const Scalar cost = detail::run_term(term, x, u, when, memory);
    for (const Scalar& entry : entries) next_memory.push_back(entry.id);
    return cost;
  }

  int state_dim = 0;
  int control_dim = 0;
  Step when;
  std::vector<NodeId> initial_memory;
  std::vector<NodeId> next_memory;

 private:
  template <int Count>
  Vec<Scalar, Count> get_entries(Op input, int first) const {
    Vec<Scalar, Count> entries;
    for (int i = 0; i < Count; ++i) entries[i] = get_entry(input, first + i);
    return entries;
  }
};

/// `trace` holds the part by value, so copying it finds the part's buffers.
struct Part {
  std::function<std::vector<Scalar>(PartCall&)> trace;
  bool depends_on_step = false;  // it reads `when.index` or `when.time`
};

/// The arguments of a call, apart from its traced values.
struct PartSignature {
  int state_dim = 0;
  int control_dim = 0;
  float dt = 0;
  int horizon = 0;
};

/// What one call of a part recorded.
struct PartTrace : Function {
  std::vector<NodeId> initial_memory;
  std::vector<NodeId> next_memory;
  int words_per_step = 0;  // above 0, the words are a row for each step
};

/// Where a call's values lie in those of the graph that holds it.
struct CallSite {
  PartSignature signature;
  Graph structure;
  std::size_t first_word = 0;
  std::size_t first_buffer = 0;

  /// Writes the values of another part, unless that needs other code.
  bool write_values(const std::shared_ptr<const Part>& part, Values& values) const;
};

PartTrace trace_part(const std::shared_ptr<const Part>& part, const PartSignature& signature);

/// The part's outputs for plain numbers, as if a rollout had begun at `state`.
std::vector<float> evaluate_part(const std::shared_ptr<const Part>& part, std::span<const float> state,
                                 std::span<const float> control, const Step& when);

}  // namespace mppi::trace
