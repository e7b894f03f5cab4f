#include "mppi/inference/dmp.hpp"

#include "inference/sampled/checks.hpp"
#include "inference/sampled/dense.hpp"

namespace mppi::inference {
namespace {

using namespace sampled;

constexpr int kMaxDofs = 1000;
constexpr int kMaxKernels = 500;
constexpr int kMaxSteps = 20'000;

/// The positions of one degree of freedom under a force at each step.
std::vector<double> follow(const Dmp& dmp, double start, double goal, const std::vector<double>& forces) {
  const Spring<double> spring(dmp);
  std::vector<double> positions = {start};
  double speed = 0;
  for (const double force : forces) {
    spring.advance(start, speed, goal, force);
    positions.push_back(start);
  }
  return positions;
}

}  // namespace

DmpBasis sampled::checked_basis(const Dmp& dmp) {
  const std::size_t dofs = dmp.start.size();
  check_count("the size of Dmp::start", dofs, kMaxDofs);
  check_list("Dmp::start", dmp.start, dofs);
  check_list("Dmp::goal", dmp.goal, dofs);
  const std::size_t kernels = dmp.weights.empty() ? 0 : dmp.weights.front().size();
  check_count("the number of kernels in Dmp::weights", kernels, kMaxKernels);
  check_table("Dmp::weights", dmp.weights, dofs, kernels);
  require_between("Dmp::steps", dmp.steps, 1, kMaxSteps);
  require_between("Dmp::duration", dmp.duration, 1e-6, 1e9);
  require_between("Dmp::damping (at most twice the steps)", dmp.damping, 1e-3, 2.0 * dmp.steps);
  require_between("Dmp::phase_decay", dmp.phase_decay, 1e-2, 20);

  const double spacing = dmp.phase_decay / std::max(static_cast<double>(kernels) - 1, 1.0);  // in log phase
  const double relative_width = 0.9 * spacing;
  std::vector<double> per_centre(kernels);
  for (std::size_t b = 0; b < kernels; ++b) per_centre[b] = std::exp(spacing * static_cast<double>(b));
  DmpBasis basis;
  for (int step = 0; step < dmp.steps; ++step) {
    const double phase = std::exp(-dmp.phase_decay * step / dmp.steps);
    std::vector<double>& heights = basis.kernels.emplace_back(kernels);
    double sum = 0;
    for (std::size_t b = 0; b < kernels; ++b) {
      const double offset = (phase * per_centre[b] - 1) / relative_width;
      sum += heights[b] = std::exp(-0.5 * offset * offset);
    }
    for (double& force : basis.forces.emplace_back(heights)) force *= phase / sum;
  }
  return basis;
}

Table roll_out(const Dmp& dmp) {
  const DmpBasis basis = checked_basis(dmp);
  Table positions;
  for (std::size_t dof = 0; dof < dmp.start.size(); ++dof) {
    positions.push_back(follow(dmp, dmp.start[dof], dmp.goal[dof], times(basis.forces, dmp.weights[dof])));
  }
  return transposed(positions);
}

DmpFit fit_dmp(const Table& demonstration, const DmpFitOptions& options) {
  require_between("the length of the demonstration", static_cast<double>(demonstration.size()), 3,
                  kMaxSteps + 1);
  const std::size_t dofs = demonstration.front().size();
  const int steps = static_cast<int>(demonstration.size()) - 1;
  check_table("demonstration", demonstration, demonstration.size(), dofs);
  require_between("kernels", options.kernels, 1, std::min(steps, kMaxKernels));
  DmpFit fit{{demonstration.front(), demonstration.back(), Table(dofs, std::vector<double>(options.kernels)),
              options.duration, steps, options.damping, options.phase_decay}};

  // The positions are those with no force, plus each kernel's response times its weight.
  Table responses = transposed(checked_basis(fit.dmp).forces);
  for (auto& response : responses) response = follow(fit.dmp, 0, 0, response);
  Table gram = times_transposed(responses, responses);
  double trace = 0;
  for (int b = 0; b < options.kernels; ++b) trace += gram[b][b];
  // The last kernels barely move anything before the end. A slight ridge keeps their weights modest.
  for (int b = 0; b < options.kernels; ++b) gram[b][b] += 1e-10 * trace;
  const Table inverse = factorise(gram).value().inverse();

  const auto misses = [&] {
    Table table = roll_out(fit.dmp);
    for (int step = 0; step <= steps; ++step) {
      for (std::size_t dof = 0; dof < dofs; ++dof)
        table[step][dof] = demonstration[step][dof] - table[step][dof];
    }
    return transposed(table);
  };
  fit.dmp.weights = times_transposed(times_transposed(misses(), responses), inverse);
  for (const auto& miss : misses()) fit.error += dot(miss, miss) / static_cast<double>(miss.size() * dofs);
  fit.error = std::sqrt(fit.error);
  return fit;
}

}  // namespace mppi::inference
