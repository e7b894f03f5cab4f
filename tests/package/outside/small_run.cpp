// The problem of examples/02_gpu, at a size that an unoptimised library runs in seconds.

#include <iostream>

#include "problem.hpp"

int main() {
  std::vector<float> height(300);
  for (int i = 0; i < 300; ++i) height[i] = mppi::abs(static_cast<float>(i) / 100 - 2);

  const mppi::Options options{.samples = 128, .horizon = 30, .dt = 0.05F, .sigma = {2.0F}};
  mppi::Controller controller(Slider{}, Terrain{mppi::Buffer(height)}, options);
  std::cout << controller.backend_description() << '\n';
  mppi::Vec<float, 2> state(0.5F, 0.0F);
  for (int tick = 0; tick < 100; ++tick)
    state = Slider{}.step(state, controller.update(state, tick * options.dt).command, options.dt);
  return mppi::abs(state[0] - 2) < 0.05F ? 0 : 1;
}
