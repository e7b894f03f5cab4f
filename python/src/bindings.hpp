#pragma once

// The parts of the extension module, and the conversions that they share.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <span>
#include <vector>

#include "mppi/options.hpp"
#include "mppi/result.hpp"

namespace mppi::python {

namespace nb = nanobind;

void bind_command_line(nb::module_& module);
void bind_controllers(nb::module_& module);
void bind_inference(nb::module_& module);
void bind_models(nb::module_& module);
void bind_navigation(nb::module_& module);
void bind_networks(nb::module_& module);
void bind_options(nb::module_& module);
void bind_results(nb::module_& module);
void bind_terms(nb::module_& module);
void bind_tracing(nb::module_& module);

/// An input of any shape. nanobind converts other element types and strides.
template <class T>
using InputArray = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

template <class T>
using OutputArray = nb::ndarray<nb::numpy, T>;

/// A row-major NumPy array that owns `values`.
template <class T>
OutputArray<T> make_array(std::vector<T> values, std::initializer_list<std::size_t> shape) {
  auto* const owned = new std::vector<T>(std::move(values));
  const nb::capsule owner(owned, [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  return {owned->data(), shape, owner};
}

/// 0.02F as 0.02, and not as 0.019999999552965164.
inline double to_shortest_double(float value) {
  char text[32];
  double shortest = 0;
  std::from_chars(text, std::to_chars(text, std::end(text), value).ptr, shortest);
  return shortest;
}

/// `defaults` with the entries of `keywords`. A group, such as `risk`, is a nested dict or has dotted keys.
/// Throws std::invalid_argument, naming the field, for an unknown key or a value of the wrong type.
Options parse_options(const nb::dict& keywords, const Options& defaults = {});

/// The inverse, with nested groups.
nb::dict to_keywords(const Options& options);

/// Python's `mppi.Result`.
struct Result : Diagnostics {
  std::vector<float> command;
};

}  // namespace mppi::python
