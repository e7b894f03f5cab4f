#include "inference/sampled/diffusions.hpp"
#include "mppi/cuda/path_integral.cuh"

namespace mppi::inference::diffusions {

MPPI_INSTANTIATE_CUDA_PATH_INTEGRAL(Particle, TwoTargets)
MPPI_INSTANTIATE_CUDA_PATH_INTEGRAL(Particle, DoubleSlit, ThroughEitherSlit)
MPPI_INSTANTIATE_CUDA_PATH_INTEGRAL(ControlAffine<Swing>, SwingToOne)
MPPI_INSTANTIATE_CUDA_PATH_INTEGRAL(ControlAffine<Growth>, SquaredLog)

}  // namespace mppi::inference::diffusions
