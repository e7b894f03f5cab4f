// What mppi.Batch and mppi.DeviceBatch do in an update.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "controller.hpp"
#include "cuda_runtime.hpp"
#include "mppi/detail/require.hpp"
#include "mppi/device_batch.hpp"

namespace mppi::python {
namespace {

using namespace nb::literals;

/// Gives the commands and the statuses.
nb::tuple update_batch(const nb::tuple& members, const InputArray<float>& states, double seconds) {
  std::vector<TracedController*> controllers;
  for (const nb::handle member : members) {
    controllers.push_back(&nb::cast<TracedController&>(member));
    controllers.back()->watcher.poll(member);
  }
  const TracedController& first = *controllers.at(0);
  const auto guard = first.lock();
  const auto batch_id = first.get_core().batch_id();
  const std::size_t count = controllers.size();
  const std::size_t state_dim = first.program().state_dim();
  const std::size_t control_dim = first.program().control_dim;
  detail::require(states.ndim() == 2 && states.shape(0) == count && states.shape(1) == state_dim,
                  "states must have the shape (count, state_dim) = (", count, ", ", state_dim, ")");
  std::vector<detail::ControllerCore*> cores;
  for (const TracedController* const controller : controllers) {
    cores.push_back(&controller->get_idle_core());
    const int index = static_cast<int>(cores.size()) - 1;
    detail::require(cores.back()->is_batch_member(batch_id.get(), index), "member ", index,
                    " of the batch has been replaced");
  }
  std::vector<float> commands;
  std::vector<std::int32_t> statuses;
  {
    const nb::gil_scoped_release released;
    for (std::size_t i = 0; i < count; ++i)
      controllers[i]->start_update(states.data() + i * state_dim, seconds);
    cores[0]->run_batch_update(cores);
    for (const detail::ControllerCore* const core : cores) {
      commands.append_range(std::span(core->last_command(), control_dim));
      statuses.push_back(std::to_underlying(core->diagnostics().status));
    }
  }
  return nb::make_tuple(make_array(std::move(commands), {count, control_dim}),
                        make_array(std::move(statuses), {count}));
}

using DeviceArray = nb::ndarray<nb::ro>;

class TracedDeviceBatch : public detail::DeviceBatchBase {
 public:
  /// Whether it is the model's, the word, and the column of `parameters`.
  using WordBinding = std::tuple<bool, int, int>;

  TracedDeviceBatch(const std::shared_ptr<const trace::CompiledProgram>& code,
                    const trace::ProblemValues& values, const nb::dict& options, int count,
                    const std::vector<WordBinding>& words)
      : DeviceBatchBase(code->get_traits(), trace::make_traced_problem(code, values), parse_options(options),
                        count, bind_words(values, words)),
        code_(code) {}

  void update(const DeviceArray& states, const DeviceArray& commands,
              const std::optional<DeviceArray>& statuses, const std::optional<DeviceArray>& reset_mask,
              const std::optional<DeviceArray>& parameters, double elapsed_seconds,
              std::uintptr_t stream_handle, bool waits) {
    const trace::Program& program = *code_->program;
    const bool is_bool_mask = reset_mask && reset_mask->dtype() == nb::dtype<bool>();
    const DeviceArrays arrays{
        get_data<float>("states", states, "float32", program.state_dim()),
        get_data<float>("commands", commands, "float32", program.control_dim),
        reinterpret_cast<Status*>(get_data<std::int32_t>("statuses", statuses, "int32", 0)),
        is_bool_mask ? reinterpret_cast<std::uint8_t*>(get_data<bool>("reset_mask", reset_mask, "bool", 0))
                     : get_data<std::uint8_t>("reset_mask", reset_mask, "bool or uint8", 0),
        get_data<float>("parameters", parameters, "float32", parameter_dim())};
    auto* const stream = reinterpret_cast<CUstream_st*>(stream_handle);  // NOLINT(performance-no-int-to-ptr)
    update_async(arrays, elapsed_seconds, stream);
    if (!waits) return;
    const nb::gil_scoped_release released;
    synchronize_stream(stream);
  }

  int device = get_gpu_info().ordinal;

 private:
  static std::vector<detail::ParameterBinding> bind_words(const trace::ProblemValues& values,
                                                          const std::vector<WordBinding>& words) {
    std::vector<detail::ParameterBinding> bindings;
    for (const auto& [is_in_model, word, column] : words) {
      const trace::ImageLayout layout(is_in_model ? values.model : values.cost);
      bindings.push_back({is_in_model, static_cast<int>(layout.words_offset + word * sizeof(float)), column});
    }
    return bindings;
  }

  /// A `column_count` of 0 asks for a vector. Nothing is converted, as that would be a copy.
  template <class T>
  T* get_data(const char* name, const std::optional<DeviceArray>& array, const char* type_name,
              int column_count) const {
    if (!array) return nullptr;
    detail::require(array->device_type() == nb::device::cuda::value && array->device_id() == device, name,
                    " must be on CUDA device ", device);
    detail::require(array->dtype() == nb::dtype<T>(), name, " must have the type ", type_name);
    const bool is_matrix = column_count > 0;
    detail::require(array->ndim() == (is_matrix ? 2 : 1) && std::cmp_equal(array->shape(0), size()) &&
                        (!is_matrix || std::cmp_equal(array->shape(1), column_count)),
                    name, " must have the shape (", size(), ",",
                    is_matrix ? detail::concat(" ", column_count) : "", ")");
    detail::require((size() == 1 || array->stride(0) == std::max(column_count, 1)) &&
                        (column_count <= 1 || array->stride(1) == 1),
                    name, " must be contiguous, row by row");
    return static_cast<T*>(const_cast<void*>(array->data()));
  }

  std::shared_ptr<const trace::CompiledProgram> code_;
};

}  // namespace

void bind_batches(nb::module_& module) {
  module.attr("MAX_BATCH") = kMaxBatch;
  module.def("update_batch", update_batch);
  nb::class_<TracedDeviceBatch>(module, "DeviceBatchBase")
      .def(nb::init<const std::shared_ptr<const trace::CompiledProgram>&, const trace::ProblemValues&,
                    const nb::dict&, int, const std::vector<TracedDeviceBatch::WordBinding>&>())
      .def_ro("device", &TracedDeviceBatch::device, "The index of its CUDA device.")
      .def("_update", &TracedDeviceBatch::update, "states"_a, "commands"_a, "statuses"_a.none(),
           "reset_mask"_a.none(), "parameters"_a.none(), "elapsed_seconds"_a, "stream"_a, "waits"_a);
}

}  // namespace mppi::python
