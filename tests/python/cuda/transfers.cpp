// The emulator's device memory, for ctypes.

#include <cuda_runtime.h>

extern "C" void* mppi_test_upload(const void* values, std::size_t size) {
  void* memory = nullptr;
  cudaMalloc(&memory, size);
  cudaMemcpyAsync(memory, values, size, cudaMemcpyHostToDevice, nullptr);
  cudaStreamSynchronize(nullptr);
  return memory;
}

extern "C" void mppi_test_download(void* values, const void* memory, std::size_t size) {
  cudaMemcpyAsync(values, memory, size, cudaMemcpyDeviceToHost, nullptr);
  cudaStreamSynchronize(nullptr);
}
