#pragma once

#include <span>
#include <vector>

#include "mppi/detail/algorithm/command_history.hpp"
#include "mppi/detail/algorithm/refinement_memory.hpp"
#include "mppi/detail/backend/search_data.hpp"
#include "mppi/device_arrays.hpp"

namespace mppi::detail {

/// What each controller of a DeviceBatch starts from.
struct DeviceBatchConfig {
  BackendCapacity capacity;
  SearchData data;
  std::vector<ChannelLimits> limits;
  std::vector<ParameterBinding> parameters;
  int parameter_dim = 0;        // the floats in a row of `DeviceArrays::parameters`
  RefinementLayout refinement;  // empty without refinement
};

class DeviceBatchBackend {
 public:
  virtual ~DeviceBatchBackend() = default;

  /// Throws std::runtime_error if a launch fails.
  virtual void enqueue_update(const DeviceArrays& arrays, double elapsed_seconds, CUstream_st* stream) = 0;
};

}  // namespace mppi::detail
