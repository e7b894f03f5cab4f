#pragma once

#include "mppi/cuda/instantiate.cuh"
#include "mppi/inference/sampled/diffusion_rollout.hpp"

/// `MPPI_INSTANTIATE_CUDA_PATH_INTEGRAL(Model, Cost)` or `(Model, Cost, Guide)`, in a .cu file, lets every
/// PathIntegralSolver of those types use the GPU.
#define MPPI_INSTANTIATE_CUDA_PATH_INTEGRAL(...)                                             \
  MPPI_INSTANTIATE_CUDA(::mppi::inference::sampled::DiffusionCost<__VA_ARGS__>::EngineModel, \
                        ::mppi::inference::sampled::DiffusionCost<__VA_ARGS__>)
