#include "trace/part.hpp"

#include <algorithm>

#include "mppi/detail/require.hpp"
#include "trace/interpreter.hpp"

namespace mppi::trace {
namespace {

/// Lists each Buffer that is copied in its lifetime.
class BufferFinder final : public detail::BufferRedirect {
 public:
  explicit BufferFinder(std::shared_ptr<const void> owner) : owner_(std::move(owner)) {}

  const void* device_address(detail::BufferContents& contents) override {
    buffers.emplace_back(owner_, &contents);
    return contents.bytes.data();
  }

  std::vector<std::shared_ptr<detail::BufferContents>> buffers;

 private:
  std::shared_ptr<const void> owner_;
};

PartTrace trace_step(const std::shared_ptr<const Part>& part, int state_dim, int control_dim,
                     const Step& when) {
  PartTrace traced;
  Recording recording(traced.graph, true);
  {
    BufferFinder finder(part);
    std::ignore = Part(*part);
    recording.known_buffers = std::move(finder.buffers);
  }
  PartCall call{state_dim, control_dim, when, {}, {}};
  for (const Scalar& output : part->trace(call)) traced.outputs.push_back(output.id);
  traced.initial_memory = std::move(call.initial_memory);
  traced.next_memory = std::move(call.next_memory);
  return traced;
}

}  // namespace

Scalar PartCall::get_entry(Op input, int index) const {
  const int size = input == Op::kState ? state_dim : control_dim;
  detail::require(index >= 0 && index < size, "it reads entry ", index, " of the ",
                  input == Op::kState ? "state" : "control", ", which has ", size, " entries");
  return FromNode{Recording::get_active().graph.add_input(input, index)};
}

PartTrace trace_part(const std::shared_ptr<const Part>& part, const PartSignature& signature) {
  const auto trace_at = [&](int index) {
    return trace_step(part, signature.state_dim, signature.control_dim,
                      {index, static_cast<float>(index + 1) * signature.dt, signature.dt});
  };
  PartTrace traced = trace_at(0);
  if (!part->depends_on_step) return traced;
  std::vector<float> words = traced.graph.values.words;
  traced.words_per_step = static_cast<int>(words.size());
  for (int index = 1; index < signature.horizon; ++index) {
    const PartTrace later = trace_at(index);
    if (!later.graph.has_same_structure(traced.graph)) throw std::logic_error("a part branches on the step");
    words.append_range(later.graph.values.words);
  }
  traced.graph.values.words = std::move(words);
  return traced;
}

bool CallSite::write_values(const std::shared_ptr<const Part>& part, Values& values) const {
  const PartTrace traced = trace_part(part, signature);
  if (!traced.graph.has_same_structure(structure)) return false;
  const Values& own = traced.graph.values;
  detail::require(first_word + own.words.size() <= values.words.size() &&
                      first_buffer + own.buffers.size() <= values.buffers.size(),
                  "the values belong to another graph");
  std::ranges::copy(own.words, values.words.data() + first_word);
  std::ranges::copy(own.buffers, values.buffers.data() + first_buffer);
  return true;
}

std::vector<float> evaluate_part(const std::shared_ptr<const Part>& part, std::span<const float> state,
                                 std::span<const float> control, const Step& when) {
  const PartTrace traced =
      trace_step(part, static_cast<int>(state.size()), static_cast<int>(control.size()), when);
  const std::vector<const float*> buffers = get_buffer_addresses(traced.graph.values);
  const auto evaluate = [&](const std::vector<NodeId>& roots, const float* memory) {
    Interpreter<float> interpreter(traced.graph, roots);
    interpreter.run({state.data(), control.data(), memory}, traced.graph.values.words.data(), buffers.data());
    std::vector<float> results;
    results.reserve(roots.size());
    for (const NodeId root : roots) results.push_back(interpreter[root]);
    return results;
  };
  return evaluate(traced.outputs, evaluate(traced.initial_memory, nullptr).data());
}

}  // namespace mppi::trace
