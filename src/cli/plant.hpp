#pragma once

// The parts of a simulated robot that make it differ from the controller's model.

#include <deque>
#include <random>

#include "mppi/io/settings.hpp"
#include "mppi/world/occupancy_grid.hpp"

namespace mppi::cli {

/// One channel of a drive. It follows its commands late and sluggishly, from rest.
class Actuator {
 public:
  /// `step` is the seconds between two calls of `follow`. The delay is rounded to it.
  Actuator(const io::Plant& plant, double step);

  /// What the drive gives, on average, during the next step.
  double follow(double command);

 private:
  std::deque<double> on_the_way_;
  double kept_ = 0;       // the share of an error that outlasts a step
  double mean_kept_ = 0;  // and its mean during the step
  double output_ = 0;
};

/// Measures a pose, with the plant's noise.
class PoseSensor {
 public:
  PoseSensor(const io::Plant& plant, std::uint64_t seed) : plant_(plant), random_(seed) {}

  Pose measure(const Pose& pose);

 private:
  io::Plant plant_;
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
};

}  // namespace mppi::cli
