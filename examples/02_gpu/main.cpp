// Adding the GPU. This file is plain C++, and runs on the CPU where there is no GPU.

#include <iostream>

#include "problem.hpp"

int main() {
  std::vector<float> height(300);
  for (int i = 0; i < 300; ++i) height[i] = mppi::abs(static_cast<float>(i) / 100 - 2);  // lowest at 2 m

  const mppi::Options options{.samples = 16'384, .horizon = 40, .dt = 0.05F, .sigma = {2.0F}};
  mppi::Controller controller(Slider{}, Terrain{mppi::Buffer(height)}, options);
  std::cout << "running on " << controller.backend_description() << '\n';

  mppi::Vec<float, 2> state(0.5F, 0.0F);
  for (int tick = 0; tick < 100; ++tick) {
    state = Slider{}.step(state, controller.update(state, tick * 0.05).command, options.dt);
  }
  std::cout << "came to " << state[0] << " m\n";
  return mppi::abs(state[0] - 2) < 0.05F ? 0 : 1;
}
