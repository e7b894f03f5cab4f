#pragma once

#include "mppi/math/standard.hpp"
#include "mppi/status.hpp"

struct CUstream_st;  // NOLINT(readability-identifier-naming): a cudaStream_t points to this

namespace mppi {

/// The arrays of one `DeviceBatch::update_async`. All are in device memory, with a row for each controller.
struct DeviceArrays {
  const float* states = nullptr;  ///< [count][kStateDim]
  float* commands = nullptr;   ///< [count][kControlDim]. Always finite, and within the value and rate limits.
  Status* statuses = nullptr;  ///< Optional, [count]. A Status is a 32-bit integer, and `kOk` is 0.
  /// Optional, [count]. Where it is not 0, the controller is reset before this update.
  const std::uint8_t* reset_mask = nullptr;
  /// Optional, [count][parameter_dim()]. Without it, each controller keeps the values that it had.
  const float* parameters = nullptr;
};

namespace detail {

/// A float of a model or a cost that a column of `DeviceArrays::parameters` sets. A column may set several.
struct ParameterBinding {
  bool is_in_model = false;
  int byte_offset = 0;
  int column = 0;
};

}  // namespace detail
}  // namespace mppi
