// The sampled methods whose inputs are only arrays: tours and movement primitives.

#include "inference.hpp"
#include "mppi/inference/cross_entropy.hpp"
#include "mppi/inference/dmp.hpp"

namespace mppi::python {
namespace {

using namespace nb::literals;

struct TourArrays {
  IndexArray best;
  double best_cost;
  bool converged;
  double spread;
  DoubleArray levels;
  DoubleArray transitions;
};

void bind_tours(nb::module_& module) {
  nb::class_<TourArrays>(module, "TourResult", "What the cross-entropy method found.")
      .def_ro("best", &TourArrays::best,
              "The cities in order from city 0, or none if no tour had a finite length.")
      .def_ro("best_cost", &TourArrays::best_cost, "Its length, with the edge back to city 0.")
      .def_ro("converged", &TourArrays::converged, "Whether `spread` is within the tolerance.")
      .def_ro("spread", &TourArrays::spread,
              "The largest probability of a city's other edges, beyond the floor.")
      .def_ro("levels", &TourArrays::levels, "For each iteration, the highest cost in the elite.")
      .def_ro("transitions", &TourArrays::transitions, "The weight of each edge, indexed [from, to].")
      .def("__repr__", &format_properties);
  const inference::CrossEntropyOptions defaults;
  module.def(
      "minimise_tour",
      [](const ArrayLike& distances, int samples, double elite_fraction, double smoothing, double floor,
         int max_iterations, double tolerance, std::uint64_t seed, int threads) {
        const DenseArray<double> array = read_dense<double>(distances, "distances");
        array.require_shape(array.shape.size() == 2 && array.shape[0] == array.shape[1], "distances",
                            "(cities, cities)");
        const std::size_t city_count = array.shape[0];
        auto tour = call_without_gil([&] {
          return inference::minimise_tour(
              inference::TourLength(to_table(array)), static_cast<int>(city_count),
              {samples, elite_fraction, smoothing, floor, max_iterations, tolerance, seed, threads});
        });
        return TourArrays{make_index_array(std::move(tour.best)),
                          tour.best_cost,
                          tour.converged,
                          tour.spread,
                          make_double_array(std::move(tour.levels)),
                          make_table_array(tour.transitions, city_count)};
      },
      "distances"_a, nb::kw_only(), "samples"_a = defaults.samples,
      "elite_fraction"_a = defaults.elite_fraction, "smoothing"_a = defaults.smoothing,
      "floor"_a = defaults.floor, "max_iterations"_a = defaults.max_iterations,
      "tolerance"_a = defaults.tolerance, "seed"_a = defaults.seed, "threads"_a = defaults.threads,
      "Searches for the shortest closed tour by the cross-entropy method. `distances[from, to]` need not be "
      "symmetric, and +inf forbids an edge. Take about 5 * cities^2 `samples`.");
}

void bind_movement_primitives(nb::module_& module) {
  using inference::Dmp, inference::DmpFit;
  const Dmp defaults;
  nb::class_<Dmp>(module, "Dmp", "A dynamic movement primitive: a damped spring, shaped by a learnt force.")
      .def(
          "__init__",
          [](Dmp* self, const ArrayLike& start, const ArrayLike& goal, const ArrayLike& weights,
             double duration, int steps, double damping, double phase_decay) {
            Dmp dmp{read_dense<double>(start, "start", 1, "(degrees of freedom,)").values,
                    read_dense<double>(goal, "goal", 1, "(degrees of freedom,)").values,
                    to_table(read_dense<double>(weights, "weights", 2, "(degrees of freedom, kernels)")),
                    duration,
                    steps,
                    damping,
                    phase_decay};
            inference::sampled::checked_basis(dmp);
            std::construct_at(self, std::move(dmp));
          },
          "start"_a, "goal"_a, "weights"_a, nb::kw_only(), "duration"_a = defaults.duration,
          "steps"_a = defaults.steps, "damping"_a = defaults.damping, "phase_decay"_a = defaults.phase_decay,
          "`start` and `goal` have one entry, and `weights` one row, for each degree of freedom.")
      .def_prop_ro(
          "start", [](const Dmp& dmp) { return make_double_array(dmp.start); }, "The first position.")
      .def_prop_ro(
          "goal", [](const Dmp& dmp) { return make_double_array(dmp.goal); }, "Where the spring settles.")
      .def_prop_ro(
          "weights", [](const Dmp& dmp) { return make_table_array(dmp.weights, dmp.weights.front().size()); },
          "Indexed [degree of freedom, kernel].")
      .def_ro("duration", &Dmp::duration, "In seconds. It does not change the shape.")
      .def_ro("steps", &Dmp::steps, "The number of Euler steps.")
      .def_ro("damping", &Dmp::damping, "Higher is stiffer.")
      .def_ro("phase_decay", &Dmp::phase_decay, "Higher leaves less force at the end.")
      .def("__repr__", &format_properties);
  nb::class_<DmpFit>(module, "DmpFit", "A primitive that was fitted to a demonstration.")
      .def_ro("dmp", &DmpFit::dmp, "The primitive.")
      .def_ro("error", &DmpFit::error,
              "The root mean square distance of its coordinates from the demonstration's.")
      .def("__repr__", &format_properties);

  module.def(
      "roll_out",
      [](const Dmp& dmp) {
        return make_table_array(call_without_gil([&] { return roll_out(dmp); }), dmp.start.size());
      },
      "dmp"_a, "Gives the `steps + 1` positions, indexed [step, degree of freedom].");
  const inference::DmpFitOptions fit_defaults;
  module.def(
      "fit_dmp",
      [](const ArrayLike& demonstration, int kernels, double duration, double damping, double phase_decay) {
        const inference::Table positions =
            to_table(read_dense<double>(demonstration, "demonstration", 2, "(steps, degrees of freedom)"));
        const nb::gil_scoped_release release;
        return inference::fit_dmp(positions, {kernels, duration, damping, phase_decay});
      },
      "demonstration"_a, nb::kw_only(), "kernels"_a = fit_defaults.kernels,
      "duration"_a = fit_defaults.duration, "damping"_a = fit_defaults.damping,
      "phase_decay"_a = fit_defaults.phase_decay,
      "Fits positions at equal intervals, indexed [step, degree of freedom], by least squares.");
}

}  // namespace

void bind_sampled_inference(nb::module_& module) {
  bind_tours(module);
  bind_movement_primitives(module);
}

}  // namespace mppi::python
