#pragma once

// Writes the nodes of a graph as LLVM IR, for one function of a module.

#include <functional>
#include <map>
#include <set>
#include <string>

#include "mppi/simd.hpp"
#include "trace/graph.hpp"

namespace mppi::trace {

/// How the rollouts of a program are vectorised.
struct PackShape {
  Simd simd = Simd::kScalar;
  int vector_count = 1;

  int get_lane_count() const;
};

struct LlvmValue {
  std::string name;
  bool is_uniform = false;  // a scalar that all lanes share
};

class LlvmFunction {
 public:
  /// Gives the value of a state, a control, a memory or the step index.
  using GetInput = std::function<LlvmValue(const Node&)>;

  /// `called_functions`, unless null, collects the functions of mppi/math that are called and not inlined.
  LlvmFunction(const PackShape& shape, std::set<Op>* called_functions);

  /// Writes what `roots` need, and gives them as packs. `image` names the pointer to the graph's values.
  std::vector<std::string> write_nodes(const Graph& graph, std::span<const NodeId> roots,
                                       const std::string& image, const GetInput& get_input,
                                       const std::map<NodeId, std::string>& known_packs = {});

  /// Writes `pattern`, in which $F, $I and $M are a pack's types, $r is the result, and $a, $b and $c are the
  /// operands. Gives the result's name.
  std::string write(std::string_view pattern, const std::array<std::string, 3>& operands = {});

  /// The last instruction must have been a branch.
  void start_block(const std::string& label);
  const std::string& get_block() const { return block_; }

  std::string load_pack(const std::string& pointer, int index);
  void store_pack(const std::string& pack, const std::string& pointer, int index);
  std::string to_pack(const LlvmValue& value, Type type = Type::kFloat);

  /// The whole definition. `header` is a pattern too.
  std::string finish(const std::string& header);

  /// Of a function of mppi/math, which takes two packs.
  static std::string get_function_name(Op op, int lane_count);

 private:
  struct Scope;

  void write_scope(Scope& scope, std::span<const NodeId> roots);
  LlvmValue write_node(Scope& scope, NodeId id);
  std::string write_gather(Scope& scope, const Node& node, const std::string& index);
  std::vector<std::string> write_lane_loads(const std::string& table, const std::string& index, int count);
  std::string write_shuffle(const std::string& a, const std::string& b, int input_size, int output_size,
                            const std::function<int(int)>& get_source);
  std::string allocate_packs(std::size_t count);
  void split_block();
  std::string write_dense(const Scope& scope, const DenseLayer& layer);
  std::string get_buffer(const Scope& scope, std::uint32_t buffer);

  PackShape shape_;
  std::set<Op>* called_functions_;
  int width_;  // of what is being written: 1 for a uniform value
  int name_count_ = 0;
  int block_start_ = 0;
  std::string block_ = "%entry";
  std::string entry_;  // what no step changes
  std::string body_;
  std::string* code_ = &body_;
};

}  // namespace mppi::trace
