#pragma once

// The parts of `bind_inference`, and the conversions that they share.

#include "array_like.hpp"
#include "mppi/inference/lmdp.hpp"

namespace mppi::python {

void bind_kl_control(nb::module_& module);
void bind_lmdp(nb::module_& module);
void bind_max_entropy(nb::module_& module);
void bind_sampled_inference(nb::module_& module);

/// A TransitionMatrix, a dense matrix, or anything with SciPy's `tocsr`.
inference::TransitionMatrix read_transition_matrix(nb::handle matrix, const char* name);

/// One number a state.
std::vector<double> read_state_vector(nb::handle value, const char* name);

/// The rows along the last axis, of an array that has at least one axis.
inference::Table to_table(const DenseArray<double>& array);

DoubleArray make_table_array(const inference::Table& table, std::size_t column_count);

inference::FiniteHorizonProblem read_finite_horizon_problem(nb::handle passive, int horizon,
                                                            nb::handle running_cost, nb::handle final_cost);

/// Defines a function whose parameters end with the fields of BellmanOptions, as keywords.
template <class Function, class... Arguments>
void define_bellman_solver(nb::module_& module, const char* name, const char* docstring, Function function,
                           const Arguments&... arguments) {
  const inference::BellmanOptions defaults;
  module.def(name, function, arguments..., nb::arg("tolerance") = defaults.tolerance,
             nb::arg("max_iterations") = defaults.max_iterations,
             nb::arg("max_factor_entries") = defaults.max_factor_entries, docstring);
}

}  // namespace mppi::python
