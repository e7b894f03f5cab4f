// An update of each ready model and robot. Linked with kernels.cu, it also times the GPU.

#include "models.hpp"

#include <benchmark/benchmark.h>

#include <complex>
#include <numbers>

#include "../library.hpp"
#include "mppi/robots/navigator.hpp"
#include "mppi/robots/racer.hpp"
#include "one_at_a_time.hpp"

namespace mppi::bench {
namespace {

void add_sizes(const Task& task, const Start& start) {
  add_back_ends(task, {all_sizes().front(), kUsualSize}, start);
  add_defaults(task, {131'072, 100}, start);  // a million would take minutes in all
}

template <class Problem>
Task task_of(const Problem& problem) {
  return bench::task_of(Problem::kName, problem.model(), problem.cost(), problem.options(), problem.start());
}

template <class Problem>
void add_problem(const Problem& problem, const Task& task) {
  add_timing(task, kUsualSize, "textbook", textbook(problem.model(), problem.cost()));
  add_sizes(task, library(problem.model(), problem.cost()));
}

template <class... Problems>
void add_problems() {
  (add_problem(Problems(), task_of(Problems())), ...);
}

/// Networks have the Python peers to be held against, and no textbook loop.
template <class Problem>
Start add_network() {
  Start start = library(Problem::model(), Problem::cost());
  add_sizes(task_of(Problem()), start);
  return start;
}

void add_car_on_path() {
  const CarOnPathProblem problem;
  Task task = task_of(problem);
  task.advance = [drive = task.advance, path = CarOnPathProblem::cost().path](float* state,
                                                                              const float* control) {
    const float cost = drive(state, control);
    state[3] = path.track(state[3], state[0], state[1]);
    return cost;
  };
  add_problem(problem, task);
}

void add_navigator() {
  const Vec<float, 3> goal = OmniProblem::cost().goal;
  const Task task = bench::task_of("navigator", models::DifferentialDrive{}, OmniProblem::cost(),
                                   navigation_options({}), OmniProblem::start());
  add_sizes(task, [goal, map = Hills::occupancy()](const Options& options) {
    const auto navigator = std::make_shared<Navigator>(map, DriveRobot{}, Goal{goal[0], goal[1]}, options);
    return contender_of(navigator->controller(), [navigator](const float* pose, double seconds) {
      return navigator->update({pose[0], pose[1], pose[2]}, seconds);
    });
  });
}

/// On a circuit 2 m wide, in the shape of a clover leaf.
void add_racer() {
  const auto radius = [](double angle) { return 7 + 1.2 * std::cos(3 * angle); };
  OccupancyGrid map(400, 400, 0.05);
  for (int row = 0; row < map.height(); ++row) {
    for (int column = 0; column < map.width(); ++column) {
      const std::complex<double> cell(0.05 * column - 10, 0.05 * row - 10);
      if (std::abs(std::abs(cell) - radius(std::arg(cell))) > 1)
        map.set(column, row, OccupancyGrid::kOccupied);
    }
  }
  std::vector<Waypoint> centre_line;
  for (int degrees = 0; degrees < 360; degrees += 2) {
    const double angle = degrees * std::numbers::pi / 180;
    centre_line.push_back({10 + radius(angle) * std::cos(angle), 10 + radius(angle) * std::sin(angle)});
  }
  const Task task = bench::task_of("racer", models::SingleTrack{}, OmniProblem::cost(), racing_options({}),
                                   {18.2F, 10, kPi / 2, 0, 0, 0});
  add_sizes(task, [=](const Options& options) {
    const auto racer = std::make_shared<Racer>(map, centre_line, RaceCar{}, options);
    return contender_of(racer->controller(), [racer](const float* x, double seconds) {
      return racer->update({{x[0], x[1], x[2]}, x[3], x[4], x[5]}, seconds);
    });
  });
}

void add_all() {
  add_problems<PendulumProblem, Rk4Problem, OmniProblem, QuadrotorProblem, ArmProblem>();
  add_reference_quality(task_of(NetworkProblem()), add_network<NetworkProblem>());
  add_network<LstmProblem>();
  add_car_on_path();
  add_navigator();
  add_racer();
}

}  // namespace
}  // namespace mppi::bench

int main(int count, char** arguments) {
  benchmark::Initialize(&count, arguments);
  mppi::bench::add_all();
  benchmark::RunSpecifiedBenchmarks();
}
