#include "array_like.hpp"

#include <cmath>
#include <limits>

#include "mppi/detail/require.hpp"

namespace mppi::python {
namespace {

nb::object convert_to_numpy(nb::handle value, const char* name) {
  try {
    return nb::module_::import_("numpy").attr("asarray")(value);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ValueError)) throw;
    throw std::invalid_argument(
        detail::concat(name, " is not a rectangular array: ", nb::str(error.value()).c_str()));
  }
}

}  // namespace

template <class T>
void DenseArray<T>::require_shape(bool is_valid, const char* name, const std::string& expected) const {
  if (is_valid) return;
  nb::list sizes;
  for (const std::size_t size : shape) sizes.append(size);
  throw std::invalid_argument(detail::concat(name, " has the shape ", nb::repr(nb::tuple(sizes)).c_str(),
                                             ", but must be ", expected));
}

template <class T>
DenseArray<T> read_dense(nb::handle value, const char* name) {
  const nb::object array = convert_to_numpy(value, name);
  const char kind = nb::str(array.attr("dtype").attr("kind")).c_str()[0];
  if (!std::string_view("biuf").contains(kind)) {
    throw std::invalid_argument(detail::concat(name, " must hold real numbers, but its dtype is ",
                                               nb::str(array.attr("dtype")).c_str()));
  }
  const char* const dtype = std::same_as<T, float> ? "float32" : "float64";
  const auto input = nb::cast<InputArray<T>>(array.attr("astype")(dtype, "C", nb::arg("copy") = false));
  return {{input.data(), input.data() + input.size()},
          {input.shape_ptr(), input.shape_ptr() + input.ndim()},
          kind == 'b'};
}

template <class T>
DenseArray<T> read_dense(nb::handle value, const char* name, std::size_t rank, const char* axes) {
  DenseArray<T> array = read_dense<T>(value, name);
  array.require_shape(array.shape.size() == rank, name, axes);
  return array;
}

template struct DenseArray<float>;
template struct DenseArray<double>;
template DenseArray<float> read_dense(nb::handle, const char*);
template DenseArray<double> read_dense(nb::handle, const char*);
template DenseArray<float> read_dense(nb::handle, const char*, std::size_t, const char*);
template DenseArray<double> read_dense(nb::handle, const char*, std::size_t, const char*);

DenseArray<double> read_rows(nb::handle value, const char* name, std::size_t column_count) {
  DenseArray<double> array = read_dense<double>(value, name);
  if (array.shape.size() == 1 && array.values.empty()) array.shape.push_back(column_count);
  array.require_shape(array.shape.size() == 2 && array.shape[1] == column_count, name,
                      detail::concat("(n, ", column_count, ")"));
  return array;
}

int to_index(double value, const char* name) {
  detail::require(value == std::trunc(value) && std::abs(value) <= std::numeric_limits<int>::max(), name,
                  " holds the index ", value, ", which is not a 32-bit integer");
  return static_cast<int>(value);
}

std::vector<int> read_indices(nb::handle value, const char* name) {
  const DenseArray<double> array = read_dense<double>(value, name);
  array.require_shape(array.shape.size() <= 1, name, "a sequence of indices");
  detail::require(!array.is_boolean, name,
                  " is a boolean mask, but must hold indices, such as those from numpy.flatnonzero");
  std::vector<int> indices(array.values.size());
  std::ranges::transform(array.values, indices.begin(), [&](double entry) { return to_index(entry, name); });
  return indices;
}

Pose read_pose(nb::handle value, const char* name) {
  const DenseArray<double> array = read_dense<double>(value, name);
  array.require_shape(array.shape.size() == 1 && array.shape[0] == 3, name, "(3,): x, y and yaw");
  return {array.values[0], array.values[1], array.values[2]};
}

Vec<float, 2> read_point(nb::handle value, const char* name) {
  const DenseArray<float> array = read_dense<float>(value, name);
  array.require_shape(array.shape.size() == 1 && array.shape[0] == 2, name, "(2,): x and y");
  return {array.values[0], array.values[1]};
}

std::vector<Waypoint> read_waypoints(nb::handle value, const char* name) {
  const DenseArray<double> array = read_rows(value, name, 2);
  std::vector<Waypoint> points(array.shape[0]);
  for (std::size_t i = 0; i < points.size(); ++i) points[i] = {array.values[2 * i], array.values[2 * i + 1]};
  return points;
}

std::vector<Vec<float, 2>> read_points(nb::handle value, const char* name) {
  std::vector<Vec<float, 2>> points;
  for (const auto [x, y] : read_waypoints(value, name))
    points.emplace_back(static_cast<float>(x), static_cast<float>(y));
  return points;
}

DoubleArray make_double_array(std::vector<double> values, const std::vector<std::size_t>& shape) {
  nb::list sizes;
  for (const std::size_t size : shape) sizes.append(size);
  return nb::borrow<DoubleArray>(make_double_array(std::move(values)).attr("reshape")(sizes));
}

DoubleArray make_double_array(std::vector<double> values) {
  const std::size_t size = values.size();
  return nb::borrow<DoubleArray>(nb::cast(make_array(std::move(values), {size})));
}

DoubleArray make_double_array(const Pose& pose) {
  return make_double_array(std::vector{pose.x, pose.y, pose.yaw});
}

DoubleArray make_double_array(const std::vector<Waypoint>& points) {
  std::vector<double> values;
  for (const auto [x, y] : points) values.insert(values.end(), {x, y});
  return make_double_array(std::move(values), {points.size(), 2});
}

IndexArray make_index_array(std::vector<int> indices) {
  const std::size_t size = indices.size();
  return nb::borrow<IndexArray>(nb::cast(make_array(std::move(indices), {size})));
}

nb::dict get_properties(nb::handle self) {
  const nb::object property = nb::module_::import_("builtins").attr("property");
  nb::dict properties;
  for (const nb::handle base : self.type().attr("__mro__")) {
    for (const nb::handle name : base.attr("__dict__")) {
      if (nb::isinstance(nb::getattr(base, name, nb::none()), property))
        properties[name] = nb::getattr(self, name);
    }
  }
  return properties;
}

nb::str format_properties(nb::handle self) {
  nb::list entries;
  for (const auto [name, value] : get_properties(self))
    entries.append(nb::str("{}={!r}").format(name, value));
  return nb::str("{}({})").format(self.type().attr("__name__"), nb::str(", ").attr("join")(entries));
}

}  // namespace mppi::python
