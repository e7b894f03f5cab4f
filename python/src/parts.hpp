#pragma once

// Makes ready parts from the fields of their Python objects.

#include <nanobind/stl/string.h>

#include <cmath>

#include "bindings.hpp"
#include "mppi/detail/require.hpp"
#include "trace/part.hpp"

namespace mppi::python {

using trace::PartCall;
using trace::Scalar;
using Scalars = std::vector<Scalar>;

/// A dict from each field's name to a float64 array, or to an object such as a Field.
class PartFields {
 public:
  explicit PartFields(nb::dict fields) : fields_(std::move(fields)) {}

  /// Overwrites `member` with its field. Where there is none, it adds the member's value, so that C++ has the
  /// only defaults. One number stands for every entry.
  void read(const char* name, std::span<float> member) const;
  void read(const char* name, float& member) const { read(name, std::span(&member, 1)); }
  void read(const char* name, bool& member) const;
  template <int Size>
  void read(const char* name, Vec<float, Size>& member) const {
    read(name, std::span(member.data(), Size));
  }

  /// The same, for a field with an entry for each of `count` one-entry terms.
  std::vector<float> read_list(const char* name, std::size_t count, float default_value) const;

  bool has(const char* name) const { return fields_.contains(name) && !fields_[name].is_none(); }

  template <class T>
  T get(const char* name, const char* expected) const {
    detail::require(has(name), name, " is required, and must be ", expected);
    try {
      return nb::cast<T>(fields_[name]);
    } catch (const nb::cast_error&) {
      throw std::invalid_argument(detail::concat(name, " must be ", expected));
    }
  }

  InputArray<double> get_array(const char* name) const {
    return get<InputArray<double>>(name, "an array of numbers");
  }

  /// The rows of a matrix with `column_count` columns. An empty or a missing field has none.
  std::vector<std::vector<float>> get_rows(const char* name, std::size_t column_count) const;

 private:
  nb::dict fields_;
};

// `READ(mass)` reads `part.mass` from `fields`.
#define MPPI_READ(member) fields.read(#member, part.member)

/// Defines `_core.make_<name>(fields)`.
void define_part(nb::module_& module, const std::string& name, trace::Part (*make)(const PartFields&));

template <int Size>
Scalars to_scalars(const Vec<Scalar, Size>& values) {
  return {values.data(), values.data() + Size};
}

/// Gives `make.template operator()<size>()`, for a size that the library takes as a template argument.
template <int Min, int Max, class Make>
trace::Part dispatch_size(const char* name, std::size_t size, const Make& make) {
  detail::require_between(name, size, Min, Max);
  trace::Part part;
  [&]<int... Offset>(std::integer_sequence<int, Offset...>) {
    ((size == Min + Offset ? void(part = make.template operator()<Min + Offset>()) : void()), ...);
  }(std::make_integer_sequence<int, Max - Min + 1>());
  return part;
}

}  // namespace mppi::python
