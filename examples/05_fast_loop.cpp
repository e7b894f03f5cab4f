// A 1 kHz loop that never waits: the optimiser runs on a thread of its own.

#include <chrono>
#include <iostream>
#include <mppi/costs/swing_up.hpp>
#include <mppi/models/pendulum.hpp>
#include <mppi/mppi.hpp>
#include <thread>

int main() try {
  const mppi::models::Pendulum pendulum;
  const mppi::Options options{
      .horizon = 100, .sigma = {2.0F}, .lower = {-5.0F}, .upper = {5.0F}, .max_rate = {100.0F}};
  mppi::Controller controller(pendulum, mppi::costs::PendulumUpright{}, options);
  mppi::Runner runner(controller, {.planning_period = 0.02});

  mppi::Vec<float, 2> state(2.9F, 0.0F);
  int planned = 0;
  for (int tick = 0; tick < 2000; ++tick) {
    const auto result = runner.update(state, tick * 0.001);  // no lock, no allocation, no system call
    state = pendulum.step(state, result.command, 0.001F);
    planned += result.status == mppi::Status::kOk ? 1 : 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  std::cout << planned << " of 2000 commands came from a fresh plan; the angle is " << state[0] << '\n';
  return planned > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
