// A tuning sweep: one batch whose members use different variants of MPPI.

#include <iostream>
#include <mppi/costs/swing_up.hpp>
#include <mppi/models/cart_pole.hpp>
#include <mppi/mppi.hpp>

int main() try {
  using Sweep = mppi::Batch<mppi::models::CartPole, mppi::costs::CartPoleUpright>;
  const mppi::Options plain{.samples = 256, .sigma = {5}, .lower = {-20}, .upper = {20}};
  mppi::Options pink_elite = plain;
  pink_elite.noise_exponent = {1};
  pink_elite.weights = mppi::Weights::kElite;

  const char* const names[] = {"plain", "pink noise, elite weights", "all round"};
  Sweep sweep({{.options = plain}, {.options = pink_elite}, {.options = mppi::all_round(plain)}});

  std::vector<Sweep::State> states(sweep.size(), Sweep::State::Zero());
  std::vector<float> costs(sweep.size());
  for (int tick = 0; tick < 250; ++tick) {
    const auto& results = sweep.update(states, tick * 0.02);
    for (int i = 0; i < sweep.size(); ++i) {
      states[i] = mppi::models::CartPole{}.step(states[i], results[i].command, plain.dt);
      costs[i] += mppi::costs::CartPoleUpright{}.running(states[i], results[i].command, {});
    }
  }
  for (int i = 0; i < sweep.size(); ++i) std::cout << names[i] << ": cost " << costs[i] << '\n';
  return mppi::cos(states.back()[2]) < -0.9F ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
