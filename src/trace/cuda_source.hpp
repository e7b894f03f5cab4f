#pragma once

#include <string>

#include "trace/program.hpp"

namespace mppi::trace {

/// The program as the structs `traced::Model` and `traced::Cost`, for the library's rollout kernels. It needs
/// no standard library, so NVRTC can compile it.
std::string generate_cuda_source(const Program& program);

}  // namespace mppi::trace
