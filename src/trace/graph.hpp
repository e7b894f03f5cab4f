#pragma once

// The expression graph that tracing records. Code generators and the interpreter read it.

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "mppi/buffer.hpp"

namespace mppi::trace {

/// Of a model, and of a cost. A dense layer counts as one for each output.
inline constexpr int kMaxOperations = 100'000;

enum class Type : std::uint8_t { kFloat, kBits, kMask };

// clang-format off
enum class Op : std::uint8_t {
  // `immediate` is the value's bits, or an index.
  kConstant, kBitsConstant, kWord, kStepIndex, kState, kControl, kMemory,
  kAdd, kSubtract, kMultiply, kDivide, kMultiplyAdd, kNegate, kAbs, kSqrt, kFloor, kMin, kMax, kSelect,
  kFromBits, kToFloat,
  // `immediate` is the buffer. The last two read the element at the index and the one after it, as a pair.
  kGather, kGatherFirst, kGatherSecond,
  // `immediate` is the layer, and the index of its output.
  kDense, kDenseOutput,
  // The functions of mppi/math, which `get_function_body` expands.
  kSin, kCos, kWrapAngle, kAtan2, kExp, kLog, kPow, kTanh, kQuickTanh,
  kToBits, kTruncate, kBitsAdd, kBitsSubtract, kBitsMultiply, kBitsAnd, kBitsOr, kBitsXor, kBitsMin,
  kShiftLeft, kShiftRight,
  kLess, kLessEqual, kEqual, kBitsEqual, kAnd, kOr, kNot,
};
// clang-format on

constexpr bool is_function(Op op) { return op >= Op::kSin && op <= Op::kQuickTanh; }
constexpr bool is_gather(Op op) { return op >= Op::kGather && op <= Op::kGatherSecond; }

constexpr Type get_type(Op op) {
  if (op >= Op::kLess) return Type::kMask;
  return op >= Op::kToBits || op == Op::kBitsConstant || op == Op::kStepIndex ? Type::kBits : Type::kFloat;
}

/// How often a value changes.
enum class Variability : std::uint8_t { kPerUpdate, kPerStep, kPerLane };

using NodeId = int;
inline constexpr NodeId kNoNode = -1;

/// As the buffer of a gather: the graph's own words.
inline constexpr std::uint32_t kWordsBuffer = ~0U;

struct Node {
  Op op;
  std::array<NodeId, 3> operands{kNoNode, kNoNode, kNoNode};
  std::uint32_t immediate = 0;

  bool operator==(const Node&) const = default;
};

/// weights * inputs + biases, laid out as in learned/layers.hpp.
struct DenseLayer {
  std::vector<NodeId> inputs;
  int output_count = 0;
  std::uint32_t buffer = 0;
  int first_quad = 0;

  bool operator==(const DenseLayer&) const = default;
};

/// What a graph reads that may change with no compilation.
struct Values {
  std::vector<float> words;
  std::vector<std::shared_ptr<detail::BufferContents>> buffers;
};

/// Each node follows its operands, and equal nodes are one.
class Graph {
 public:
  /// Throws std::invalid_argument past `kMaxOperations`.
  NodeId add(const Node& node);
  NodeId add_input(Op op, int index) {
    return add({.op = op, .immediate = static_cast<std::uint32_t>(index)});
  }
  NodeId add_constant(float value) { return add({.op = Op::kConstant, .immediate = detail::to_bits(value)}); }
  NodeId add_word(float value);
  NodeId add_dense(DenseLayer layer);

  /// The equal node, or `kNoNode`.
  NodeId find(const Node& node) const;

  const Node& operator[](NodeId id) const { return nodes_.at(id); }
  int size() const { return static_cast<int>(nodes_.size()); }
  Variability get_variability(NodeId id) const { return variabilities_[id]; }
  const DenseLayer& get_layer(const Node& dense) const { return layers_[dense.immediate]; }
  bool has_layers() const { return !layers_.empty(); }

  /// The nodes that `roots` need, depth first.
  std::vector<NodeId> sort_needed(std::span<const NodeId> roots) const;

  /// The same nodes, in an order that keeps few values live at once.
  std::vector<NodeId> schedule(std::span<const NodeId> roots) const;

  /// Whether the two differ at most in their values.
  bool has_same_structure(const Graph& other) const;

  Values values;

 private:
  struct NodeHash {
    std::size_t operator()(const Node& node) const;
  };

  std::span<const NodeId> get_operands(const Node& node) const;

  std::vector<Node> nodes_;
  std::vector<Variability> variabilities_;
  std::vector<DenseLayer> layers_;
  std::unordered_map<Node, NodeId, NodeHash> ids_;
};

/// A graph with the nodes that are its results.
struct Function {
  Graph graph;
  std::vector<NodeId> outputs;
};

}  // namespace mppi::trace
