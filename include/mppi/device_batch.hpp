#pragma once

#include <memory>
#include <tuple>
#include <vector>

#include "mppi/detail/backend/typed_problem.hpp"
#include "mppi/device_arrays.hpp"
#include "mppi/options.hpp"

namespace mppi {
namespace detail {

class DeviceBatchBackend;

/// Finds where the floats of the selected members lie in a model and a cost.
class ParameterBinder {
 public:
  ParameterBinder(const void* model, const void* cost, const TypeLayout& layout)
      : model_(model), cost_(cost), layout_(layout) {}

  /// Throws std::invalid_argument if `value` is a part of neither.
  void bind(const float& value);

  template <class Array>
  void bind(const Array& values) {
    if constexpr (requires { values.reshaped(); }) {
      for (int i = 0; i < values.size(); ++i) bind(values(i / values.cols(), i % values.cols()));
    } else {
      static_assert(
          requires { std::begin(values); },
          "A parameter of a DeviceBatch must be a float, or a fixed-size array or matrix of floats.");
      for (const auto& value : values) bind(value);
    }
  }

  std::vector<ParameterBinding> bindings;

 private:
  const void* model_;
  const void* cost_;
  TypeLayout layout_;
};

/// The part of a DeviceBatch that is no template.
class DeviceBatchBase {
 public:
  DeviceBatchBase(DeviceBatchBase&& other) noexcept;
  DeviceBatchBase& operator=(DeviceBatchBase&& other) noexcept;

  /// Enqueues one update of every controller on `stream`, a `cudaStream_t`, and returns without waiting.
  /// `elapsed_seconds` is the time since the last update; a controller's first update ignores it. The call
  /// only launches kernels, so it can be captured in a CUDA graph. Updates of one batch must not overlap.
  ///
  /// Throws std::invalid_argument for a missing array, and std::runtime_error if a launch fails.
  void update_async(const DeviceArrays& arrays, double elapsed_seconds, CUstream_st* stream = nullptr);

  int size() const { return size_; }

  /// The floats in a row of `DeviceArrays::parameters`.
  int parameter_dim() const { return parameter_dim_; }

 protected:
  /// `parameters` is in the order of the columns.
  DeviceBatchBase(const ProblemTraits& traits, std::shared_ptr<Problem> problem, const Options& options,
                  int count, std::vector<ParameterBinding> parameters);
  /// Waits for the device, as `cudaFree` does.
  ~DeviceBatchBase();

 private:
  int size_;
  int parameter_dim_;
  std::unique_ptr<DeviceBatchBackend> backend_;
};

}  // namespace detail

/// Controllers that live on the GPU, for simulators and learning loops that hold their robots there.
/// Controller i behaves as a Controller with the seed `options.seed + i`. The kernels come from
/// MPPI_INSTANTIATE_CUDA, and run on the device that is current when the batch is made.
template <class Model, class Cost>
class DeviceBatch : public detail::DeviceBatchBase {
 public:
  /// Throws std::invalid_argument, naming the cause, for bad options or if there is no GPU to use.
  /// `Options::feedback` and `time_budget` need the host during an update, and are refused.
  DeviceBatch(const Model& model, const Cost& cost, const Options& options, int count)
      : DeviceBatch(model, cost, options, count, [](Model&, Cost&) { return std::tie(); }) {}

  /// `select_parameters` names the members that differ between the controllers, in the order in which a row
  /// of `DeviceArrays::parameters` holds them: `[](auto& model, auto& cost) { return std::tie(cost.goal,
  /// model.mass); }`
  template <class SelectParameters>
  DeviceBatch(const Model& model, const Cost& cost, const Options& options, int count,
              const SelectParameters& select_parameters)
      : DeviceBatchBase(get_traits(), detail::make_problem<Model, Cost, false>(model, cost, {}), options,
                        count, bind_parameters(model, cost, select_parameters)) {}

 private:
  static detail::ProblemTraits get_traits() { return detail::get_problem_traits<Model, Cost, false>(); }

  template <class SelectParameters>
  static std::vector<detail::ParameterBinding> bind_parameters(Model model, Cost cost,
                                                               const SelectParameters& select_parameters) {
    detail::ParameterBinder binder(&model, &cost, get_traits().layout);
    std::apply([&](const auto&... member) { (binder.bind(member), ...); }, select_parameters(model, cost));
    return binder.bindings;
  }
};

}  // namespace mppi
