#include "robots/lag_predictor.hpp"

#include <algorithm>
#include <cmath>

namespace mppi::detail {
namespace {

constexpr double kSmoothing = 0.25;  // s
constexpr double kMemory = 30;       // s
constexpr double kLeastLag = 0.01;   // s; less is taken for none
constexpr double kMostLag = 0.5;
constexpr double kLongestGap = 1;  // s between two calls
constexpr double kJump = 0.1;      // m or rad; a pose that is this far out was corrected, not driven to
constexpr double kDoubt = 0.01;    // the evidence that it takes to leave a gain of 1 and a lag of 0

double share(double dt, double time_constant) { return -std::expm1(-dt / time_constant); }

}  // namespace

void LagPredictor::Channel::learn(double command, double moved, double dt) {
  const auto smooth = [weight = share(dt, kSmoothing)](Smoothed& signal, double input) {
    signal.once += weight * (input - signal.once);
    signal.twice += weight * (signal.once - signal.twice);
  };
  const double before = command_.twice;
  const double surplus = moved - command * dt;
  smooth(command_, command);
  smooth(excess_, std::abs(surplus) > kJump + std::abs(command) * dt ? excess_.once : surplus / dt);
  const double smoothed = command_.twice;
  const double slope = (smoothed - before) / dt;

  // No lag explains a robot that is held or pushed, and what was learnt on the way there is wrong too.
  if (std::abs(excess_.twice) > kMostLag * std::abs(slope) + 0.4 * std::abs(smoothed) + 0.2) {
    sums_ = {};
    excess_ = {};
  }
  const auto add = [&, fading = share(dt, kMemory)](double& sum, double product) {
    sum += product * dt - fading * sum;
  };
  add(sums_.command_command, smoothed * smoothed);
  add(sums_.command_slope, smoothed * slope);
  add(sums_.slope_slope, slope * slope);
  add(sums_.command_excess, smoothed * excess_.twice);
  add(sums_.slope_excess, slope * excess_.twice);

  const double commands = sums_.command_command + kDoubt;
  const double lag = (sums_.command_slope * sums_.command_excess - commands * sums_.slope_excess) /
                     (commands * (sums_.slope_slope + kDoubt) - sums_.command_slope * sums_.command_slope);
  lag_ = lag > kLeastLag ? std::min(lag, kMostLag) : 0;
  // Between the half that suits a dead time and the whole that suits a sluggish drive.
  trailing_ += share(dt, 0.7 * std::max(lag_, kLeastLag)) * (command - trailing_);
}

Pose LagPredictor::predict(const Pose& pose, double seconds, const Speeds& held) {
  if (!std::isfinite(pose.x + pose.y + pose.yaw + seconds)) return pose;
  const double dt = seconds - last_time_;
  if (!last_pose_ || dt < 0 || dt > kLongestGap) {
    channels_ = {};
  } else if (dt > 0) {
    const double turn = relative_to(*last_pose_, pose).yaw;
    const Pose moved = relative_to({last_pose_->x, last_pose_->y, last_pose_->yaw + 0.5 * turn}, pose);
    channels_[0].learn(held[0], moved.x, dt);
    channels_[1].learn(held[1], turn, dt);
    channels_[2].learn(held[2], moved.y, dt);
  }
  last_pose_ = pose;
  last_time_ = seconds;

  const double turn = channels_[1].owed();
  return seen_from_outside({pose.x, pose.y, pose.yaw + 0.5 * turn},
                           {channels_[0].owed(), channels_[2].owed(), 0.5 * turn});
}

}  // namespace mppi::detail
