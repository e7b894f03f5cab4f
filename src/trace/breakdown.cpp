#include "trace/breakdown.hpp"

namespace mppi::trace {
namespace {

std::vector<NodeId> get_term_roots(const TracedFunction& cost) {
  std::vector<NodeId> roots = cost.initial_memory;
  roots.append_range(cost.next_memory);
  for (const CostTerm& term : cost.terms) roots.insert(roots.end(), {term.running, term.terminal});
  std::erase(roots, kNoNode);
  return roots;
}

}  // namespace

TermEvaluator::TermEvaluator(const Program& program, const Values& cost_values)
    : program_(program),
      values_(cost_values),
      buffers_(get_buffer_addresses(cost_values)),
      interpreter_(program.cost.graph, get_term_roots(program.cost)) {}

Breakdown TermEvaluator::compute_breakdown(const float* states, const float* controls) {
  const TracedFunction& cost = program_.cost;
  const auto get_value = [&](NodeId id) { return id == kNoNode ? 0.0F : interpreter_[id]; };
  std::vector<float> memory(program_.memory_dim());
  std::vector<float> control(program_.control_dim);
  interpreter_.run({states}, values_.words.data(), buffers_.data());
  std::ranges::transform(cost.initial_memory, memory.begin(), get_value);

  Breakdown breakdown;
  for (const CostTerm& term : cost.terms) breakdown.terms.push_back({.name = term.name});
  for (int step = 0; step < program_.horizon; ++step) {
    states += program_.state_dim();
    for (int channel = 0; channel < program_.control_dim; ++channel)
      control[channel] = controls[channel * program_.horizon + step];
    interpreter_.run({states, control.data(), memory.data(), step}, values_.words.data(), buffers_.data());
    std::ranges::transform(cost.next_memory, memory.begin(), get_value);
    for (std::size_t i = 0; i < cost.terms.size(); ++i) {
      breakdown.terms[i].steps.push_back(get_value(cost.terms[i].running));
      breakdown.terms[i].terminal = get_value(cost.terms[i].terminal);
    }
  }
  return breakdown;
}

}  // namespace mppi::trace
