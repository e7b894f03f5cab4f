// A network from PyTorch (train.py) corrects a physical model. Usage: 01_network motor.npz

#include <cmath>
#include <iostream>
#include <mppi/costs/swing_up.hpp>
#include <mppi/io/npz.hpp>
#include <mppi/models/learned.hpp>
#include <mppi/models/pendulum.hpp>
#include <mppi/mppi.hpp>

// Two inputs, so it reads the rate and the torque. One output, so it corrects the change of the rate.
using Network = mppi::Mlp<mppi::Tanh, 2, 16, 1>;
using Model = mppi::models::Residual<Network, mppi::models::Pendulum>;

int main(int count, char** arguments) {
  const Model model{Network(mppi::io::read_npz(count > 1 ? arguments[1] : "motor.npz"))};
  mppi::Controller controller(
      model, mppi::costs::PendulumUpright{},
      {.horizon = 100, .sigma = {2}, .lower = {-6}, .upper = {6}, .noise_correlation = 0.8F});

  mppi::Vec<float, 2> state(0.0F, 0.0F);
  for (int tick = 0; tick < 400; ++tick) {
    const auto result = controller.update(state, tick * 0.02);
    // The real pendulum has drag, and a motor that tires.
    const float torque = 4 * std::tanh(result.command[0] / 4) - 0.02F * state[1] * std::abs(state[1]);
    state = model.base.step(state, mppi::Vec<float, 1>(torque), 0.02F);
    if (tick % 50 == 0) std::cout << "angle " << state[0] << ", " << result << '\n';
  }
  return mppi::cos(state[0]) < -0.99F ? 0 : 1;
}
