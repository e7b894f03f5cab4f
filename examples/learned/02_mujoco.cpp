// An MJCF file as the model, with a cost on one of its sensors. Usage: 02_mujoco pendulum.xml

#include <iostream>
#include <mppi/models/mujoco.hpp>
#include <mppi/mppi.hpp>

using State = mppi::Vec<float, 5>;  // angle and rate, and then the sensor: x, y and z of the bob

struct High {
  float rate_weight = 0.01F;

  float running(const State& x, const mppi::Vec<float, 1>& /*u*/, mppi::Step /*when*/) const {
    return 1.0F - x[4] + rate_weight * x[1] * x[1];
  }
};

int main(int count, char** arguments) {
  mppi::models::Mujoco<5, 1> pendulum(count > 1 ? arguments[1] : "pendulum.xml");
  mppi::Controller controller(pendulum, High{},
                              {.samples = 32,
                               .horizon = 30,
                               .dt = 0.05F,
                               .sigma = {2},
                               .lower = pendulum.lower(),
                               .upper = pendulum.upper(),
                               .noise_correlation = 0.8F});

  State state = pendulum.initial_state();
  for (int tick = 0; tick < 120; ++tick) {
    const auto result = controller.update(state, tick * 0.05);
    state = pendulum.step(state, result.command, 0.05F);  // the controller has copies of its own
    if (tick % 20 == 0) std::cout << "height " << state[4] << ", " << result << '\n';
  }
  return state[4] > 0.95F ? 0 : 1;
}
