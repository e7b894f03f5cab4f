#include "learned/oval.hpp"
#include "learned/problems.hpp"
#include "mppi/cuda/instantiate.cuh"

MPPI_INSTANTIATE_CUDA(mppi::models::AutoRally, mppi::test::Oval)
MPPI_INSTANTIATE_CUDA(mppi::test::Lagging, mppi::test::Settle)
MPPI_INSTANTIATE_CUDA(mppi::test::Spring, mppi::test::Settle)
