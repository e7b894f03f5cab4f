#include "trace/llvm_function.hpp"

#include <bit>
#include <format>

#include "mppi/detail/simd/lanes.hpp"
#include "trace/code_template.hpp"
#include "trace/dense.hpp"
#include "trace/functions.hpp"
#include "trace/program.hpp"

namespace mppi::trace {
namespace {

// In instructions on one vector. LLVM's time grows with the square of a basic block's length.
constexpr int kMaxBlockSize = 1000;
constexpr int kMaxBlockSizeOfLargeProgram = 300;

// clang-format off
std::string_view get_llvm_pattern(Op op) {
  switch (op) {
    case Op::kAdd: return "$r = fadd contract $F $a, $b";
    case Op::kSubtract: return "$r = fsub contract $F $a, $b";
    case Op::kMultiply: return "$r = fmul contract $F $a, $b";
    case Op::kDivide: return "$r = fdiv $F $a, $b";
    case Op::kMultiplyAdd: return "$r = call $F @llvm.fmuladd.$Vf32($F $a, $F $b, $F $c)";
    case Op::kNegate: return "$r = fneg contract $F $a";
    case Op::kAbs: return "$r = call $F @llvm.fabs.$Vf32($F $a)";
    case Op::kSqrt: return "$r = call $F @llvm.sqrt.$Vf32($F $a)";
    case Op::kFloor: return "$r = call $F @llvm.floor.$Vf32($F $a)";
    case Op::kMin: return "$r.m = fcmp olt $F $b, $a\n$r = select $M $r.m, $F $b, $F $a";
    case Op::kMax: return "$r.m = fcmp olt $F $a, $b\n$r = select $M $r.m, $F $b, $F $a";
    case Op::kSelect: return "$r = select $M $a, $F $b, $F $c";
    case Op::kFromBits: return "$r = bitcast $I $a to $F";
    case Op::kToFloat: return "$r = sitofp $I $a to $F";
    case Op::kToBits: return "$r = bitcast $F $a to $I";
    case Op::kTruncate: return "$r.p = fptosi $F $a to $I\n$r = freeze $I $r.p";
    case Op::kBitsAdd: return "$r = add $I $a, $b";
    case Op::kBitsSubtract: return "$r = sub $I $a, $b";
    case Op::kBitsMultiply: return "$r = mul $I $a, $b";
    case Op::kBitsAnd: return "$r = and $I $a, $b";
    case Op::kBitsOr: return "$r = or $I $a, $b";
    case Op::kBitsXor: return "$r = xor $I $a, $b";
    case Op::kBitsMin: return "$r = call $I @llvm.umin.$Vi32($I $a, $I $b)";
    case Op::kShiftLeft: return "$r = shl $I $a, $b";
    case Op::kShiftRight: return "$r = lshr $I $a, $b";
    case Op::kLess: return "$r = fcmp olt $F $a, $b";
    case Op::kLessEqual: return "$r = fcmp ole $F $a, $b";
    case Op::kEqual: return "$r = fcmp oeq $F $a, $b";
    case Op::kBitsEqual: return "$r = icmp eq $I $a, $b";
    case Op::kAnd: return "$r = and $M $a, $b";
    case Op::kOr: return "$r = or $M $a, $b";
    default: return "$r = icmp eq $M $a, zeroinitializer";  // kNot
  }
}
// clang-format on

std::string get_llvm_type(std::string_view element, int width) {
  return width == 1 ? std::string(element) : std::format("<{} x {}>", width, element);
}

std::string_view get_element_type(Type type) {
  return type == Type::kFloat ? "float" : type == Type::kBits ? "i32" : "i1";
}

}  // namespace

int PackShape::get_lane_count() const {
  return simd == Simd::kScalar ? 1 : vector_count * detail::vector_lanes(simd);
}

struct LlvmFunction::Scope {
  const Graph& graph;
  std::string image;
  const GetInput& get_input;
  bool is_function_body = false;  // all of it has the width of the call, and lies where the call does
  std::vector<LlvmValue> values = std::vector<LlvmValue>(graph.size());
  std::map<std::pair<std::uint32_t, NodeId>, std::vector<std::string>> gathered_pairs;
};

LlvmFunction::LlvmFunction(const PackShape& shape, std::set<Op>* called_functions)
    : shape_(shape), called_functions_(called_functions), width_(shape.get_lane_count()) {}

std::string LlvmFunction::write(std::string_view pattern, const std::array<std::string, 3>& operands) {
  const std::string result = std::format("%v{}", name_count_++);
  append_template(*code_, pattern, [&](char key) {
    if (key == 'r') return result;
    if (key == 'V') return width_ == 1 ? std::string() : std::format("v{}", width_);
    if (key == 'W') return std::to_string(width_);
    if (key >= 'a') return operands.at(key - 'a');
    return get_llvm_type(key == 'F' ? "float" : key == 'I' ? "i32" : "i1", width_);
  });
  *code_ += '\n';
  return result;
}

void LlvmFunction::start_block(const std::string& label) {
  write("$a:", {label});
  block_ = "%" + label;
  block_start_ = name_count_;
}

/// LLVM would merge two blocks that only a jump joins, so a condition that it cannot know parts them.
void LlvmFunction::split_block() {
  const std::string label = std::format("block{}", name_count_);
  write(
      "$r.v = load volatile i8, ptr @zero\n$r = icmp eq i8 $r.v, 0\nbr i1 $r, label %$a, label %never, !prof "
      "!1",
      {label});
  start_block(label);
}

std::string LlvmFunction::load_pack(const std::string& pointer, int index) {
  return write("$r.p = getelementptr $F, ptr $a, i64 $b\n$r = load $F, ptr $r.p, align 4",
               {pointer, std::to_string(index)});
}

void LlvmFunction::store_pack(const std::string& pack, const std::string& pointer, int index) {
  write("$r = getelementptr $F, ptr $a, i64 $b\nstore $F $c, ptr $r, align 4",
        {pointer, std::to_string(index), pack});
}

std::string LlvmFunction::to_pack(const LlvmValue& value, Type type) {
  if (!value.is_uniform || width_ == 1) return value.name;
  const std::string element(get_element_type(type));
  if (!value.name.starts_with('%')) return std::format("splat ({} {})", element, value.name);
  return write(
      "$r.e = insertelement <1 x $b> poison, $b $a, i32 0\n"
      "$r = shufflevector <1 x $b> $r.e, <1 x $b> poison, $I zeroinitializer",
      {value.name, element});
}

std::string LlvmFunction::finish(const std::string& header) {
  const std::string body = std::exchange(body_, {});
  write(header);
  return std::format("{}{{\nentry:\n{}{}never:\ncall void @llvm.trap()\nunreachable\n}}\n", body_, entry_,
                     body);
}

std::string LlvmFunction::get_function_name(Op op, int lane_count) {
  return std::format("@function{}_{}", std::to_underlying(op), lane_count);
}

std::vector<std::string> LlvmFunction::write_nodes(const Graph& graph, std::span<const NodeId> roots,
                                                   const std::string& image, const GetInput& get_input,
                                                   const std::map<NodeId, std::string>& known_packs) {
  Scope scope{graph, image, get_input};
  for (const auto& [id, pack] : known_packs) scope.values[id] = {pack};
  write_scope(scope, roots);
  std::vector<std::string> packs;
  for (const NodeId root : roots) packs.push_back(to_pack(scope.values[root]));
  return packs;
}

// NOLINTNEXTLINE(misc-no-recursion): a function's body calls no function
void LlvmFunction::write_scope(Scope& scope, std::span<const NodeId> roots) {
  const int max_block_size = called_functions_ != nullptr ? kMaxBlockSizeOfLargeProgram : kMaxBlockSize;
  const int outer_width = width_;
  std::string* const outer_code = code_;
  for (const NodeId id : scope.graph.schedule(roots)) {
    if (!scope.values[id].name.empty()) continue;
    if (!scope.is_function_body) {
      const Variability variability = scope.graph.get_variability(id);
      width_ = variability == Variability::kPerLane ? outer_width : 1;
      code_ = variability == Variability::kPerUpdate ? &entry_ : outer_code;
      if (code_ == &body_ && (name_count_ - block_start_) * shape_.vector_count > max_block_size)
        split_block();
    }
    scope.values[id] = write_node(scope, id);
  }
  width_ = outer_width;
  code_ = outer_code;
}

// NOLINTNEXTLINE(misc-no-recursion)
LlvmValue LlvmFunction::write_node(Scope& scope, NodeId id) {
  const Node& node = scope.graph[id];
  if (node.op == Op::kConstant) {  // LLVM writes a float as the bits of the equal double
    const auto value = static_cast<double>(detail::from_bits(node.immediate));
    return {std::format("0x{:016X}", std::bit_cast<std::uint64_t>(value)), true};
  }
  if (node.op == Op::kBitsConstant) return {std::to_string(static_cast<std::int32_t>(node.immediate)), true};
  if (node.op == Op::kWord)
    return {load_pack(get_buffer(scope, kWordsBuffer), static_cast<int>(node.immediate)), true};
  if (node.op <= Op::kMemory) return scope.get_input(node);
  if (node.op == Op::kDense) return {write_dense(scope, scope.graph.get_layer(node))};
  if (node.op == Op::kDenseOutput)
    return {load_pack(scope.values[node.operands[0]].name, static_cast<int>(node.immediate))};

  std::array<std::string, 3> operands{"", "poison"};
  for (int i = 0; i < 3 && node.operands[i] != kNoNode; ++i)
    operands[i] = to_pack(scope.values[node.operands[i]], get_type(scope.graph[node.operands[i]].op));
  const bool is_uniform = width_ == 1;
  if (is_gather(node.op)) return {write_gather(scope, node, operands[0]), is_uniform};
  if (!is_function(node.op)) return {write(get_llvm_pattern(node.op), operands), is_uniform};
  if (called_functions_ != nullptr) {
    called_functions_->insert(node.op);
    operands[2] = get_function_name(node.op, width_);
    return {write("$r = call $F $c($F $a, $F $b)", operands), is_uniform};
  }
  const Function& body = get_function_body(node.op);
  const GetInput get_argument = [&](const Node& input) {
    return LlvmValue{operands[input.immediate], is_uniform};
  };
  Scope inner{body.graph, "", get_argument, true};
  write_scope(inner, body.outputs);
  return inner.values[body.outputs[0]];
}

std::string LlvmFunction::get_buffer(const Scope& scope, std::uint32_t buffer) {
  const std::size_t offset = buffer == kWordsBuffer ? ImageLayout(scope.graph.values).words_offset
                                                    : ImageLayout::get_buffer_offset(buffer);
  const std::string address =
      write("$r = getelementptr i8, ptr $a, i64 $b", {scope.image, std::to_string(offset)});
  return buffer == kWordsBuffer ? address : write("$r = load ptr, ptr $a", {address});
}

std::string LlvmFunction::write_gather(Scope& scope, const Node& node, const std::string& index) {
  const int half = node.op == Op::kGatherSecond ? 1 : 0;
  const std::string table = get_buffer(scope, node.immediate);
  if (width_ == 1) return load_pack(write("$r = getelementptr float, ptr $a, i32 $b", {table, index}), half);
  if (node.op == Op::kGather) return write_lane_loads(table, index, 1)[0];
  auto& pair = scope.gathered_pairs[{node.immediate, node.operands[0]}];
  if (pair.empty()) pair = write_lane_loads(table, index, 2);
  return pair[half];
}

/// Gives a pack for each of `count` neighbouring floats, which is 1 or 2. As in pack-inl.hpp, each lane has
/// one plain load, whose index comes from memory.
std::vector<std::string> LlvmFunction::write_lane_loads(const std::string& table, const std::string& index,
                                                        int count) {
  const std::string indices = allocate_packs(1);
  write("store volatile $I $a, ptr $b", {index, indices});
  const int lane_count = width_ / shape_.vector_count;
  const int part_size = lane_count / count;
  const std::string element = count == 1 ? "float" : "double";
  const std::string part_type = get_llvm_type(element, part_size);
  const std::string vector_type = get_llvm_type("float", lane_count);

  std::vector<std::vector<std::string>> vectors(count);
  for (int first = 0; first < width_; first += lane_count) {
    std::array<std::string, 2> parts{"poison", "poison"};
    for (int lane = 0; lane < lane_count; ++lane) {
      std::string& part = parts[count == 1 ? 0 : lane % 4 / 2];
      part = write(
          std::format("$r.p = getelementptr i32, ptr $a, i64 {0}\n$r.i = load volatile i32, ptr $r.p\n"
                      "$r.z = zext i32 $r.i to i64\n$r.q = getelementptr float, ptr $b, i64 $r.z\n"
                      "$r.e = load {1}, ptr $r.q, align 4\n$r = insertelement {2} $c, {1} $r.e, i32 {3}",
                      first + lane, element, part_type, count == 1 ? lane : lane / 4 * 2 + lane % 2),
          {indices, table, part});
    }
    for (std::string& part : parts) part = write("$r = bitcast $b $a to $c", {part, part_type, vector_type});
    for (int i = 0; i < count; ++i) {
      vectors[i].push_back(write_shuffle(parts[0], parts[1], lane_count, lane_count, [&](int lane) {
        return count == 1 ? lane : lane / 4 * 4 + lane % 2 * 2 + lane % 4 / 2 * lane_count + i;
      }));
    }
  }
  std::vector<std::string> packs;
  for (std::vector<std::string>& each : vectors) {
    for (int size = lane_count; size < width_; size *= 2) {
      for (int i = 0; i < width_ / size; i += 2)
        each[i / 2] = write_shuffle(each[i], each[i + 1], size, 2 * size, std::identity());
    }
    packs.push_back(each[0]);
  }
  return packs;
}

std::string LlvmFunction::write_shuffle(const std::string& a, const std::string& b, int input_size,
                                        int output_size, const std::function<int(int)>& get_source) {
  std::string lanes;
  for (int lane = 0; lane < output_size; ++lane)
    lanes += std::format("{}i32 {}", lane == 0 ? "" : ", ", get_source(lane));
  return write(std::format("$r = shufflevector <{0} x float> $a, <{0} x float> $b, <{1} x i32> <$c>",
                           input_size, output_size),
               {a, b, lanes});
}

std::string LlvmFunction::allocate_packs(std::size_t count) {
  std::string* const code = std::exchange(code_, &entry_);
  std::string pointer = write("$r = alloca $F, i32 $a, align 64", {std::to_string(count)});
  code_ = code;
  return pointer;
}

/// Gives the pointer to the outputs.
std::string LlvmFunction::write_dense(const Scope& scope, const DenseLayer& layer) {
  const std::string inputs = allocate_packs(layer.inputs.size());
  const std::string outputs = allocate_packs(layer.output_count + detail::kQuad);
  for (int i = 0; i < std::ssize(layer.inputs); ++i)
    store_pack(to_pack(scope.values[layer.inputs[i]]), inputs, i);
  const std::string weights = write("$r = getelementptr [4 x float], ptr $a, i64 $b",
                                    {get_buffer(scope, layer.buffer), std::to_string(layer.first_quad)});
  write(std::format(
            "call void inttoptr (i64 {} to ptr)(i32 {}, i32 {}, ptr $a, ptr $b, ptr $c, i32 {}, i32 {})",
            reinterpret_cast<std::uintptr_t>(&run_dense_on_packs), std::to_underlying(shape_.simd),
            shape_.vector_count, layer.inputs.size(), layer.output_count),
        {weights, inputs, outputs});
  return outputs;
}

}  // namespace mppi::trace
