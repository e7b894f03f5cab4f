// The Laplace approximation: a Gaussian at each mode of a density, or at each locally best path.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mppi/inference/diffusion.hpp"
#include "mppi/inference/sampled/dual.hpp"
#include "mppi/model.hpp"

namespace mppi::inference {

struct LaplaceOptions {
  /// Newton steps from each start. Smooth problems take under twenty.
  int max_iterations = 200;
  /// The distance from a mode to stop at, in standard deviations of its Gaussian. Under 1e-5, the search
  /// also stops where rounding lets it come no nearer.
  double tolerance = 1e-8;
};

struct LaplacePathOptions {
  /// Control sequences to search from, each indexed [step][channel]. Give one for each route that you know.
  /// The search also starts from zero.
  std::vector<Table> starts{};
  /// Further starts, drawn from the noise. Raise it if the paths found change with the seed.
  int random_starts = 8;
  std::uint64_t seed = 0;
  LaplaceOptions newton{};
};

/// How the starts ended.
struct ModeSearch {
  bool converged = false;  ///< A mode was found, and no start is unfinished.
  int saddles = 0;         ///< Starts that came to rest where the Hessian is not positive definite.
  int infeasible = 0;      ///< Starts at which the function is not finite.
  int unfinished = 0;      ///< Starts that ran out of steps, or stuck at a kink or a wall.
  int iterations = 0;      ///< Newton steps in all.
  double residual = 0;     ///< The largest distance left to a mode, in standard deviations.
};

struct DensityMode {
  double weight = 0;  ///< Its share of the whole mass.
  double log_mass = 0;
  std::vector<double> point;
  Table precision;  ///< Minus the Hessian of the log density: the inverse of the Gaussian's covariance.
};

struct LaplaceDensity : ModeSearch {
  double log_integral = 0;         ///< -infinity if there is no mode.
  std::vector<DensityMode> modes;  ///< Distinct, and the heaviest first.
};

struct PathMode {
  double weight = 0;
  double action = 0;  ///< The path's cost and effort.
  Table controls;     ///< [step][channel]
  Table states;       ///< One more than the controls: the first is the start.
};

struct LaplacePath : ModeSearch {
  double value = 0;             ///< The optimal cost to go. +infinity if there is no mode.
  std::vector<double> control;  ///< The optimal control now: the weighted first controls of the modes.
  std::vector<PathMode> modes;  ///< Distinct, and the heaviest first.
};

namespace sampled {

LaplaceDensity approximate_density(Stages& stages, const Table& starts, const LaplaceOptions& options);
LaplacePath approximate_paths(Stages& stages, const std::vector<double>& state, const Diffusion& diffusion,
                              const LaplacePathOptions& options);

}  // namespace sampled

/// Approximates an unnormalised density by the modes that Newton's method reaches from each row of `starts`.
/// `log_density` is a template, `[]<class S>(std::span<const S> z) -> S`, that calls mppi's scalar functions.
/// Outside the support it may give NaN or -infinity. Throws std::invalid_argument for bad input.
template <class LogDensity>
LaplaceDensity laplace_density(const LogDensity& log_density, const Table& starts,
                               const LaplaceOptions& options = {}) {
  const int size = starts.empty() ? 0 : static_cast<int>(starts.front().size());
  sampled::DifferentiatedStages stages(
      {.controls = size}, [&](int /*stage*/, auto z, auto outputs) { outputs[0] = -log_density(z); });
  return sampled::approximate_density(stages, starts, options);
}

/// Approximates what PathIntegralSolver samples, from the paths of least action. It is exact for linear
/// dynamics with a quadratic cost, and improves as the temperature falls. Model and cost must be smooth near
/// those paths, and the cost can have no memory. Throws std::invalid_argument for bad input.
template <Dynamics Model, CostFor<Model> Cost>
LaplacePath laplace_path_integral(const Model& model, const Cost& cost, const Diffusion& diffusion,
                                  const Vec<double, Model::kStateDim>& state,
                                  const LaplacePathOptions& options = {}) {
  static_assert(PlainCost<Cost, Model>, "Move the cost's memory into the state, where it gets derivatives.");
  const auto dt = static_cast<float>(diffusion.dt);
  const auto stage = [&]<class S>(int step, std::span<const S> inputs, std::span<S> outputs) {
    const ControlOf<Model, S> u(inputs.data() + Model::kStateDim);
    const StateOf<Model, S> x = model.step(StateOf<Model, S>(inputs.data()), u, dt);
    std::copy_n(x.data(), Model::kStateDim, outputs.begin());
    outputs.back() = cost.running(x, u, Step{step, static_cast<float>(step + 1) * dt, dt});
    if constexpr (HasTerminal<Cost, Model>) {
      if (step + 1 == diffusion.horizon) outputs.back() += cost.terminal(x);
    }
  };
  sampled::DifferentiatedStages stages({diffusion.horizon, Model::kStateDim, Model::kControlDim}, stage);
  return sampled::approximate_paths(stages, {state.data(), state.data() + state.size()}, diffusion, options);
}

}  // namespace mppi::inference
