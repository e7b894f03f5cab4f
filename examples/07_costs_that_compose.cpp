// A model from its derivative, a cost from ready terms, and a look at which term steers.

#include <iostream>
#include <mppi/costs/terms.hpp>
#include <mppi/models/integrators.hpp>
#include <mppi/mppi.hpp>

// A puck on ice. State: x, y and their rates. Control: the push along each.
struct Puck {
  static constexpr int kStateDim = 4, kControlDim = 2;

  template <class S>
  MPPI_HD mppi::Vec<S, 4> derivative(const mppi::Vec<S, 4>& x, const mppi::Vec<S, 2>& u) const {
    return {x[2], x[3], u[0] - 0.1F * x[2], u[1] - 0.1F * x[3]};
  }
};

int main() try {
  using namespace mppi::costs;
  const mppi::Predictions<> post({{.radius = 0.4F, .positions = {{2, 0.1F}}}}, 1.0F);
  const Sum<Quadratic<4>, AvoidMoving<>, Effort<2>> cost{
      {"goal", 1, {.target = {4, 0, 0, 0}, .weights = {1, 1, 0.2F, 0.2F}}},
      {"post", 5, {.obstacles = post, .radius = 0.1F}},
      {"effort", 0.05F}};

  const mppi::models::SemiImplicit<Puck> puck;
  mppi::Controller controller(puck, cost,
                              {.dt = 0.05F, .sigma = {0.5F, 0.5F}, .lower = {-2, -2}, .upper = {2, 2}});
  mppi::Vec<float, 4> state(0, 0, 0, 0);
  for (int tick = 0; tick < 160; ++tick) {
    state = puck.step(state, controller.update(state, tick * 0.05).command, 0.05F);
    if (tick == 20) std::cout << mppi::breakdown(controller);
  }
  std::cout << "ended at " << state.head<2>().transpose() << '\n';
  return std::hypot(state[0] - 4, state[1]) < 0.1F ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
