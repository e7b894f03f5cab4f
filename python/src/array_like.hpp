#pragma once

// Arguments that may be any array or nested sequence. A bad one raises a ValueError that names it, where
// nanobind's own conversion would raise a TypeError that only lists the signature.

#include <string>
#include <vector>

#include "bindings.hpp"
#include "mppi/math/vec.hpp"
#include "mppi/world/occupancy_grid.hpp"

namespace mppi::python {

inline bool accept_any_object(PyObject* /*object*/) { return true; }

// These are plain objects, under the names that the type stubs show.
class ArrayLike : public nb::object {
  NB_OBJECT_DEFAULT(ArrayLike, object, "numpy.typing.ArrayLike", accept_any_object)
};
class DoubleArray : public nb::object {
  NB_OBJECT_DEFAULT(DoubleArray, object, "numpy.typing.NDArray[numpy.float64]", accept_any_object)
};
class IndexArray : public nb::object {
  NB_OBJECT_DEFAULT(IndexArray, object, "numpy.typing.NDArray[numpy.int32]", accept_any_object)
};

/// A read-only array over memory that a bound object owns.
template <class T>
using ArrayView = nb::ndarray<nb::numpy, const T>;

/// Row-major numbers, copied so that they can be read without the GIL.
template <class T>
struct DenseArray {
  std::vector<T> values;
  std::vector<std::size_t> shape;
  bool is_boolean = false;

  /// Throws std::invalid_argument with the actual and the expected shape, unless `is_valid`.
  void require_shape(bool is_valid, const char* name, const std::string& expected) const;
};

/// Of any shape. `T` is float or double.
template <class T>
DenseArray<T> read_dense(nb::handle value, const char* name);

/// With `rank` axes, which `axes` describes.
template <class T>
DenseArray<T> read_dense(nb::handle value, const char* name, std::size_t rank, const char* axes);

/// With the shape (n, column_count), where an empty sequence has no rows.
DenseArray<double> read_rows(nb::handle value, const char* name, std::size_t column_count);

/// Throws std::invalid_argument unless `value` is an integer that an int holds.
int to_index(double value, const char* name);

/// One index, or a sequence of them.
std::vector<int> read_indices(nb::handle value, const char* name);

Pose read_pose(nb::handle value, const char* name);
Vec<float, 2> read_point(nb::handle value, const char* name);
std::vector<Waypoint> read_waypoints(nb::handle value, const char* name);
std::vector<Vec<float, 2>> read_points(nb::handle value, const char* name);

DoubleArray make_double_array(std::vector<double> values, const std::vector<std::size_t>& shape);
DoubleArray make_double_array(std::vector<double> values);
DoubleArray make_double_array(const Pose& pose);
DoubleArray make_double_array(const std::vector<Waypoint>& points);
IndexArray make_index_array(std::vector<int> indices);

/// The values of the object's properties, by name.
nb::dict get_properties(nb::handle self);

/// A `__repr__` that lists them.
nb::str format_properties(nb::handle self);

/// Calls `function()` with the GIL released.
template <class Function>
auto call_without_gil(const Function& function) {
  const nb::gil_scoped_release release;
  return function();
}

}  // namespace mppi::python
