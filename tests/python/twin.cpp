// The C++ cart-pole in closed loop, for test_twin.py. Usage: twin SETTINGS. Each line is a state and its
// command.

#include <iostream>
#include <print>

#include "mppi/io/settings.hpp"
#include "support/controllers.hpp"

int main(int count, char** arguments) try {
  using namespace mppi;
  if (count != 2) return 2;
  const io::Settings settings = io::read_settings(arguments[1]);
  const models::CartPole plant{.cart_mass = 1.3F};
  Controller controller(models::CartPole{},
                        costs::CartPoleUpright{.angle_weight = settings.parameters.at("angle_weight").at(0)},
                        settings.options);
  Vec<float, 4> state(0.2F, 0, 2.9F, 0);
  for (int tick = 0; tick < 6; ++tick) {
    const auto result = controller.update(state, tick * 0.02);
    std::println("{} {} {} {} {} {}", state[0], state[1], state[2], state[3], result.command[0],
                 controller.feedback_gain(0)(0, 2));
    state = plant.step(state, result.command, 0.02F);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
