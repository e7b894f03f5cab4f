#include "mppi/costs/keep_clear.hpp"
#include "mppi/costs/terminal_value.hpp"
#include "mppi/cuda/instantiate.cuh"
#include "mppi/models/differential_drive.hpp"

MPPI_INSTANTIATE_CUDA(mppi::models::DifferentialDrive, mppi::costs::WithTerminalValue<mppi::costs::KeepClear>)
