#pragma once

// The module's only calls to CUDA. Each throws std::runtime_error, naming the cause, if there is no GPU to
// use.

#include <memory>
#include <string>

#include "mppi/detail/backend/cuda_problem.hpp"
#include "mppi/device_arrays.hpp"

namespace mppi::python {

struct GpuInfo {
  int ordinal = 0;
  int architecture = 0;  // 90 for sm_90
};

/// The calling thread's current device.
GpuInfo get_gpu_info();

void synchronize_stream(CUstream_st* stream);

/// Sets the kernels and the factories of `problem`, and gives what keeps the kernels loaded. With an empty
/// name, there is no refinement kernel.
std::shared_ptr<void> load_kernels(const std::string& cubin, const std::string& rollout_name,
                                   const std::string& refinement_name, detail::CudaProblem& problem);

}  // namespace mppi::python
