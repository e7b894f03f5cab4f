// A sure gain against a bad bet. Exact inference takes the bet, because it plans on being lucky; the soft
// Bellman backup does not.
#include <iostream>
#include <print>

#include "mppi/inference/max_entropy.hpp"

int main() try {
  using namespace mppi::inference;
  // The states are playing, won and lost. Winning or losing lasts one step, and then play resumes.
  const MaxEntProblem problem{.dynamics = TransitionMatrix::from_dense({{1, 0, 0},      // playing: hold
                                                                        {0, 0.2, 0.8},  // playing: bet
                                                                        {1, 0, 0},
                                                                        {1, 0, 0},
                                                                        {1, 0, 0},
                                                                        {1, 0, 0}}),
                              .reward = {1, 0, 6, 6, -6, -6},
                              .temperature = 0.5};
  const auto print = [](const char* name, const SoftPolicy& policy) {
    std::println("{:16} value {:6.3f}, bets with probability {:.4f}", name, policy.value[0],
                 policy.probability[1]);
  };

  print("exact inference", solve_max_ent_horizon(problem, {2, MaxEntBackup::kExactInference}).front());
  print("soft Bellman", solve_max_ent_horizon(problem, {2, MaxEntBackup::kSoftBellman}).front());

  const DiscountedSolution for_ever = solve_max_ent_discounted(problem, 0.95);
  print("discounted", for_ever.policy);
  return for_ever.convergence.converged ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
