// The double slit: a noisy particle must pass a wall at t = 1 s and be near 0 at t = 2 s. Draws its paths
// under the optimal control to double_slit.png, with time to the right.
#include <iostream>
#include <print>
#include <random>

#include "mppi/inference/path_integral.hpp"
#include "picture.hpp"

using mppi::Vec;

struct Walker {
  static constexpr int kStateDim = 1, kControlDim = 1;

  template <class S>
  MPPI_HD Vec<S, 1> step(const Vec<S, 1>& x, const Vec<S, 1>& speed, float dt) const {
    return x + speed * dt;
  }
};

struct Slits {
  int steps_to_wall;

  template <class S>
  MPPI_HD static auto is_open(S x) {
    return (x > -6.0F && x < -4.0F) || (x > 6.0F && x < 8.0F);
  }

  template <class S>
  MPPI_HD S running(const Vec<S, 1>& x, const Vec<S, 1>& /*u*/, mppi::Step when) const {
    return when.index + 1 == steps_to_wall ? mppi::select(is_open(x[0]), 0.0F, mppi::kInfinity) : S(0.0F);
  }

  template <class S>
  MPPI_HD S terminal(const Vec<S, 1>& x) const {
    return 0.5F * x[0] * x[0];
  }
};

constexpr float kDt = 0.04F;
constexpr int kSteps = 50;

// Hardly any unguided path gets through, so one guide heads for each slit. After the wall both head home.
struct TowardsSlits {
  int steps_to_wall;

  template <class S>
  MPPI_HD Eigen::Matrix<S, 1, 2> controls(const Vec<S, 1>& x, int step) const {
    const float seconds = static_cast<float>(steps_to_wall - step) * kDt;
    if (seconds <= 0) return Eigen::Matrix<S, 1, 2>::Constant(-x[0] / (seconds + 1.1F));
    return {(mppi::clamp(x[0], -5.8F, -4.2F) - x[0]) / seconds,
            (mppi::clamp(x[0], 6.2F, 7.8F) - x[0]) / seconds};
  }
};

int main() try {
  using namespace mppi::inference;
  Picture picture(480, 240);
  for (int y = 0; y < 240; ++y) {
    if (!Slits::is_open(10 - static_cast<float>(y) / 12)) picture.square(239, y, 2, kBlack);
  }
  std::mt19937 random(1);
  std::normal_distribution<float> noise(0, std::sqrt(1 / kDt));
  for (const float start : {-2.0F, 0.0F, 1.0F, 2.0F, 3.0F, 5.0F}) {
    Vec<float, 1> x(start);
    std::vector<double> levels = {0.5 + start / 20};
    for (int step = 0; step < kSteps; ++step) {
      const Diffusion diffusion{
          .horizon = kSteps - step, .dt = kDt, .control_cost = {{0.1}}, .noise = {{1.0}}};
      const int to_wall = kSteps / 2 - step;
      PathIntegralSolver solver(Walker{}, Slits{to_wall}, diffusion, {.samples = 16'384},
                                TowardsSlits{to_wall});
      const PathIntegralResult result = solver.solve(x);
      if (!result.converged) return 1;
      if (step == 0) {
        std::println("from {:4.1f}: value {:.3f} +- {:.3f}, control {:5.2f} +- {:.2f}", start, result.value,
                     result.value_error, result.control[0], result.control_error[0]);
      }
      x = Walker{}.step(x, Vec<float, 1>(static_cast<float>(result.control[0]) + noise(random)), kDt);
      levels.push_back(0.5 + x[0] / 20);
    }
    picture.curve(levels, levels[kSteps / 2] > 0.5 ? kOrange : kBlue);
  }
  return picture.save("double_slit.png") ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
