// cuda_runtime.hpp, for a build with no CUDA toolkit.

#include <stdexcept>

#include "cuda_runtime.hpp"

namespace mppi::python {
namespace {
constexpr const char* kNoToolkit = "this mppi package was built where there was no nvcc 13";
}  // namespace

GpuInfo get_gpu_info() { throw std::runtime_error(kNoToolkit); }

void synchronize_stream(CUstream_st* /*stream*/) { throw std::runtime_error(kNoToolkit); }

std::shared_ptr<void> load_kernels(const std::string& /*cubin*/, const std::string& /*rollout_name*/,
                                   const std::string& /*refinement_name*/, detail::CudaProblem& /*problem*/) {
  throw std::runtime_error(kNoToolkit);
}

}  // namespace mppi::python
