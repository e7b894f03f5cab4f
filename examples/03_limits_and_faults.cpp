// Rate limits, a forbidden region, and what happens when the sensor fails.

#include <cmath>
#include <iostream>
#include <mppi/mppi.hpp>

struct Trolley {
  static constexpr int kStateDim = 1, kControlDim = 1;  // position; speed

  template <class S>
  MPPI_HD mppi::Vec<S, 1> step(const mppi::Vec<S, 1>& x, const mppi::Vec<S, 1>& u, float dt) const {
    return x + u * dt;
  }
};

struct AsFarAsAllowed {
  float end_stop = 3.0F;

  template <class S>
  MPPI_HD S running(const mppi::Vec<S, 1>& x, const mppi::Vec<S, 1>& /*u*/, mppi::Step /*when*/) const {
    return mppi::select(x[0] > end_stop, mppi::kInfinity, -x[0]);  // select stands in for if
  }
};

int main() {
  mppi::Options options{.horizon = 50, .dt = 0.05F, .sigma = {0.3F}, .lower = {-1.0F}, .upper = {1.0F}};
  options.max_rate = {0.5F};  // so it takes 2 s to stop, which the horizon covers
  mppi::Controller controller(Trolley{}, AsFarAsAllowed{}, options);

  mppi::Vec<float, 1> position(0.0F);
  for (int tick = 0; tick < 200; ++tick) {
    const bool sensor_fails = tick >= 40 && tick < 43;
    const auto result =
        controller.update(sensor_fails ? mppi::Vec<float, 1>(std::nanf("")) : position, tick * 0.05);
    if (result.status != mppi::Status::kOk) std::cout << result << '\n';
    position += result.command * options.dt;  // always safe to apply: on a fault it brakes
  }
  std::cout << "stopped at " << position[0] << " m\n";
  return position[0] > 2.9F && position[0] <= 3.0F ? 0 : 1;
}
