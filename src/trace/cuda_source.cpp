#include "trace/cuda_source.hpp"

#include <format>

#include "trace/code_template.hpp"

namespace mppi::trace {
namespace {

/// $i is the node's immediate, and $T the table that it reads.
// clang-format off
std::string_view get_cuda_pattern(Op op) {
  switch (op) {
    case Op::kConstant: return "from_bits($iU)";
    case Op::kBitsConstant: return "$iU";
    case Op::kWord: return "words[$i]";
    case Op::kStepIndex: return "static_cast<unsigned>(index)";
    case Op::kState: return "x[$i]";
    case Op::kControl: return "u[$i]";
    case Op::kMemory: return "memory[$i]";
    case Op::kAdd: case Op::kBitsAdd: return "$a + $b";
    case Op::kSubtract: case Op::kBitsSubtract: return "$a - $b";
    case Op::kMultiply: case Op::kBitsMultiply: return "$a * $b";
    case Op::kDivide: return "$a / $b";
    case Op::kMultiplyAdd: return "$a * $b + $c";
    case Op::kNegate: return "-$a";
    case Op::kAbs: return "mppi::abs($a)";
    case Op::kSqrt: return "mppi::sqrt($a)";
    case Op::kFloor: return "floorf($a)";
    case Op::kMin: case Op::kBitsMin: return "mppi::min($a, $b)";
    case Op::kMax: return "mppi::max($a, $b)";
    case Op::kSelect: return "$a ? $b : $c";
    case Op::kFromBits: return "from_bits($a)";
    case Op::kToFloat: return "to_float($a)";
    case Op::kGather: case Op::kGatherFirst: return "$T[$a]";
    case Op::kGatherSecond: return "($T + $a)[1]";
    case Op::kDenseOutput: return "$a[$i]";
    case Op::kSin: return "mppi::sin($a)";
    case Op::kCos: return "mppi::cos($a)";
    case Op::kWrapAngle: return "mppi::wrap_angle($a)";
    case Op::kAtan2: return "mppi::atan2($a, $b)";
    case Op::kExp: return "mppi::exp($a)";
    case Op::kLog: return "mppi::log($a)";
    case Op::kPow: return "mppi::pow($a, $b)";
    case Op::kTanh: return "mppi::tanh($a)";
    case Op::kQuickTanh: return "quick_tanh($a)";
    case Op::kToBits: return "to_bits($a)";
    case Op::kTruncate: return "mppi::detail::truncate($a)";
    case Op::kBitsAnd: return "$a & $b";
    case Op::kBitsOr: return "$a | $b";
    case Op::kBitsXor: return "$a ^ $b";
    case Op::kShiftLeft: return "$a << $b";
    case Op::kShiftRight: return "$a >> $b";
    case Op::kLess: return "$a < $b";
    case Op::kLessEqual: return "$a <= $b";
    case Op::kEqual: case Op::kBitsEqual: return "$a == $b";
    case Op::kAnd: return "$a && $b";
    case Op::kOr: return "$a || $b";
    default: return "!$a";  // kNot
  }
}
// clang-format on

std::string join_names(std::span<const NodeId> ids) {
  std::string names;
  for (const NodeId id : ids) names += std::format("{}v{}", names.empty() ? "" : ", ", id);
  return names;
}

/// A statement for each node that `roots` need.
std::string write_statements(const Graph& graph, std::span<const NodeId> roots) {
  std::string code;
  for (const NodeId id : graph.schedule(roots)) {
    const Node& node = graph[id];
    if (node.op == Op::kDense) {
      const DenseLayer& layer = graph.get_layer(node);
      code += std::format(
          "    float inputs{0}[] = {{{1}}}, v{0}[{3}];\n"
          "    const Quad* weights{0} = reinterpret_cast<const Quad*>(buffers[{4}]) + {5};\n"
          "    dense<mppi::Identity, {2}, {3}>(weights{0}, inputs{0}, v{0});\n",
          id, join_names(layer.inputs), layer.inputs.size(), layer.output_count, layer.buffer,
          layer.first_quad);
      continue;
    }
    code += std::format("    const auto v{} = ", id);
    append_template(code, get_cuda_pattern(node.op), [&](char key) {
      if (key == 'i') return std::to_string(node.immediate);
      if (key == 'T')
        return node.immediate == kWordsBuffer ? "words" : std::format("buffers[{}]", node.immediate);
      return std::format("v{}", node.operands.at(key - 'a'));
    });
    code += ";\n";
  }
  return code;
}

/// The members that ImageLayout describes.
std::string write_members(const Values& values) {
  const ImageLayout layout(values);
  const std::string buffers =
      values.buffers.empty() ? "" : std::format("  const float* buffers[{}];\n", values.buffers.size());
  return std::format("  const void* host;\n{}  float words[{}];\n", buffers,
                     (layout.size - layout.words_offset) / sizeof(float));
}

constexpr std::string_view kSource = R"(#include <mppi/cuda/kernels/refinement_rollout.cuh>
#include <mppi/learned/dense.hpp>

namespace traced {{
using namespace mppi::detail;
using State = mppi::Vec<float, {0}>;
using Control = mppi::Vec<float, {1}>;

struct Memory {{
  float values[{2}];
  MPPI_HD float operator[](int index) const {{ return values[index]; }}
}};

struct Zeros {{
  MPPI_HD float operator[](int) const {{ return 0; }}
}};

struct Model {{
  static constexpr int kStateDim = {0}, kControlDim = {1};
  static constexpr bool kIsLarge = {3};
{4}
  template <class S>
  MPPI_HD mppi::Vec<S, kStateDim> step(const mppi::Vec<S, kStateDim>& x, const Control& u, float) const {{
{5}    const float values[] = {{{6}}};
    State next;
    MPPI_UNROLL
    for (int i = 0; i < kStateDim; ++i) next[i] = values[i];
    return next;
  }}
}};

struct Cost {{
{7}
  MPPI_HD Memory start(const State& x) const {{
    [[maybe_unused]] const Zeros u{{}}, memory{{}};
    [[maybe_unused]] const int index = 0;
{8}    return {{{{{9}}}}};
  }}

  MPPI_HD float running(const State& x, const Control& u, mppi::Step when, Memory& memory) const {{
    [[maybe_unused]] const int index = when.index;
{10}    memory = {{{{{11}}}}};
    return v{12};
  }}

  MPPI_HD float terminal(const State& x) const {{
{13}    return v{14};
  }}
}};

}}  // namespace traced
)";

}  // namespace

std::string generate_cuda_source(const Program& program) {
  constexpr int kMaxUnrolledNodes = 400;
  const TracedFunction& model = program.model;
  const TracedFunction& cost = program.cost;
  const bool is_large =
      model.graph.has_layers() || model.graph.size() + cost.graph.size() > kMaxUnrolledNodes;
  return std::format(kSource, program.state_dim(), program.control_dim, std::max(program.memory_dim(), 1),
                     is_large, write_members(model.graph.values),
                     write_statements(model.graph, model.outputs), join_names(model.outputs),
                     write_members(cost.graph.values), write_statements(cost.graph, cost.initial_memory),
                     join_names(cost.initial_memory),
                     write_statements(cost.graph, program.get_running_roots()), join_names(cost.next_memory),
                     program.running_cost(), write_statements(cost.graph, {{program.terminal_cost()}}),
                     program.terminal_cost());
}

}  // namespace mppi::trace
