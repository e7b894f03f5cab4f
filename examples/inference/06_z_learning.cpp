// Learns the values of a small map from simulated transitions. Draws the largest error to z_learning.png:
// passive sampling in orange, greedy in blue, with a grey line at each power of ten from 10 down to 1e-5.
#include <iostream>
#include <print>

#include "mppi/inference/lmdp_grid.hpp"
#include "mppi/inference/z_learning.hpp"
#include "picture.hpp"

int main() try {
  using namespace mppi::inference;
  const FirstExitProblem problem = make_grid_problem(6, 6, std::vector<double>(36, 0.1), {{0, 0}});
  const std::vector<double> exact = solve_first_exit(problem).value;

  Picture picture(480, 240);
  for (int decade = 0; decade <= 6; ++decade) picture.curve({decade / 6.0, decade / 6.0}, kGrey);

  for (const bool greedy : {false, true}) {
    ZLearner learner(problem,
                     {.sampling = greedy ? ZSampling::kGreedy : ZSampling::kPassive, .rate_visits = 30});
    std::vector<double> curve;
    double error = 0.0;
    for (int batch = 0; batch < 200; ++batch) {
      learner.simulate(500);
      const std::vector<double> value = learner.solution().value;
      error = 0.0;
      for (std::size_t i = 0; i < value.size(); ++i) error = std::max(error, std::abs(value[i] - exact[i]));
      curve.push_back((std::log10(error) + 5.0) / 6.0);
    }
    std::println("{}: largest error {:.1e} after 100000 transitions", greedy ? "greedy" : "passive", error);
    picture.curve(curve, greedy ? kBlue : kOrange);
  }
  return picture.save("z_learning.png") ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
