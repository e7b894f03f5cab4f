#include "trace/llvm_module.hpp"

#include <format>

#include "mppi/detail/backend/problem.hpp"
#include "trace/functions.hpp"

namespace mppi::trace {
namespace {

// In instructions on one vector. LLVM's time grows faster than a function's length.
constexpr int kMaxInlinedSize = 3000;
constexpr int kMaxPackedSize = 4000;

/// The instructions of a step, if the functions of mppi/math are inlined.
int count_instructions(const Program& program) {
  constexpr int kPerCarriedValue = 12;  // its phi nodes, its drift, and its spills
  int count = kPerCarriedValue * (program.state_dim() + program.memory_dim());
  const auto add = [&](const Graph& graph, const std::vector<NodeId>& roots) {
    for (const NodeId id : graph.sort_needed(roots)) {
      const Op op = graph[id].op;
      count += is_function(op)    ? get_function_body(op).graph.size() / 2
               : is_gather(op)    ? 16
               : op > Op::kMemory ? 1
                                  : 0;
    }
  };
  add(program.model.graph, program.model.outputs);
  add(program.cost.graph, program.cost.outputs);
  add(program.cost.graph, program.cost.initial_memory);
  return count;
}

/// The model's calls that repeat work of the last step's cost, as a sine of an angle whose cosine was costed.
std::vector<NodeId> find_shared_calls(const Program& program) {
  const Graph& model = program.model.graph;
  std::vector<NodeId> in_cost(model.size(), kNoNode);
  std::vector<NodeId> shared;
  for (const NodeId id : model.sort_needed(program.model.outputs)) {
    Node node = model[id];
    // Only the state means the same in both graphs.
    bool is_shared = node.op == Op::kConstant || node.op == Op::kState ||
                     (node.op > Op::kMemory && node.op != Op::kDense && !is_gather(node.op));
    for (NodeId& operand : node.operands) {
      if (operand == kNoNode) continue;
      operand = in_cost[operand];
      is_shared = is_shared && operand != kNoNode;
    }
    if (!is_shared) continue;
    in_cost[id] = program.cost.graph.find(node);
    if (node.op == Op::kSin || node.op == Op::kCos) node.op = node.op == Op::kSin ? Op::kCos : Op::kSin;
    if (is_function(node.op) && model.get_variability(id) == Variability::kPerLane &&
        (in_cost[id] != kNoNode || program.cost.graph.find(node) != kNoNode))
      shared.push_back(id);
  }
  return shared;
}

class RolloutWriter {
 public:
  RolloutWriter(const Program& program, const PackShape& shape, std::set<Op>* called_functions)
      : program_(program), shape_(shape), called_functions_(called_functions) {}

  std::string write_start() const {
    LlvmFunction function(shape_, called_functions_);
    const auto memory = function.write_nodes(program_.cost.graph, program_.cost.initial_memory, "%cost",
                                             get_stored_inputs(function, 0));
    for (int i = 0; i < program_.memory_dim(); ++i)
      function.store_pack(memory[i], "%values", get_memory_index(i));
    return finish_function(function, "start", "");
  }

  std::string write_finish() const {
    LlvmFunction function(shape_, called_functions_);
    const auto terminal = function.write_nodes(program_.cost.graph, {{program_.terminal_cost()}}, "%cost",
                                               get_stored_inputs(function, program_.horizon - 1));
    function.store_pack(terminal[0], "%terminal", 0);
    return finish_function(function, "finish", ", ptr noalias %terminal");
  }

  /// The loop of Rollout::step.
  std::string write_advance() const {
    LlvmFunction function(shape_, called_functions_);
    const int state_dim = program_.state_dim();
    std::vector<std::string> values(get_memory_index(program_.memory_dim()));
    for (int i = 0; i < std::ssize(values); ++i) values[i] = function.load_pack("%values", i);
    const int stored_count = static_cast<int>(values.size());
    const auto get_input = [&](const Node& node) -> LlvmValue {
      const auto index = static_cast<int>(node.immediate);
      if (node.op == Op::kStepIndex) return {"%index", true};
      if (node.op != Op::kControl) return {values[node.op == Op::kState ? index : get_memory_index(index)]};
      return {function.load_pack(
          function.write(
              "$r.o = mul i64 %channel_pitch, $a\n$r = getelementptr float, ptr %control, i64 $r.o",
              {std::to_string(index)}),
          0)};
    };
    // These are made beside the cost, where LLVM finds the common work, and carried to the next step.
    const std::vector<NodeId> carried =
        called_functions_ == nullptr ? find_shared_calls(program_) : std::vector<NodeId>();
    const auto write_carried = [&] {
      values.resize(stored_count);
      values.append_range(function.write_nodes(program_.model.graph, carried, "%model", get_input));
    };
    write_carried();
    const std::string first_block = function.get_block();
    function.write("%has_drift = icmp ne ptr %drift, null\nbr label %step");
    function.start_block("step");
    function.write(
        "%index = phi i32 [%first, $a], [%next_index, %latch]\n"
        "%control = phi ptr [%controls, $a], [%next_control, %latch]",
        {first_block});
    for (int i = 0; i < std::ssize(values); ++i) {
      values[i] = function.write("$r = phi $F [$a, $c], [%next$b, %latch]",
                                 {values[i], std::to_string(i), first_block});
    }

    std::map<NodeId, std::string> known_packs;
    for (std::size_t i = 0; i < carried.size(); ++i) known_packs[carried[i]] = values[stored_count + i];
    const auto next =
        function.write_nodes(program_.model.graph, program_.model.outputs, "%model", get_input, known_packs);

    const std::string stepped = function.get_block();
    function.write("br i1 %has_drift, label %drifting, label %costing, !prof !0");
    function.start_block("drifting");
    for (int i = 0; i < state_dim; ++i) {
      const std::string drift = function.write(
          "$r.p = getelementptr float, ptr %drift, i64 $a\n$r = load float, ptr $r.p", {std::to_string(i)});
      values[i] = function.write("$r = fadd $F $a, $b", {next[i], function.to_pack({drift, true})});
    }
    function.write("br label %costing");
    function.start_block("costing");
    for (int i = 0; i < state_dim; ++i)
      values[i] = function.write("$r = phi $F [$a, $c], [$b, %drifting]", {next[i], values[i], stepped});

    const auto running =
        function.write_nodes(program_.cost.graph, program_.get_running_roots(), "%cost", get_input);
    values[state_dim] = function.write("$r = fadd $F $a, $b", {values[state_dim], running[0]});
    for (int i = 0; i < program_.memory_dim(); ++i) values[get_memory_index(i)] = running[1 + i];
    write_carried();
    for (int i = 0; i < std::ssize(values); ++i)
      function.write("%next$b = bitcast $F $a to $F", {values[i], std::to_string(i)});
    function.write(
        "br label %latch\nlatch:\n%next_index = add i32 %index, 1\n%next_control = getelementptr float, ptr "
        "%control, i64 "
        "%step_pitch\n"
        "%continues = icmp slt i32 %next_index, %end\nbr i1 $a, label %step, label %exit\nexit:",
        {called_functions_ == nullptr ? "%continues" : "false"});
    for (int i = 0; i < stored_count; ++i) function.store_pack(values[i], "%values", i);
    return finish_function(function, "advance",
                           ", ptr noalias readonly %model, ptr noalias readonly %controls, i64 %step_pitch, "
                           "i64 %channel_pitch, i32 %first, i32 %end, ptr noalias readonly %drift");
  }

 private:
  int get_memory_index(int entry) const { return program_.state_dim() + 1 + entry; }

  /// Outside a step, only the state is there.
  static LlvmFunction::GetInput get_stored_inputs(LlvmFunction& function, int step_index) {
    return [&function, step_index](const Node& node) -> LlvmValue {
      if (node.op == Op::kStepIndex) return {std::to_string(step_index), true};
      return {node.op == Op::kState ? function.load_pack("%values", static_cast<int>(node.immediate))
                                    : "zeroinitializer"};
    };
  }

  static std::string finish_function(LlvmFunction& function, std::string_view name,
                                     std::string_view parameters) {
    function.write("ret void");
    return function.finish(std::format(
        "define void @{}(ptr noalias %values, ptr noalias readonly %cost{}) #0", name, parameters));
  }

  const Program& program_;
  PackShape shape_;
  std::set<Op>* called_functions_;
};

std::string write_math_function(Op op, const PackShape& shape) {
  LlvmFunction function(shape, nullptr);
  const Function& body = get_function_body(op);
  const auto result = function.write_nodes(body.graph, body.outputs, "", [](const Node& input) {
    return LlvmValue{input.immediate == 0 ? "%a" : "%b"};
  });
  function.write("ret $F $a", {result[0]});
  return function.finish(std::format("define internal $F {}($F %a, $F %b) #0 noinline memory(none)",
                                     LlvmFunction::get_function_name(op, shape.get_lane_count())));
}

}  // namespace

PackShape choose_pack_shape(const Program& program, Simd simd) {
  const int size = count_instructions(program);
  const bool has_layers = program.model.graph.has_layers();
  int vector_count = detail::get_pack_vectors(program.state_dim() + program.control_dim, has_layers);
  const int max_size =
      has_layers ? 2 * kMaxPackedSize : kMaxPackedSize;  // layers gain the most from wide packs
  while (vector_count > 1 && vector_count * size > max_size) vector_count /= 2;
  return {simd == Simd::kAuto ? best_simd() : simd, vector_count};
}

LlvmModule generate_llvm_module(const Program& program, const PackShape& shape) {
  std::set<Op> called_functions;
  const bool is_large = count_instructions(program) > kMaxInlinedSize;
  const RolloutWriter writer(program, shape, is_large ? &called_functions : nullptr);
  std::string code = writer.write_start() + writer.write_advance() + writer.write_finish();
  for (const Op op : called_functions) {
    code += write_math_function(op, shape);
    if (shape.get_lane_count() > 1) code += write_math_function(op, {});  // for uniform values
  }
  code += R"(attributes #0 = { nounwind "prefer-vector-width"="512" "min-legal-vector-width"="512" }
!0 = !{!"branch_weights", i32 1, i32 100}
!1 = !{!"branch_weights", i32 100000, i32 1}
@zero = internal global i8 0
)";
  return {std::move(code), is_large};
}

}  // namespace mppi::trace
