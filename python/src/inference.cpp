// The types that all discrete solvers share.

#include "inference.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include <optional>

#include "mppi/detail/require.hpp"

namespace mppi::python {
namespace {

using namespace nb::literals;
using inference::TransitionMatrix;

TransitionMatrix read_csr_arrays(nb::handle data, nb::handle indices, nb::handle indptr, int state_count) {
  return {{read_indices(indptr, "indptr"), read_indices(indices, "indices"),
           read_dense<double>(data, "data", 1, "(entries,)").values},
          state_count};
}

TransitionMatrix read_sparse_matrix(nb::handle matrix) {
  const nb::object csr = matrix.attr("tocsr")();
  const std::vector<int> shape = read_indices(csr.attr("shape"), "shape");
  detail::require(shape.size() == 2, "a sparse matrix must have 2 axes, but has ", shape.size());
  return read_csr_arrays(csr.attr("data"), csr.attr("indices"), csr.attr("indptr"), shape[1]);
}

TransitionMatrix compress_dense_matrix(const DenseArray<double>& array) {
  const std::size_t state_count = array.shape.back();
  inference::SparseRows rows;
  for (std::size_t first = 0; first < array.values.size(); first += state_count) {
    for (std::size_t to = 0; to < state_count; ++to) {
      if (array.values[first + to] != 0) rows.add(static_cast<int>(to), array.values[first + to]);
    }
    // An explicit zero, so that the library's message names an empty row.
    if (std::ssize(rows.column) == rows.start.back()) rows.add(0, 0);
    rows.end_row();
  }
  return {std::move(rows), static_cast<int>(state_count)};
}

DoubleArray expand_to_dense(const TransitionMatrix& matrix) {
  const auto row_count = static_cast<std::size_t>(matrix.rows());
  const auto state_count = static_cast<std::size_t>(matrix.states());
  detail::require(row_count * state_count <= inference::kMaxTableEntries, "a dense matrix of ", row_count,
                  " x ", state_count, " is past the limit of ", inference::kMaxTableEntries, " entries");
  const auto& [start, column, weight] = matrix.entries();
  std::vector<double> values(row_count * state_count);
  for (std::size_t row = 0; row < row_count; ++row) {
    for (int k = start[row]; k < start[row + 1]; ++k) values[row * state_count + column[k]] = weight[k];
  }
  return make_double_array(std::move(values), {row_count, state_count});
}

template <class T>
auto make_csr_getter(std::vector<T> inference::SparseRows::* member) {
  return [member](const TransitionMatrix& matrix) {
    const std::vector<T>& values = matrix.entries().*member;
    return ArrayView<T>(values.data(), {values.size()});
  };
}

void bind_transition_matrix(nb::module_& module) {
  using inference::SparseRows;
  nb::class_<TransitionMatrix>(module, "TransitionMatrix",
                               "An immutable sparse matrix whose rows are distributions over the next state.")
      .def(
          "__init__",
          [](TransitionMatrix* self, const nb::object& matrix) {
            std::construct_at(self, read_transition_matrix(matrix, "matrix"));
          },
          "matrix"_a,
          "From a dense or SciPy sparse matrix, or an array indexed [state, action, next state]. Each row "
          "must sum to 1 within 1e-6. Every solver makes this conversion itself.")
      .def_static(
          "from_csr",
          [](const ArrayLike& data, const ArrayLike& indices, const ArrayLike& indptr, int state_count) {
            return read_csr_arrays(data, indices, indptr, state_count);
          },
          "data"_a, "indices"_a, "indptr"_a, "state_count"_a,
          "From compressed rows, as SciPy names them. Repeated entries are summed.")
      .def_prop_ro(
          "shape", [](const TransitionMatrix& matrix) { return std::pair(matrix.rows(), matrix.states()); },
          "The numbers of rows and of states.")
      .def_prop_ro("data", make_csr_getter(&SparseRows::weight), "The positive entries, row by row.")
      .def_prop_ro("indices", make_csr_getter(&SparseRows::column), "The column of each entry of `data`.")
      .def_prop_ro("indptr", make_csr_getter(&SparseRows::start), "Row i is `data[indptr[i]:indptr[i + 1]]`.")
      .def("to_dense", &expand_to_dense, "Gives the matrix with its zeros.")
      .def(
          "__getitem__",
          [](const TransitionMatrix& matrix, std::pair<int, int> index) {
            return matrix(index.first, index.second);
          },
          "index"_a, "`matrix[row, next_state]` is a probability.")
      .def("__repr__",
           [](const TransitionMatrix& matrix) {
             return detail::concat("<TransitionMatrix of ", matrix.rows(), " x ", matrix.states(), " with ",
                                   matrix.entries().weight.size(), " entries>");
           })
      .def("__getstate__",
           [](nb::handle self) {
             return nb::make_tuple(self.attr("data"), self.attr("indices"), self.attr("indptr"),
                                   nb::cast<const TransitionMatrix&>(self).states());
           })
      .def("__setstate__", [](TransitionMatrix& matrix, const nb::tuple& state) {
        std::construct_at(&matrix, read_csr_arrays(state[0], state[1], state[2], nb::cast<int>(state[3])));
      });
}

void bind_convergence(nb::module_& module) {
  using inference::Convergence;
  nb::class_<Convergence>(module, "Convergence", "How an iterative solver ended.")
      .def_ro("converged", &Convergence::converged, "Whether the residual is within the tolerance.")
      .def_ro("iterations", &Convergence::iterations, "Rounds of the solver, or transitions of Z-learning.")
      .def_ro("residual", &Convergence::residual, "The largest |B(v) - v| / max(1, |v|) of a Bellman solver.")
      .def("__repr__", &format_properties);
}

}  // namespace

TransitionMatrix read_transition_matrix(nb::handle matrix, const char* name) {
  if (nb::isinstance<TransitionMatrix>(matrix)) return nb::cast<const TransitionMatrix&>(matrix);
  std::optional<DenseArray<double>> dense;
  if (!nb::hasattr(matrix, "tocsr")) {
    const auto& [values, shape, is_boolean] = dense.emplace(read_dense<double>(matrix, name));
    dense->require_shape(
        !values.empty() && (shape.size() == 2 || (shape.size() == 3 && shape[0] == shape[2])), name,
        "(rows, states) or (states, actions, states), and not empty");
  }
  try {
    return dense ? compress_dense_matrix(*dense) : read_sparse_matrix(matrix);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(detail::concat(name, ": ", error.what()));
  }
}

std::vector<double> read_state_vector(nb::handle value, const char* name) {
  return read_dense<double>(value, name, 1, "(states,)").values;
}

inference::Table to_table(const DenseArray<double>& array) {
  const std::size_t column_count = array.shape.back();
  inference::Table table;
  for (std::size_t first = 0; first < array.values.size(); first += column_count)
    table.emplace_back(array.values.data() + first, array.values.data() + first + column_count);
  return table;
}

DoubleArray make_table_array(const inference::Table& table, std::size_t column_count) {
  std::vector<double> values;
  values.reserve(table.size() * column_count);
  for (const std::vector<double>& row : table) values.insert(values.end(), row.begin(), row.end());
  return make_double_array(std::move(values), {table.size(), column_count});
}

inference::FiniteHorizonProblem read_finite_horizon_problem(nb::handle passive, int horizon,
                                                            nb::handle running_cost, nb::handle final_cost) {
  const DenseArray<double> running = read_dense<double>(running_cost, "running_cost");
  running.require_shape(running.shape.size() == 1 || running.shape.size() == 2, "running_cost",
                        "(states,) or (horizon, states)");
  return {read_transition_matrix(passive, "passive"), horizon, to_table(running),
          read_state_vector(final_cost, "final_cost")};
}

void bind_inference(nb::module_& module) {
  bind_transition_matrix(module);
  bind_convergence(module);
  bind_lmdp(module);
  bind_kl_control(module);
  bind_max_entropy(module);
  bind_sampled_inference(module);
}

}  // namespace mppi::python
