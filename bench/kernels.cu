#include "mppi/cuda/instantiate.cuh"
#include "problems.hpp"

MPPI_INSTANTIATE_CUDA(mppi::models::CartPole, mppi::costs::CartPoleUpright)
MPPI_INSTANTIATE_CUDA(mppi::bench::Birotor, mppi::bench::Hover)
MPPI_INSTANTIATE_CUDA(mppi::models::DifferentialDrive, mppi::bench::CrossHills)
