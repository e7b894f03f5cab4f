// One update in closed loop, from call to command, beside the textbook loop. Linked with kernels.cu, it also
// times the GPU.

#include <benchmark/benchmark.h>

#include "library.hpp"
#include "mppi/world/distance_field.hpp"
#include "problems.hpp"
#include "textbook.hpp"

namespace mppi::bench {
namespace {

template <class Problem>
void add_problem() {
  for (const Size size : all_sizes())
    add_timing(plain_task<Problem>(), size, "textbook", start_peer<Textbook<Problem>>);
  add_quality(plain_task<Problem>(), "textbook", start_peer<Textbook<Problem>>);

  const typename Problem::Model model;
  const typename Problem::Cost cost;
  const Task task = task_of(Problem::kName, model, cost, Problem::options());
  add_back_ends(task, all_sizes(), library(model, cost));
  add_reference_quality(task, library(model, cost));
}

/// Before each update the map changes, and the controller is given its distance field.
void add_map_change() {
  using Problem = DriveOnMapProblem;
  const auto start = [](const Options& options) {
    const auto controller =
        std::make_shared<Controller<Problem::Model, CrossHills>>(Problem::Model{}, CrossHills{}, options);
    return contender_of(*controller,
                        [controller, map = Hills::occupancy()](const float* state, double seconds) {
                          controller->set_cost({make_distance_field(map)});
                          return controller->update(Vec<float, 3>(state), seconds);
                        });
  };
  add_back_ends(task_of("drive_on_new_map", Problem::Model{}, CrossHills{}, Problem::options()), {kUsualSize},
                start);
}

}  // namespace
}  // namespace mppi::bench

int main(int count, char** arguments) {
  using mppi::bench::add_problem;
  benchmark::Initialize(&count, arguments);
  add_problem<mppi::bench::CartPoleProblem>();
  add_problem<mppi::bench::BirotorProblem>();
  add_problem<mppi::bench::DriveOnMapProblem>();
  mppi::bench::add_map_change();
  benchmark::RunSpecifiedBenchmarks();
}
