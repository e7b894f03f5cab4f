#pragma once

// A simulated car in closed loop with a Racer.

#include <cmath>
#include <functional>
#include <vector>

#include "mppi/io/settings.hpp"
#include "mppi/robots/racer.hpp"

namespace mppi::cli {

struct RaceTask {
  RaceCar car;
  Pose start;
  int laps = 1;
  io::Plant plant;
};

/// The car at one moment, with the command that brought it there.
struct CarMoment {
  double time = 0;
  CarState state;
  double told_speed = 0;
  double steering = 0;
  Status status = Status::kOk;

  double speed() const { return std::hypot(state.forward, state.left); }
};

enum class RaceOutcome { kFinished, kContact, kStuck, kDeviceError };

struct Laps {
  RaceOutcome outcome = RaceOutcome::kStuck;
  std::vector<CarMoment> moments;
  std::vector<double> lap_ends;   // seconds from the start
  double clearance = 0;           // the least, between the moments too
  std::vector<double> latencies;  // seconds an update
};

/// On the first point, facing along the line. Throws std::invalid_argument unless the car can stand there.
Pose starting_pose(const OccupancyGrid& map, const std::vector<Waypoint>& centre_line, const RaceCar& car);

/// Drives until the car's tail has crossed the line for the last time. Calls `observe` after each update.
Laps drive_laps(const OccupancyGrid& map, const RaceTask& task, Racer& racer,
                const std::function<void(const CarMoment&)>& observe);

}  // namespace mppi::cli
