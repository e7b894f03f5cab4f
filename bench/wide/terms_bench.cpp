// An update of the problem `omni` with each ready cost term added in turn. The terms for space and for arms
// are in the problems `quadrotor` and `arm`, and those of the ready robots in theirs.

#include <benchmark/benchmark.h>

#include <iostream>

#include "../library.hpp"
#include "models.hpp"
#include "mppi/world/distance_field.hpp"

namespace mppi::bench {
namespace {

template <class Term>
void add_term(const std::string& name, const Term& term) {
  const costs::Sum<costs::GoalPose, Term> cost{{"goal", 1, OmniProblem::cost()}, {name, 0.1F, term}};
  const Task task =
      task_of("omni+" + name, models::Omni{}, cost, OmniProblem::options(), OmniProblem::start());
  add_one_thread(task, kUsualSize, library(models::Omni{}, cost));
}

/// Ten people who cross the robot's way.
Predictions<2> crowd() {
  std::vector<Predictions<2>::Obstacle> people(10, {.radius = 0.3F});
  float row = 0;
  for (auto& person : people) {
    row += 1.5F;
    person.positions = {{row + 6, row}, {row + 1, row + 2}};
  }
  return {people, 5};
}

void add_all() {
  using namespace costs;
  const Field distance = make_distance_field(Hills::occupancy());
  const DiscCover box =
      DiscCover::polygon({{0.21F, 0.165F}, {-0.21F, 0.165F}, {-0.21F, -0.165F}, {0.21F, -0.165F}});
  add_term("AvoidMap_circle", AvoidMap{distance, DiscCover::circle(0.25F)});
  add_term("AvoidMap_polygon", AvoidMap{distance, box});
  add_term("AvoidMoving", AvoidMoving<2>{crowd()});
  add_term("CostMap", make_cost_map(Hills::occupancy()));
  add_term("Deadband", Deadband<3>{{0.1F, 0.1F, 0.1F}});
  add_term("Effort", Effort<3>{});
  add_term("PreferForward", PreferForward{});
  add_term("Quadratic", Quadratic<3>{.angles = {false, false, true}});
  add_term("Reference", Reference<2>{{{{3.6F, 0.9F}, {10, 8}}, 5}});
  add_term("Smoothness", Smoothness<3>{});
  add_term("Speed", Speed<2>{.highest = 1.5F});
  add_term("SpeedEllipse", SpeedEllipse{2, 1, 1});
  add_term("StayWithin", StayWithin<2>{{0, 0}, {20, 20}});
  add_term("WheelSpeed", WheelSpeed<3>{{2, 4, 2}});
}

}  // namespace
}  // namespace mppi::bench

int main(int count, char** arguments) try {
  benchmark::Initialize(&count, arguments);
  mppi::bench::add_all();
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
