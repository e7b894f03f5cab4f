#include "mppi/costs/navigate_path.hpp"
#include "mppi/cuda/instantiate.cuh"
#include "mppi/models/differential_drive.hpp"
#include "mppi/models/omni.hpp"
#include "mppi/models/with_progress.hpp"

MPPI_INSTANTIATE_CUDA(mppi::models::DifferentialDrive, mppi::costs::Navigate)
MPPI_INSTANTIATE_CUDA(mppi::models::Omni, mppi::costs::Navigate)
MPPI_INSTANTIATE_CUDA(mppi::models::WithProgress<mppi::models::DifferentialDrive>, mppi::costs::NavigatePath)
MPPI_INSTANTIATE_CUDA(mppi::models::WithProgress<mppi::models::Omni>, mppi::costs::NavigatePath)
