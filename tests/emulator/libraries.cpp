// Kernels that are compiled and loaded at run time.

#include <dlfcn.h>

#include "emulator/state.hpp"

using emulator::call;
using emulator::CallKind;

// NOLINTBEGIN(readability-identifier-naming)

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  const int version = emulator::machine().ptx_version;
  return call(CallKind::kWithoutContext,
              [&] { *value = attribute == cudaDevAttrComputeCapabilityMajor ? version / 10 : version % 10; });
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, std::nullptr_t, std::nullptr_t,
                                int /*jit_option_count*/, std::nullptr_t, std::nullptr_t,
                                int /*library_option_count*/) {
  return call(CallKind::kWithoutContext, [&] {
    *library = static_cast<cudaLibrary_t>(dlopen(static_cast<const char*>(code), RTLD_NOW));
    return *library != nullptr ? cudaSuccess : cudaErrorInvalidValue;
  });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return call(CallKind::kWithoutContext, [&] {
    const auto* const pointer = static_cast<const cudaKernel_t*>(dlsym(library, name));
    if (pointer == nullptr) return cudaErrorSymbolNotFound;
    *kernel = *pointer;
    return cudaSuccess;
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return call(CallKind::kWithoutContext, [&] { dlclose(library); });
}

// NOLINTEND(readability-identifier-naming)
