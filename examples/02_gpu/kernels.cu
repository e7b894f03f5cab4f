// All that the GPU takes: this file, and linking mppi::cuda.

#include "problem.hpp"

MPPI_INSTANTIATE_CUDA(Slider, Terrain)
