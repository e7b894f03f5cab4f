#include "cli/wheeled_plant.hpp"

#include <algorithm>
#include <cmath>

#include "mppi/detail/algorithm/limits.hpp"
#include "world/placed_footprint.hpp"

namespace mppi::cli {
namespace {

constexpr int kStepsPerPeriod = 10;
constexpr double kStep = WheeledPlant::kPeriod / kStepsPerPeriod;
constexpr double kContactCheck = 0.004;  // the most that a corner moves between two checks, in metres
constexpr double kClearanceRange = 5;

/// Exact for speeds that are held.
Pose move(const Moment& from, double seconds) {
  const double half_turn = 0.5 * from.turn_rate * seconds;
  const double chord = seconds * (half_turn == 0 ? 1 : std::sin(half_turn) / half_turn);
  const Pose to = seen_from_outside({from.pose.x, from.pose.y, from.pose.yaw + half_turn},
                                    {chord * from.speed, chord * from.side_speed, 0});
  return {to.x, to.y, from.pose.yaw + 2 * half_turn};
}

}  // namespace

WheeledPlant::WheeledPlant(const OccupancyGrid& map, const Task& task)
    : map_(map),
      task_(task),
      footprint_(make_footprint(task.robot)),
      actuators_{{{task.plant, kStep}, {task.plant, kStep}, {task.plant, kStep}}},
      now_{.pose = task.start},
      clearance_(exact_clearance(map, footprint_, task.start, kClearanceRange)) {}

Moment WheeledPlant::hold(std::span<const float> command) {
  const DriveRobot& robot = task_.robot;
  const io::Plant& plant = task_.plant;
  for (std::size_t channel = 0; channel < command.size(); ++channel) {
    const auto max_delta =
        static_cast<float>(plant.grip * kPeriod * (channel == 1 ? robot.max_turn_accel : robot.max_accel));
    const auto max_braking_delta = channel == 1 || robot.max_decel == 0
                                       ? max_delta
                                       : static_cast<float>(plant.grip * kPeriod * robot.max_decel);
    const auto last = static_cast<float>(gripped_[channel]);
    gripped_[channel] =
        plant.grip >= 1
            ? command[channel]
            : std::clamp(command[channel], detail::get_lowest_reachable(last, max_delta, max_braking_delta),
                         detail::get_highest_reachable(last, max_delta, max_braking_delta));
  }
  for (int step = 0; step < kStepsPerPeriod && clearance_ > 0; ++step) {
    // Wheels of the wrong size drive and turn too fast alike.
    const auto output = [&](int channel) {
      return (1 + plant.speed_error) * actuators_[channel].follow(gripped_[channel]);
    };
    now_.speed = output(0);
    now_.turn_rate = output(1);
    now_.side_speed = output(2);
    if (robot.turning_radius > 0) {
      const double most = std::abs(now_.speed) / robot.turning_radius;
      now_.turn_rate = std::clamp(now_.turn_rate, -most, most);
    }
    now_.time = (periods_ + (step + advance()) / kStepsPerPeriod) * kPeriod;
    check_moving_obstacles();
  }
  ++periods_;
  return now_;
}

void WheeledPlant::check_moving_obstacles() {
  if (task_.obstacles.empty()) return;
  const detail::PlacedFootprint body(footprint_, now_.pose);
  for (const MovingDisc& disc : task_.obstacles) {
    const DiscState state = disc.get_state(now_.time);
    clearance_ =
        std::clamp(body.get_distance({state.centre.x, state.centre.y}) - state.radius, 0.0, clearance_);
  }
}

double WheeledPlant::advance() {
  const double corner_speed =
      std::hypot(now_.speed, now_.side_speed) + std::abs(now_.turn_rate) * footprint_.outer_radius();
  const int checks = 1 + static_cast<int>(corner_speed * kStep / kContactCheck);
  const Moment from = now_;
  double share = 0;
  for (int check = 1; check <= checks && clearance_ > 0; ++check) {
    share = static_cast<double>(check) / checks;
    now_.pose = move(from, share * kStep);
    clearance_ = exact_clearance(map_, footprint_, now_.pose, clearance_);
  }
  return share;
}

}  // namespace mppi::cli
