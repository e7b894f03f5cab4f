// What an update gives back.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>

#include <cstring>
#include <sstream>

#include "bindings.hpp"
#include "mppi/snapshot.hpp"

namespace mppi::python {
namespace {

void bind_enums(nb::module_& module) {
  nb::enum_<Status>(module, "Status", nb::is_arithmetic(),
                    "With any status but OK, the command is on its way to the `fallback` option.")
      .value("OK", Status::kOk)
      .value("INVALID_STATE", Status::kInvalidState, "The state held a NaN or an infinity.")
      .value("INVALID_TIME", Status::kInvalidTime, "So did the time.")
      .value("INFEASIBLE", Status::kInfeasible, "Every rollout was forbidden or diverged.")
      .value("DEVICE_ERROR", Status::kDeviceError, "A CUDA call failed or timed out.")
      .value("STALE", Status::kStale, "A Runner has no plan yet, or its plan is too old.")
      .value("INVALID_PARAMETER", Status::kInvalidParameter);
  nb::enum_<PlanSource>(module, "PlanSource", "Which plan the command comes from.")
      .value("MEAN", PlanSource::kMean)
      .value("BEST_SAMPLE", PlanSource::kBestSample)
      .value("PREVIOUS", PlanSource::kPrevious)
      .value("FALLBACK", PlanSource::kFallback)
      .value("REFINED", PlanSource::kRefined);
}

void bind_result(nb::module_& module) {
  static_assert(std::is_trivially_copyable_v<Diagnostics>);
  nb::class_<Result>(module, "Result", "A command, and the diagnostics of the update that gave it.")
      .def_prop_ro(
          "command", [](const Result& result) { return make_array(result.command, {result.command.size()}); },
          nb::rv_policy::automatic, "Always finite, and within the value and rate limits.")
      .def_ro("status", &Result::status)
      .def_ro("source", &Result::source)
      .def_ro("plan_cost", &Result::plan_cost, "The cost of the plan itself, without noise.")
      .def_ro("best_cost", &Result::best_cost, "The lowest cost among the samples.")
      .def_ro("effective_samples", &Result::effective_samples)
      .def_ro("temperature", &Result::temperature)
      .def_ro("free_energy", &Result::free_energy)
      .def_ro("rejected_samples", &Result::rejected_samples, "Those that were forbidden or diverged.")
      .def_ro("diverged_samples", &Result::diverged_samples)
      .def_ro("iterations", &Result::iterations)
      .def_ro("out_of_time", &Result::out_of_time, "`time_budget` ended the iterations early.")
      .def_ro("restarted", &Result::restarted, "The plan was out of date, so planning began again.")
      .def_ro("seconds", &Result::seconds, "How long the update took.")
      .def_ro("from_nominal_state", &Result::from_nominal_state)
      .def_ro("refinement_iterations", &Result::refinement_iterations)
      .def_ro("violates_constraint", &Result::violates_constraint)
      .def("__repr__",
           [](const Result& result) {
             std::ostringstream text;
             detail::print(text, result, result.command);
             return text.str();
           })
      .def("__getstate__",
           [](const Result& result) {
             return nb::make_tuple(nb::bytes(static_cast<const Diagnostics*>(&result), sizeof(Diagnostics)),
                                   make_array(result.command, {result.command.size()}));
           })
      .def("__setstate__", [](Result& result, const nb::tuple& state) {
        const auto bytes = nb::cast<nb::bytes>(state[0]);
        const auto command = nb::cast<InputArray<float>>(state[1]);
        if (bytes.size() != sizeof(Diagnostics))
          throw nb::value_error("the Result is from another version of mppi");
        Diagnostics diagnostics;
        std::memcpy(&diagnostics, bytes.data(), sizeof diagnostics);
        std::construct_at(&result, diagnostics, std::vector(command.data(), command.data() + command.size()));
      });
}

void bind_snapshot(nb::module_& module) {
  nb::class_<Snapshot>(
      module, "Snapshot",
      "A controller at one moment: its options, plan, clock and noise counter. C++ reads and "
      "writes the same files.")
      .def_static("load", &Snapshot::load, nb::arg("file"),
                  "Raises ValueError, naming the cause, for a file that is cut, damaged, foreign or too new.")
      .def("save", &Snapshot::save, nb::arg("file"), "Replaces the file in one step.")
      .def_prop_ro("options", [](const Snapshot& snapshot) { return to_keywords(snapshot.options); })
      .def_ro("backend", &Snapshot::backend, "The back end that it was taken on.")
      .def("__getstate__",
           [](const Snapshot& snapshot) {
             const std::string bytes = detail::serialize_snapshot(snapshot);
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("__setstate__", [](Snapshot& snapshot, const nb::bytes& bytes) {
        std::construct_at(&snapshot, detail::parse_snapshot({bytes.c_str(), bytes.size()}));
      });
}

}  // namespace

void bind_results(nb::module_& module) {
  bind_enums(module);
  bind_result(module);
  bind_snapshot(module);
}

}  // namespace mppi::python
