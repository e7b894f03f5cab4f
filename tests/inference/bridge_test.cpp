// A value from a linearly solvable MDP, read by the controller.

#include "mppi/controller.hpp"
#include "mppi/costs/keep_clear.hpp"
#include "mppi/costs/terminal_value.hpp"
#include "mppi/inference/map_value.hpp"
#include "mppi/models/differential_drive.hpp"
#include "mppi/world/distance_field.hpp"
#include "support/backends.hpp"
#include "support/maps.hpp"

namespace mppi::test {
namespace {

MPPI_SUITE_ON(LmdpBridge, all_targets);

const Vec<float, 2> goal(6, 3);

/// The robot starts inside a U, whose closed end faces the goal.
OccupancyGrid trap() {
  OccupancyGrid map(160, 120, 0.05);
  fill(map, 4.5, 1.5, 4.6, 4.5);
  fill(map, 2, 1.5, 4.6, 1.6);
  fill(map, 2, 4.4, 4.6, 4.5);
  return map;
}

Field straight_line_distances() {
  std::vector<float> values;
  for (int row = 0; row <= 60; ++row) {
    for (int column = 0; column <= 80; ++column)
      values.push_back((0.1F * Vec<float, 2>(column, row) - goal).norm());
  }
  return {81, 61, 0.1F, values};
}

/// Where a robot with a horizon of one second is after twenty, or when it first reaches the goal.
Vec<float, 3> drive(Options options, const Field& distance, const Field& value) {
  options.samples = 256;
  options.horizon = 20;
  options.dt = 0.05F;
  options.sigma = {0.4F, 1};
  options.lower = {-1, -2};
  options.upper = {1, 2};
  options.noise_correlation = 0.9F;
  const costs::KeepClear obstacles{.distance = distance, .footprint = {0.42F, 0.33F}};
  Controller controller(models::DifferentialDrive{},
                        costs::WithTerminalValue<costs::KeepClear>{obstacles, value}, options);
  const OccupancyGrid map = trap();
  Vec<float, 3> pose(3, 3, 0);
  for (int update = 0; update < 400 && (pose.head<2>() - goal).norm() >= 0.2F; ++update) {
    pose = models::DifferentialDrive{}.step(pose, controller.update(pose, update * 0.05).command, 0.05F);
    EXPECT_FALSE(touches(map, {pose[0], pose[1], pose[2]}));
  }
  return pose;
}

TEST_P(LmdpBridge, LeadsAShortSightedRobotOutOfATrapThatHoldsItOtherwise) {
  const Field distance = make_distance_field(trap());
  const inference::MapValue solved = inference::solve_map_value(distance, goal, {.radius = 0.25F});
  ASSERT_TRUE(solved.convergence.converged);
  EXPECT_LT((drive(here(), distance, solved.value).head<2>() - goal).norm(), 0.2F);
  const Vec<float, 3> stuck = drive(here(), distance, straight_line_distances());
  EXPECT_NEAR(stuck[0], 4.2F, 0.3F);
  EXPECT_NEAR(stuck[1], 3, 1);
}

TEST(LmdpMapValue, IsInMetresAlongACorridor) {
  const Field value = inference::solve_map_value(make_distance_field({400, 20, 0.05}), {1, 0.5F}).value;
  EXPECT_EQ(value.at(1.0F, 0.5F), 0);
  EXPECT_NEAR(value.at(15.0F, 0.5F) - value.at(10.0F, 0.5F), 5, 1e-3);
  EXPECT_GT(value.at(2.0F, 0.0F), value.at(19.0F, 0.5F));
}

TEST(LmdpMapValue, RefusesAGoalThatIsBlockedOrOffTheMap) {
  const Field distance = make_distance_field(trap());
  EXPECT_THAT([&] { inference::solve_map_value(distance, {4.5F, 3}); },
              refuses_with("within 0.2 m of an obstacle"));
  EXPECT_THAT([&] { inference::solve_map_value(distance, {-1, 3}); }, refuses_with("off the map"));
  EXPECT_THAT([&] { inference::solve_map_value(distance, goal, {.step_cost = 0}); },
              refuses_with("step_cost is 0"));
}

}  // namespace
}  // namespace mppi::test
