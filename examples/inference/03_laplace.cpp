// The Laplace approximation, with no derivatives from the user: of a density, and of the two ways round a
// hill.
#include <iostream>
#include <print>

#include "mppi/inference/laplace.hpp"

using mppi::Vec;

struct Boat {
  static constexpr int kStateDim = 2, kControlDim = 1;

  template <class S>  // it drifts forwards at 1 m/s, and is pushed sideways
  Vec<S, 2> step(const Vec<S, 2>& x, const Vec<S, 1>& u, float dt) const {
    return {x[0] + dt, x[1] + u[0] * dt};
  }
};

struct Hill {
  template <class S>
  S running(const Vec<S, 2>& x, const Vec<S, 1>& /*u*/, mppi::Step when) const {
    return 5.0F * when.dt * mppi::exp(-8.0F * (x - Vec<float, 2>(1, 0)).squaredNorm());
  }

  template <class S>
  S terminal(const Vec<S, 2>& x) const {
    return x[1] * x[1];
  }
};

int main() try {
  using namespace mppi::inference;
  const auto log_density = []<class S>(std::span<const S> z) { return 10.0 * mppi::log(z[0]) - z[0]; };
  const LaplaceDensity density = laplace_density(log_density, {{1.0}});
  std::println("10! is about {:.0f}", std::exp(density.log_integral));

  const Diffusion diffusion{.horizon = 40, .dt = 0.05, .control_cost = {{1.0}}, .temperature = 0.1};
  const LaplacePath paths = laplace_path_integral(Boat{}, Hill{}, diffusion, {0.0, 0.05});
  for (const PathMode& mode : paths.modes) {
    std::println("passing at {:+.2f} m: action {:.3f}, weight {:.2f}", mode.states[20][1], mode.action,
                 mode.weight);
  }
  std::println("value {:.3f}, control {:.3f}", paths.value, paths.control[0]);
  return density.converged && paths.converged ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
