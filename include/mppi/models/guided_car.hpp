#pragma once

#include "mppi/models/single_track.hpp"
#include "mppi/world/path.hpp"

namespace mppi::models {

/// A SingleTrack with a driver in it, who steers along a line at the speeds that its bends allow. The
/// controls only tell the driver how to depart from that. Every rollout then stays near the track, where
/// noise on the steering itself would throw nearly all of them off it.
///
/// State: that of the car, then the entries named below. Control: a factor on the line's speed, and the
/// metres to the left of the line to aim for.
struct GuidedCar {
  static constexpr int kStateDim = 10, kControlDim = 2;
  static constexpr int kToldSpeed = 6, kSteering = 7;  ///< What the driver last asked of the car.
  static constexpr int kProgress = 8;                  ///< Along the line.
  static constexpr int kRoad = 9;                      ///< A factor on the friction, which stays as it is.

  template <class S>
  using State = Vec<S, kStateDim>;

  SingleTrack car;
  Path line;
  Buffer<float> curvatures;  ///< One for each `stretch` metres of the line. Left is positive.
  Buffer<float> speeds;      ///< Likewise.
  float stretch = 1;
  float max_speed = 1;
  float max_steering = 1;
  float max_steering_rate = 1;
  float max_accel = 1;  ///< m/s^2 in any direction that the driver asks of the tyres

  template <class S>
  MPPI_HD State<S> step(const State<S>& x, const Vec<S, 2>& u, float dt) const {
    const S speed = mppi::sqrt(square(x[3]) + square(x[4]));
    const PathPoint<S> point = line.at(x[kProgress]);
    const float reach = max_steering_rate * dt;
    State<S> next;
    next[kToldSpeed] = pace(x, speed, u[0]);
    next[kSteering] = mppi::clamp(steer(x, speed, point, u[1]), x[kSteering] - reach, x[kSteering] + reach);

    StateOf<SingleTrack, S> own;
    MPPI_UNROLL
    for (int i = 0; i < SingleTrack::kStateDim; ++i) own[i] = x[i];
    own = car.step(own, Vec<S, 2>(next[kToldSpeed], next[kSteering]), dt, x[kRoad]);
    MPPI_UNROLL
    for (int i = 0; i < SingleTrack::kStateDim; ++i) next[i] = own[i];
    next[kProgress] = line.advance(x[kProgress], point, own[0], own[1], S(2 * max_speed * dt));
    next[kRoad] = x[kRoad];
    return next;
  }

 private:
  static constexpr float kResponse = 0.35F;  // s, the time constant of the return to the line
  static constexpr float kDamping = 0.8F;
  static constexpr float kPreview = 0.15F;  // s, about as long as the tyres take to answer
  static constexpr float kCountersteer = 0.6F;
  static constexpr float kLeastDrive = 0.4F;  // the share of the grip that braking may always take

  template <class S>
  MPPI_HD S steer(const State<S>& x, const S& speed, const PathPoint<S>& point, const S& offset) const {
    const float wheelbase = car.to_front + car.to_rear;
    const S per_speed = 1.0F / mppi::max(speed, 2 * wheelbase / kResponse);
    const S per_reach = per_speed * (1.0F / kResponse);
    const S aside = (x[1] - point.y) * point.along_x - (x[0] - point.x) * point.along_y;
    const S off_course = mppi::wrap_angle(x[2] - point.yaw) + x[4] * per_speed;
    const S curvature = curvatures.at((x[kProgress] + kPreview * speed) * (1.0F / stretch)) +
                        ((offset - aside) * per_reach - 2 * kDamping * off_course) * per_reach;
    const float understeer =
        (1 / car.front_stiffness - 1 / car.rear_stiffness) / (car.friction * SingleTrack::kGravity);
    // Steering against a yaw rate that was not asked for catches a slide.
    const S catching = kCountersteer * wheelbase * (curvature * speed - x[5]) * per_speed;
    return mppi::clamp(curvature * (wheelbase + understeer * square(speed)) + catching, -max_steering,
                       max_steering);
  }

  /// The speed to ask for, which changes only as fast as cornering leaves grip for.
  template <class S>
  MPPI_HD S pace(const State<S>& x, const S& speed, const S& factor) const {
    const S wanted =
        factor * mppi::sqrt(x[kRoad]) * speeds.at((x[kProgress] + car.speed_lag * speed) * (1.0F / stretch));
    const S grip = max_accel * x[kRoad];
    const S lead = car.speed_lag *
                   mppi::sqrt(mppi::max(square(grip) - square(speed * x[5]), square(kLeastDrive * grip)));
    return mppi::min(mppi::clamp(wanted, speed - lead, speed + lead), max_speed);
  }
};

}  // namespace mppi::models
