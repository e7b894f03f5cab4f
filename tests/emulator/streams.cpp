// Streams, and the kernels that run on them.

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "emulator/state.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's

namespace emulator {
namespace {

void run_in_both_orders(const Kernel& kernel, int device) {
  ++counters().kernels;
  allow_all(Access::kRead);
  std::vector<std::pair<Allocation*, std::vector<std::byte>>> outputs;
  for (const PointerArgument& pointer : kernel.bound.pointers) {
    Allocation* const allocation = find_allocation(pointer.address, 1);
    if (allocation == nullptr || !allocation->is_ready ||
        (allocation->on_device() && allocation->device() != device)) {
      return report_fault("a kernel was given a pointer that its device cannot follow");
    }
    const auto is_same = [&](const auto& output) { return output.first == allocation; };
    if (!pointer.writable || std::ranges::any_of(outputs, is_same)) continue;
    allocation->allow(Access::kWrite);
    outputs.emplace_back(allocation, std::vector(allocation->bytes().begin(), allocation->bytes().end()));
  }
  state().counts_reads = false;
  run_grid(kernel, true);
  for (auto& [allocation, saved] : outputs)
    std::swap_ranges(saved.begin(), saved.end(), allocation->bytes().begin());
  state().counts_reads = true;
  run_grid(kernel, false);
  for (auto& [allocation, first_run] : outputs) {
    if (std::memcmp(first_run.data(), allocation->bytes().data(), first_run.size()) != 0) {
      report_fault("a kernel's result depends on the order of its threads");
    }
    if (!allocation->margins_intact()) report_fault("a kernel wrote outside an allocation");
  }
}

/// Runs what is pending, up to a kernel that hangs.
cudaError_t run_stream(CUstream_st& stream) {
  for (; !stream.pending.empty() && !(state().is_hung && stream.pending.front().is_kernel);
       stream.pending.pop_front()) {
    stream.pending.front().run();
  }
  allow_all(Access::kNone);
  if (std::exchange(state().is_faulted, false)) return cudaErrorLaunchFailure;
  return stream.pending.empty() ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t finish_stream(CUstream_st& stream) {
  const cudaError_t error = run_stream(stream);
  if (error != cudaErrorNotReady) return error;
  report_fault("this call would wait for a hung GPU for ever");
  std::abort();
}

}  // namespace

CUstream_st* resolve_stream(cudaStream_t stream) {
  if (reinterpret_cast<std::uintptr_t>(stream) == 1) stream = nullptr;  // cudaStreamLegacy
  if (stream != nullptr) return stream->device == get_current_device() ? stream : nullptr;
  static CUstream_st* default_streams[kDeviceCount] = {};
  CUstream_st*& own = default_streams[get_current_device()];
  if (own == nullptr) own = &state().streams.emplace_back(get_current_device());
  return own;
}

cudaError_t synchronize_device() {
  cudaError_t error = cudaSuccess;
  for (CUstream_st& stream : state().streams) {
    if (stream.device == get_current_device() && !stream.pending.empty())
      error = std::max(error, finish_stream(stream));
  }
  return error;
}

cudaError_t load_kernel(cudaFuncAttributes* attributes, const void* function, BindArguments bind) {
  return call(CallKind::kPlain, [&] {
    state().loaded_kernels[function] = bind;
    attributes->ptxVersion = machine().ptx_version;
  });
}

cudaError_t make_kernel(const void* function, void** arguments, Kernel& kernel) {
  const auto loaded = state().loaded_kernels.find(function);
  if (loaded == state().loaded_kernels.end()) return cudaErrorInvalidDeviceFunction;
  kernel.bound = loaded->second(function, arguments);
  return cudaSuccess;
}

cudaError_t check_launch(const Kernel& kernel) {
  const unsigned block_count = kernel.blocks.x * kernel.blocks.y * kernel.blocks.z;
  if (kernel.cooperative && !machine().has_cooperative_launch) return cudaErrorNotSupported;
  const bool is_valid =
      block_count > 0 && kernel.blocks.y <= 65535 && kernel.blocks.z <= 65535 && kernel.threads.x > 0 &&
      kernel.threads.x <= kMaxThreads && kernel.threads.y == 1 && kernel.threads.z == 1 &&
      kernel.shared_bytes <= kMaxSharedBytes &&
      (!kernel.cooperative || block_count <= static_cast<unsigned>(machine().multiprocessors)) &&
      (!kernel.starts_early || machine().ptx_version >= 90);  // older code has no wait
  return is_valid ? cudaSuccess : cudaErrorInvalidConfiguration;
}

void enqueue_kernel(CUstream_st& stream, const Kernel& kernel) {
  if (stream.capture) {
    std::list<CUgraphNode_st>& nodes = stream.capture->nodes;
    nodes.push_back({kernel, nodes.empty() ? nullptr : &nodes.back()});
  } else {
    stream.pending.push_back(
        {[kernel, device = stream.device] { run_in_both_orders(kernel, device); }, true});
  }
}

}  // namespace emulator

using emulator::call;
using emulator::CallKind;

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  return call(CallKind::kPlain, [&] {
    emulator::Kernel kernel{config->gridDim, config->blockDim, config->dynamicSmemBytes};
    for (const cudaLaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
      (attribute.id == cudaLaunchAttributeCooperative ? kernel.cooperative : kernel.starts_early) = true;
    }
    CUstream_st* const stream = emulator::resolve_stream(config->stream);
    if (stream == nullptr) return cudaErrorInvalidResourceHandle;
    const cudaError_t error =
        std::max(emulator::make_kernel(function, arguments, kernel), emulator::check_launch(kernel));
    if (error != cudaSuccess) return error;
    ++emulator::counters().launches;
    emulator::enqueue_kernel(*stream, kernel);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned /*flags*/, int /*priority*/) {
  return call(CallKind::kPlain, [&] {
    *stream = &emulator::state().streams.emplace_back(emulator::get_current_device());
    ++emulator::counters().live_resources;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const emulator::CallScope scope;
  --emulator::counters().live_resources;
  if (emulator::run_stream(*stream) == cudaErrorNotReady) return cudaSuccess;  // its work goes on
  emulator::state().streams.remove_if([&](const CUstream_st& other) { return &other == stream; });
  return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return call(CallKind::kUnsafeInCapture, [&] {
    ++emulator::counters().waits;
    return emulator::run_stream(*stream);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call(CallKind::kUnsafeInCapture, [&] {
    ++emulator::counters().waits;
    return emulator::finish_stream(stream != nullptr ? *stream : *emulator::resolve_stream(stream));
  });
}

cudaError_t cudaDeviceSynchronize() { return call(CallKind::kBlocking, emulator::synchronize_device); }

// NOLINTEND(readability-identifier-naming)
