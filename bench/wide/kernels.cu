#include "models.hpp"
#include "mppi/costs/navigate.hpp"
#include "mppi/costs/race.hpp"
#include "mppi/cuda/instantiate.cuh"
#include "mppi/models/guided_car.hpp"

#define MPPI_INSTANTIATE_PROBLEM(Problem) \
  MPPI_INSTANTIATE_CUDA(mppi::bench::Problem::Model, mppi::bench::Problem::Cost)

MPPI_INSTANTIATE_PROBLEM(PendulumProblem)
MPPI_INSTANTIATE_PROBLEM(Rk4Problem)
MPPI_INSTANTIATE_PROBLEM(OmniProblem)
MPPI_INSTANTIATE_PROBLEM(CarOnPathProblem)
MPPI_INSTANTIATE_PROBLEM(QuadrotorProblem)
MPPI_INSTANTIATE_PROBLEM(ArmProblem)
MPPI_INSTANTIATE_PROBLEM(NetworkProblem)
MPPI_INSTANTIATE_PROBLEM(LstmProblem)
MPPI_INSTANTIATE_CUDA(mppi::models::DifferentialDrive, mppi::costs::Navigate)
MPPI_INSTANTIATE_CUDA(mppi::models::GuidedCar, mppi::costs::Race)
