// The cross-entropy method on a noisy function, a knapsack, a tour and a rare event.
#include <iostream>
#include <print>

#include "mppi/inference/cross_entropy.hpp"
#include "mppi/inference/rare_event.hpp"

using namespace mppi::inference;

int main() try {
  // A template runs in SIMD lanes.
  const auto noisy_bowl = []<class S>(Candidate<S> x) {
    return mppi::square(x[0] - 3.0F) + mppi::square(x[1] + 1.0F) + 0.1F * x.noise();
  };
  const ContinuousResult bowl = minimise_continuous(noisy_bowl, {0, 0}, {5, 5});
  std::println("the bottom is near ({:.2f}, {:.2f})", bowl.mean[0], bowl.mean[1]);

  // A plain function runs one sample at a time, and may branch.
  const auto knapsack = [](Candidate<float> packed) {
    float kilograms = 0;
    float worth = 0;
    for (int item = 0; item < packed.size(); ++item) {
      kilograms += packed[item] * static_cast<float>(1 + item % 7);
      worth += packed[item] * static_cast<float>(1 + item * item % 13);
    }
    return kilograms > 50 ? mppi::kInfinity : -worth;
  };
  const BitsResult packing = minimise_bits(knapsack, std::vector<double>(30, 0.5));
  std::println("the best packing found is worth {:.0f}", -packing.best_cost);

  // The shortest way round a grid of 4 x 4 cities is 16.
  Table distances(16);
  for (int from = 0; from < 16; ++from) {
    for (int to = 0; to < 16; ++to)
      distances[from].push_back(std::hypot(from % 4 - to % 4, (from >> 2) - (to >> 2)));
  }
  const TourResult tour = minimise_tour(TourLength(distances), 16, {.samples = 1500});
  std::println("the best tour found is {:.2f} long", tour.best_cost);

  const auto total_delay = []<class S>(Candidate<S> x) { return x[0] + mppi::min(x[1], x[2]); };
  const RareEventResult late = estimate_rare_event(
      total_delay, {RandomInput::normal(10, 1), RandomInput::exponential(2), RandomInput::exponential(2)},
      30);
  std::println("a delay of 30 has probability {:.2e} +- {:.0e}", late.probability, late.standard_error);
  return packing.converged && tour.converged && late.converged ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
