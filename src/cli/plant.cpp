#include "cli/plant.hpp"

#include <cmath>

namespace mppi::cli {

Actuator::Actuator(const io::Plant& plant, double step) : on_the_way_(std::lround(plant.delay / step), 0.0) {
  if (plant.lag == 0) return;
  kept_ = std::exp(-step / plant.lag);
  mean_kept_ = (1 - kept_) * plant.lag / step;
}

double Actuator::follow(double command) {
  on_the_way_.push_back(command);
  const double target = on_the_way_.front();
  on_the_way_.pop_front();
  const double error = output_ - target;
  output_ = target + kept_ * error;
  return target + mean_kept_ * error;
}

Pose PoseSensor::measure(const Pose& pose) {
  return {pose.x + plant_.pose_noise * normal_(random_), pose.y + plant_.pose_noise * normal_(random_),
          pose.yaw + plant_.yaw_noise * normal_(random_)};
}

}  // namespace mppi::cli
