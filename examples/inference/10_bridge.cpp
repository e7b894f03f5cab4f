// A global value behind a local controller: with a horizon of one second, the robot still leaves a dead end.

#include <iostream>
#include <mppi/costs/keep_clear.hpp>
#include <mppi/costs/terminal_value.hpp>
#include <mppi/inference/map_value.hpp>
#include <mppi/models/differential_drive.hpp>
#include <mppi/mppi.hpp>
#include <mppi/world/distance_field.hpp>

int main() {
  mppi::OccupancyGrid map(80, 60, 0.1);
  for (int i = 0; i <= 30; ++i) {  // a U that opens away from the goal
    map.set(45, 15 + i, mppi::OccupancyGrid::kOccupied);
    map.set(15 + i, 15, mppi::OccupancyGrid::kOccupied);
    map.set(15 + i, 45, mppi::OccupancyGrid::kOccupied);
  }
  const mppi::Vec<float, 2> goal(6.0F, 3.0F);

  mppi::costs::WithTerminalValue<mppi::costs::KeepClear> cost;
  cost.distance = mppi::make_distance_field(map);
  cost.footprint = {0.4F, 0.3F};
  cost.value = mppi::inference::solve_map_value(cost.distance, goal, {.radius = 0.25F}).value;

  const mppi::models::DifferentialDrive robot;
  const mppi::Options options{.horizon = 20,
                              .dt = 0.05F,
                              .sigma = {0.4F, 1.0F},
                              .lower = {-1.0F, -2.0F},
                              .upper = {1.0F, 2.0F},
                              .noise_correlation = 0.9F};
  mppi::Controller controller(robot, cost, options);
  mppi::Vec<float, 3> pose(3.0F, 3.0F, 0.0F);
  for (int tick = 0; tick < 600; ++tick) {
    pose = robot.step(pose, controller.update(pose, tick * 0.05).command, options.dt);
    if (tick % 40 == 0) std::cout << "at " << pose.transpose() << '\n';
    if ((pose.head<2>() - goal).norm() < 0.3F) return 0;
  }
  return 1;
}
