#include "../../bench/parts/robots.hpp"
#include "mppi/cuda/instantiate.cuh"
#include "parts/ground_problems.hpp"

MPPI_INSTANTIATE_CUDA(mppi::bench::ArmProblem::Model, mppi::bench::ArmProblem::Cost)
MPPI_INSTANTIATE_CUDA(mppi::bench::QuadrotorProblem::Model, mppi::bench::QuadrotorProblem::Cost)
MPPI_INSTANTIATE_CUDA(mppi::test::OmniProblem::Model, mppi::test::OmniProblem::Cost)
MPPI_INSTANTIATE_CUDA(mppi::test::ParkingProblem::Model, mppi::test::ParkingProblem::Cost)
MPPI_INSTANTIATE_CUDA(mppi::test::PathProblem::Model, mppi::test::PathProblem::Cost)
