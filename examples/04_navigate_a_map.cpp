// A ready robot on a ROS map. Usage: 04_navigate_a_map examples/maps/workshop.yaml

#include <cmath>
#include <iostream>
#include <mppi/io/ros_map.hpp>
#include <mppi/robots/navigator.hpp>

int main(int count, char** arguments) try {
  const mppi::OccupancyGrid map = mppi::io::read_ros_map(count > 1 ? arguments[1] : "workshop.yaml");
  const mppi::DriveRobot robot{.length = 0.5F, .width = 0.4F, .max_speed = 1.0F, .max_accel = 1.0F};
  const mppi::Goal goal{.x = 11, .y = 7};
  mppi::Navigator navigator(map, robot, goal);

  mppi::Pose pose{1, 1, 0};
  for (int tick = 0; tick < 1000; ++tick) {
    const mppi::Vec<float, 2> command = navigator.update(pose, tick * 0.05).command;  // speed and yaw rate
    const double heading = pose.yaw + command[1] * 0.025;
    pose = {pose.x + command[0] * std::cos(heading) * 0.05, pose.y + command[0] * std::sin(heading) * 0.05,
            pose.yaw + command[1] * 0.05};
    if (std::hypot(pose.x - goal.x, pose.y - goal.y) < goal.tolerance && command.isZero()) {
      std::cout << "arrived after " << tick * 0.05 << " s\n";
      return 0;
    }
  }
  return 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
