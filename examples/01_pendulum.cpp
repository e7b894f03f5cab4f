// A whole controller: swing a pendulum up with too little torque to lift it.

#include <iostream>
#include <mppi/mppi.hpp>

struct Pendulum {
  static constexpr int kStateDim = 2, kControlDim = 1;  // angle and rate; torque
  float gravity = 9.81F;

  template <class S>  // S is a float, or a pack of SIMD lanes
  MPPI_HD mppi::Vec<S, 2> step(const mppi::Vec<S, 2>& x, const mppi::Vec<S, 1>& u, float dt) const {
    const S rate = x[1] + (u[0] - gravity * mppi::sin(x[0])) * dt;
    return {x[0] + rate * dt, rate};
  }
};

struct Upright {
  template <class S>
  MPPI_HD S running(const mppi::Vec<S, 2>& x, const mppi::Vec<S, 1>& /*u*/, mppi::Step /*when*/) const {
    return 1.0F + mppi::cos(x[0]) + 0.01F * x[1] * x[1];
  }
};

int main() {
  mppi::Options options;
  options.samples = 2048;
  options.horizon = 100;
  options.dt = 0.02F;
  options.sigma = {2.0F};
  options.lower = {-5.0F};
  options.upper = {5.0F};
  mppi::Controller controller(Pendulum{}, Upright{}, options);

  mppi::Vec<float, 2> state(0.0F, 0.0F);
  for (int tick = 0; tick < 400; ++tick) {
    const auto result = controller.update(state, tick * 0.02);
    state = Pendulum{}.step(state, result.command, options.dt);  // here you would drive the motor
    if (tick % 50 == 0) std::cout << "angle " << state[0] << ", " << result << '\n';
  }
  return mppi::cos(state[0]) < -0.99F ? 0 : 1;
}
