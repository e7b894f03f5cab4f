#include "mppi/inference/diffusion.hpp"

#include "inference/sampled/checks.hpp"
#include "inference/sampled/dense.hpp"
#include "mppi/options.hpp"

namespace mppi::inference::sampled {
namespace {

// Lets a matrix be typed with six digits.
constexpr double kAgreement = 1e-5;

bool agree(const Table& a, const Table& b) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < a.size(); ++j) {
      if (std::abs(a[i][j] - b[i][j]) > kAgreement * std::sqrt(std::abs(a[i][i] * a[j][j]))) return false;
    }
  }
  return true;
}

Cholesky checked_factors(std::string_view name, const Table& matrix, int size) {
  check_table(name, matrix, size, size);
  require(agree(matrix, transposed(matrix)), name, " is not symmetric");
  std::optional<Cholesky> factors = factorise(matrix);
  require(factors.has_value(), name, " is not positive definite");
  return std::move(*factors);
}

double temperature_of(const Diffusion& diffusion, const Table& inverse_cost) {
  require(diffusion.temperature || !diffusion.noise.empty(), "Diffusion needs a temperature or a noise");
  if (!diffusion.noise.empty()) {
    checked_factors("Diffusion::noise", diffusion.noise, static_cast<int>(inverse_cost.size()));
  }
  const double temperature =
      diffusion.temperature ? *diffusion.temperature : diffusion.noise[0][0] / inverse_cost[0][0];
  require_between("Diffusion::temperature", temperature, kSmallest, kLargest);
  require(diffusion.noise.empty() || agree(diffusion.noise, scaled(inverse_cost, temperature)),
          "Diffusion::noise must be proportional to the inverse of control_cost, but is not ", temperature,
          " (the temperature) times it");
  return temperature;
}

}  // namespace

StepNoise step_noise(const Diffusion& diffusion, int channels) {
  require_between("Diffusion::horizon", diffusion.horizon, 1, kMaxHorizon - 1);  // one step may pick a guide
  require_between("Diffusion::dt", diffusion.dt, 1e-9, 1e9);
  const Table inverse_cost =
      checked_factors("Diffusion::control_cost", diffusion.control_cost, channels).inverse();
  const double temperature = temperature_of(diffusion, inverse_cost);
  const Table covariance = scaled(inverse_cost, temperature / diffusion.dt);
  const Cholesky factors = checked_factors("the covariance of a step's noise", covariance, channels);
  return {temperature, factors.lower,     factors.inverse_lower,
          covariance,  factors.inverse(), factors.log_determinant};
}

LeastEffort least_effort(const StepNoise& noise, double dt, const Table& actuation,
                         const std::vector<double>& rate) {
  check_table("the actuation", actuation, rate.size(), noise.covariance.size());
  check_list("the rate of the actuated states", rate, rate.size());
  const Table response = times_transposed(actuation, noise.covariance);
  const std::optional<Cholesky> factors = factorise(times_transposed(response, actuation));
  require(factors.has_value(), "the actuation does not have full row rank at this state");
  const std::vector<double> multiplier = times(factors->inverse(), rate);
  // The covariance is temperature / dt times the inverse of R.
  const double log_determinant =
      factors->log_determinant + static_cast<double>(rate.size()) * std::log(dt / noise.temperature);
  return {times(transposed(response), multiplier),
          0.5 * noise.temperature * (dot(rate, multiplier) + log_determinant)};
}

std::vector<double> without_waste(const StepNoise& noise, const Table& actuation,
                                  const std::vector<double>& control) {
  return least_effort(noise, 1.0, actuation, times(actuation, control)).control;
}

}  // namespace mppi::inference::sampled
