#pragma once

// The parts of `bind_navigation`.

#include <nanobind/stl/variant.h>

#include <functional>

#include "array_like.hpp"
#include "mppi/robots/mission.hpp"

namespace mppi::python {

void bind_maps(nb::module_& module);
void bind_missions(nb::module_& module);

/// An array is (x, y) or (x, y, yaw).
using GoalLike = std::variant<Goal, ArrayLike>;
Goal read_goal(const GoalLike& goal);

/// An array holds the points.
using RouteLike = std::variant<Route, ArrayLike>;
Route read_route(const RouteLike& route);

/// Reads a float member, or calls a getter, so that Python shows 0.42 and not 0.41999998688697815.
template <class Class, class Member>
auto make_float_getter(Member member) {
  return [member](const Class& self) { return to_shortest_double(std::invoke(member, self)); };
}

}  // namespace mppi::python
