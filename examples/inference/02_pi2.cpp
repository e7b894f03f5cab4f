// Fits a movement primitive to a straight reach, and teaches it to pass a point on the way. Draws the
// learning curves to pi2.png: PI2 in blue, PI-BB in orange and PI2-CMA in black, with a grey line at each
// power of ten from 1000 down to 0.1.
#include <iostream>
#include <print>

#include "mppi/inference/pi2.hpp"
#include "picture.hpp"

using namespace mppi::inference;
using mppi::Vec;

struct Detour {
  static constexpr int kDofs = 2;

  template <class S>
  S running(const Motion<S, 2>& motion, int step) const {
    const S jolt = 1e-4F * motion.acceleration.squaredNorm();
    return step == 50 ? jolt + 1000.0F * (motion.position - Vec<float, 2>(0.2F, 0.8F)).squaredNorm() : jolt;
  }

  template <class S>
  S terminal(const Vec<S, 2>& position, const Vec<S, 2>& velocity) const {
    return 1000.0F * (position - Vec<float, 2>(1, 1)).squaredNorm() + velocity.squaredNorm();
  }
};

int main() try {
  Table demonstration;
  for (int step = 0; step <= 100; ++step) {
    const double along = 0.5 - 0.5 * std::cos(step * 0.01 * mppi::kPi);
    demonstration.push_back({along, along});
  }
  const DmpFit fit = fit_dmp(demonstration);
  std::println("the fit is off by {:.4f}", fit.error);

  Picture picture(480, 240);
  for (const double level : {0.0, 0.25, 0.5, 0.75, 1.0}) picture.curve({level, level}, kGrey);
  const auto learn = [&](const char* name, Pi2Variant variant, Colour colour) {
    Pi2Result result = improve_with_pi2(fit.dmp, Detour{}, {.variant = variant, .updates = 100});
    const std::vector<double> halfway = roll_out(result.dmp)[50];
    std::println("{:7} cost {:.1f} to {:.2f}, halfway at ({:.2f}, {:.2f})", name, result.costs.front(),
                 result.costs.back(), halfway[0], halfway[1]);
    for (double& cost : result.costs) cost = (std::log10(cost) + 1) / 4;
    picture.curve(result.costs, colour);
  };
  learn("PI2", Pi2Variant::kPi2, kBlue);
  learn("PI-BB", Pi2Variant::kPiBb, kOrange);
  learn("PI2-CMA", Pi2Variant::kPi2Cma, kBlack);
  return picture.save("pi2.png") ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
