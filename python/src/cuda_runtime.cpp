#include "cuda_runtime.hpp"

#include "mppi/cuda/host/status.cuh"
#include "mppi/cuda/library.hpp"

namespace mppi::python {

GpuInfo get_gpu_info() {
  GpuInfo gpu;
  int major = 0;
  int minor = 0;
  MPPI_CUDA_CALL(cudaGetDevice, &gpu.ordinal).throw_on_error();
  MPPI_CUDA_CALL(cudaDeviceGetAttribute, &major, cudaDevAttrComputeCapabilityMajor, gpu.ordinal)
      .throw_on_error();
  MPPI_CUDA_CALL(cudaDeviceGetAttribute, &minor, cudaDevAttrComputeCapabilityMinor, gpu.ordinal)
      .throw_on_error();
  gpu.architecture = 10 * major + minor;
  return gpu;
}

void synchronize_stream(CUstream_st* stream) {
  MPPI_CUDA_CALL(cudaStreamSynchronize, stream).throw_on_error();
}

std::shared_ptr<void> load_kernels(const std::string& cubin, const std::string& rollout_name,
                                   const std::string& refinement_name, detail::CudaProblem& problem) {
  cudaLibrary_t library = nullptr;
  // The driver may read the code later, when a context first needs it.
  const auto code = std::make_shared<const std::string>(cubin);
  MPPI_CUDA_CALL(cudaLibraryLoadData, &library, code->c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0)
      .throw_on_error();
  std::shared_ptr<void> owner(
      library, [code](cudaLibrary_t loaded) { MPPI_CUDA_CALL(cudaLibraryUnload, loaded).clear_error(); });
  // The runtime takes a kernel's handle wherever it takes the address of a __global__ function.
  const auto get_kernel = [&](const std::string& name) {
    cudaKernel_t kernel = nullptr;
    if (!name.empty()) MPPI_CUDA_CALL(cudaLibraryGetKernel, &kernel, library, name.c_str()).throw_on_error();
    return reinterpret_cast<void (*)()>(kernel);
  };
  problem.rollout_kernel = get_kernel(rollout_name);
  problem.refinement_rollout_kernel = get_kernel(refinement_name);
  problem.make_backend = cuda::make_backend;
  problem.make_device_batch = cuda::make_device_batch;
  return owner;
}

}  // namespace mppi::python
