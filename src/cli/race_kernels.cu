#include "mppi/costs/race.hpp"
#include "mppi/cuda/instantiate.cuh"

MPPI_INSTANTIATE_CUDA(mppi::models::GuidedCar, mppi::costs::Race)
