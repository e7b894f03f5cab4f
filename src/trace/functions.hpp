#pragma once

// The functions that a traced model may call.

#include <string_view>

#include "mppi/math/functions.hpp"
#include "trace/graph.hpp"

namespace mppi::trace {

/// For an `op` with `is_function`.
template <class S>
S evaluate_function(Op op, const S& a, const S& b) {
  switch (op) {
    case Op::kSin:
      return mppi::sin(a);
    case Op::kCos:
      return mppi::cos(a);
    case Op::kWrapAngle:
      return mppi::wrap_angle(a);
    case Op::kAtan2:
      return mppi::atan2(a, b);
    case Op::kExp:
      return mppi::exp(a);
    case Op::kLog:
      return mppi::log(a);
    case Op::kPow:
      return mppi::pow(a, b);
    case Op::kTanh:
      return mppi::tanh(a);
    default:
      return detail::quick_tanh(a);
  }
}

/// The arithmetic of that function, on the states 0 and 1.
const Function& get_function_body(Op op);

/// A condition as 1 or 0, and a number as itself.
NodeId to_number(Graph& graph, NodeId value);

/// The names of `apply_function`, which are NumPy's where it has the function.
std::vector<std::string_view> get_function_names();

/// Records a function. As in NumPy, a condition counts as 1 or 0, and a number as true unless it is 0.
NodeId apply_function(Graph& graph, std::string_view name, std::span<const NodeId> arguments);

/// Records `mppi::solve`. Each row of `augmented` ends with its entry of the right side.
std::vector<NodeId> solve_linear_system(Graph& graph, const std::vector<std::vector<NodeId>>& augmented);

}  // namespace mppi::trace
