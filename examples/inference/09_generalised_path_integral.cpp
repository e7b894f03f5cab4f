// A pendulum with two motors on one joint: a cheap one whose gain depends on the angle, and a dear one. The
// optimal control shares the torque between them.
#include <iostream>
#include <print>

#include "mppi/inference/path_integral.hpp"

using mppi::Vec;

struct TwoMotors {
  static constexpr int kStateDim = 2, kControlDim = 2;

  template <class S>
  MPPI_HD Vec<S, 2> drift(const Vec<S, 2>& x) const {
    return {x[1], -mppi::sin(x[0])};
  }

  template <class S>  // one row: only the last state, the angle's rate, is actuated
  MPPI_HD Eigen::Matrix<S, 1, 2> actuation(const Vec<S, 2>& x) const {
    return {mppi::cos(x[0]), S(1.0F)};
  }
};

struct HoldLevel {
  template <class S>
  MPPI_HD S running(const Vec<S, 2>& x, const Vec<S, 2>& /*u*/, mppi::Step when) const {
    return 2.0F * when.dt * mppi::square(x[0] - 0.5F * mppi::kPi);
  }
};

int main() try {
  using namespace mppi::inference;
  const Diffusion diffusion{
      .horizon = 20, .dt = 0.1, .control_cost = {{0.2, 0}, {0, 0.8}}, .temperature = 0.5};
  PathIntegralSolver solver(ControlAffine<TwoMotors>{}, HoldLevel{}, diffusion);
  for (const float angle : {0.0F, 0.8F, 1.5F}) {
    const PathIntegralResult result = solver.solve({angle, 0.0F});
    std::println(
        "at {:.1f} rad: value {:.3f}, cheap motor {:.2f}, dear motor {:.2f}, {:.0f} effective samples", angle,
        result.value, result.control[0], result.control[1], result.effective_samples);
    if (!result.converged) return 1;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
