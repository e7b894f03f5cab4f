#pragma once

#include "inference/sampled/population.hpp"
#include "mppi/inference/cross_entropy.hpp"

namespace mppi::inference::sampled {

/// Runs the cross-entropy method. `refit(elite)` moves the distribution behind `draw`, and gives its spread.
template <class Result, class Refit>
void search(Population& population, const Population::Draw& draw, const Refit& refit,
            const CrossEntropyOptions& options, Result& result) {
  require_between("smoothing", options.smoothing, 1e-6, 1);
  require_between("max_iterations", options.max_iterations, 1, kMaxRounds);
  require_between("tolerance", options.tolerance, 0, kLargest);
  const float* const costs = population.costs();
  result.spread = kInfinite;
  while (!result.converged && std::ssize(result.levels) < options.max_iterations) {
    population.renew(draw);
    const std::vector<int> elite = population.elite();
    if (elite.empty()) {
      result.levels.push_back(kInfinite);
      continue;
    }
    const auto [best, worst] =
        std::ranges::minmax_element(elite, [&](int a, int b) { return costs[a] < costs[b]; });
    result.levels.push_back(costs[*worst]);
    if (costs[*best] < result.best_cost) {
      result.best_cost = costs[*best];
      result.best.resize(population.size());
      for (int i = 0; i < population.size(); ++i) {
        result.best[i] = static_cast<typename decltype(result.best)::value_type>(population.value(*best, i));
      }
    }
    result.spread = refit(elite);
    result.converged = result.spread <= options.tolerance;
  }
}

}  // namespace mppi::inference::sampled
