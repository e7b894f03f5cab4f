// Seeing why a command was chosen, and getting the same one again from a file.

#include <iostream>
#include <mppi/costs/swing_up.hpp>
#include <mppi/models/cart_pole.hpp>
#include <mppi/mppi.hpp>

int main() {
  const mppi::models::CartPole model;
  const mppi::costs::CartPoleUpright cost;
  mppi::Controller controller(model, cost, {.sigma = {5.0F}, .lower = {-20.0F}, .upper = {20.0F}});
  mppi::Vec<float, 4> state(0.0F, 0.0F, 0.0F, 0.0F);
  for (int tick = 0; tick < 50; ++tick)
    state = model.step(state, controller.update(state, tick * 0.02).command, 0.02F);

  controller.snapshot().save("cart_pole.snapshot");
  const auto result = controller.update(state, 1.0);
  std::cout << result << '\n';
  for (const auto& rollout : controller.rollouts(3, 2)) {  // the three best, and two at random
    std::cout << "  sample " << rollout.sample << ": cost " << rollout.cost << ", weight " << rollout.weight
              << ", ends at angle " << rollout.states.back()[2] << '\n';
  }

  mppi::Controller replay(model, cost, mppi::Snapshot::load("cart_pole.snapshot"));
  const bool same = replay.update(state, 1.0).command == result.command;
  std::cout << "the replay gave " << (same ? "the same" : "another") << " command\n";
  return same ? 0 : 1;
}
