// The stochastic control problem that the path integral and its Laplace approximation both solve.
#pragma once

#include <optional>

#include "mppi/inference/table.hpp"

namespace mppi::inference {

/// At each step the model receives u + e, where the noise e has covariance `noise / dt`. The aim is the least
/// expected sum of the cost and of u' R u dt / 2. The cost must leave that effort out.
struct Diffusion {
  int horizon = 50;  ///< Steps until the terminal cost.
  /// Seconds a step. The variance of a sampled control grows as 1 / dt, so go no finer than the model needs.
  double dt = 0.02;
  /// R: symmetric and positive definite, with a row for each control channel.
  Table control_cost{};
  /// Lambda in noise = lambda R^-1. Give this or `noise`; if you give both they must agree.
  std::optional<double> temperature{};
  /// The covariance that the noise builds up in a second.
  Table noise{};
};

namespace sampled {

/// What follows from a valid Diffusion. The covariance is that of one step's noise.
struct StepNoise {
  double temperature = 0;
  Table factor;    // lower triangular: turns standard normals into noise
  Table whitener;  // its inverse
  Table covariance;
  Table precision;
  double log_determinant = 0;
};

/// Throws std::invalid_argument unless the diffusion suits a model with this many control channels.
StepNoise step_noise(const Diffusion& diffusion, int channels);

struct LeastEffort {
  std::vector<double> control;
  double action = 0;  // the effort, and temperature / 2 * log det(G R^-1 G')
};

/// The cheapest control u with G u = `rate`. Throws std::invalid_argument unless G has full row rank.
LeastEffort least_effort(const StepNoise& noise, double dt, const Table& actuation,
                         const std::vector<double>& rate);

/// The cheapest control that has the same effect as `control`.
std::vector<double> without_waste(const StepNoise& noise, const Table& actuation,
                                  const std::vector<double>& control);

}  // namespace sampled
}  // namespace mppi::inference
