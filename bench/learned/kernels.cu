#include "learned/oval.hpp"
#include "mppi/cuda/instantiate.cuh"

MPPI_INSTANTIATE_CUDA(mppi::models::AutoRally, mppi::test::Oval)
