#pragma once

#include "mppi/model.hpp"

namespace mppi::models {

/// A car that slips: the dynamic single-track model, with load transfer and all wheels driven. A tyre's force
/// grows with its slip angle until it meets the friction circle. The defaults are the F1TENTH car.
///
/// State: x, y (m) and yaw (rad) of the centre of mass, its speed forwards and to the left (m/s), and the yaw
/// rate (rad/s). Control: the speed to head for (m/s) and the steering angle (rad).
///
/// Tyres get stiffer without bound as a car slows, so a step solves for their forces implicitly. The same
/// equations then hold at speed, at rest and in reverse.
struct SingleTrack {
  static constexpr int kStateDim = 6, kControlDim = 2;
  static constexpr float kGravity = 9.81F;
  static constexpr float kLongestStep = 0.1F;  ///< s

  float mass = 3.74F;            ///< kg
  float yaw_inertia = 0.04712F;  ///< kg m^2
  float to_front = 0.15875F;     ///< m from the centre of mass to the front axle
  float to_rear = 0.17145F;
  float height = 0.074F;  ///< m, of the centre of mass
  float friction = 1.0489F;
  float front_stiffness = 4.718F;  ///< The share of an axle's grip that a radian of slip would use.
  float rear_stiffness = 5.4562F;
  float max_accel = 9.51F;  ///< m/s^2 that the motor and the brakes can give, if the tyres allow
  float speed_lag = 0.15F;  ///< s, the time constant with which the speed follows its command

  template <class S>
  MPPI_HD Vec<S, 6> step(const Vec<S, 6>& x, const Vec<S, 2>& u, float dt) const {
    return step(x, u, dt, 1.0F);
  }

  /// The same, on a road with `road` times the friction. That is a float, or an `S` for each rollout.
  template <class S, class Factor>
  MPPI_HD Vec<S, 6> step(const Vec<S, 6>& x, const Vec<S, 2>& u, float dt, const Factor& road) const {
    const S& forward = x[3];
    const S& left = x[4];
    const S& yaw_rate = x[5];
    const SinCos<S> steer = mppi::sincos(u[1]);

    // All forces are for a unit of mass. The axles share the drive as they share the load.
    const Factor grip = road * (friction * kGravity);
    // As with anti-lock brakes, the drive leaves the tyres some grip to steer with.
    const Factor most = mppi::min(0.925F * grip, max_accel);
    const S speed = mppi::sqrt(square(forward) + square(left));
    // A slide across the wheels must not pass for speed along them, or braking for it would take all the
    // grip.
    const S shortfall = u[0] - mppi::clamp(1.1F * forward, -speed, speed);
    const S drive = mppi::clamp(shortfall * (1.0F / mppi::max(speed_lag + 0.5F * dt, dt)), -most, most);
    const float per_wheelbase = 1.0F / (to_front + to_rear);
    const S front_load = mppi::clamp((to_rear - drive * (height / kGravity)) * per_wheelbase, 0.01F, 0.99F);
    const S rear_load = 1.0F - front_load;
    const S spare_grip = mppi::sqrt(square(grip) - square(drive));
    const S front_drive = front_load * drive;
    const S drive_forward = rear_load * drive + front_drive * steer.cos;
    const S drive_left = front_drive * steer.sin;

    // How a sideways force at either axle changes the speed at which each axle slides.
    const float front_lever = to_front * mass / yaw_inertia;
    const float rear_lever = to_rear * mass / yaw_inertia;
    const S swing = 0.5F * dt * forward;
    const S front_by_force = 1.0F + (to_front - swing) * front_lever;
    const S rear_by_force = 1.0F - (to_rear + swing) * front_lever;
    // Beyond a small turn in one step, as in a spin, a slide no longer grows in proportion.
    const S turning = mppi::clamp(yaw_rate, -0.5F / dt, 0.5F / dt);
    const S front_left = left + to_front * yaw_rate;
    const Axle<S> front{.slide = front_left * steer.cos - forward * steer.sin,
                        .drift = (drive_left * front_by_force - forward * turning) * steer.cos -
                                 (drive_forward + left * turning) * steer.sin,
                        .by_own = front_by_force * square(steer.cos) + square(steer.sin),
                        .by_other = (1.0F - (to_front - swing) * rear_lever) * steer.cos,
                        .give = mppi::abs(forward * steer.cos + front_left * steer.sin) /
                                (grip * front_stiffness * front_load),
                        .limit = front_load * spare_grip};
    const Axle<S> rear{.slide = left - to_rear * yaw_rate,
                       .drift = drive_left * rear_by_force - forward * turning,
                       .by_own = 1.0F + (to_rear + swing) * rear_lever,
                       .by_other = rear_by_force * steer.cos,
                       .give = mppi::abs(forward) / (grip * rear_stiffness * rear_load),
                       .limit = rear_load * spare_grip};
    // The slide is taken half way through the step, which is accurate, or later where that would ring.
    const S settling =
        mppi::min(front.give, rear.give) * (1.0F / (1.0F + to_rear * (front_lever + rear_lever)));
    const Vec<S, 2> side = side_forces(front, rear, mppi::max(dt - settling, 0.5F * dt));

    const S front_force_left = drive_left + side[0] * steer.cos;
    const S next_yaw_rate = yaw_rate + dt * (front_lever * front_force_left - rear_lever * side[1]);
    return move(x, drive_forward - side[0] * steer.sin, front_force_left + side[1], next_yaw_rate, dt);
  }

 private:
  template <class S>
  struct Axle {
    S slide;     // its speed across its wheels
    S drift;     // the rate of that with no sideways force
    S by_own;    // what its own force adds to the rate
    S by_other;  // what the other axle's force adds
    S give;      // the slide at which the tyres make a unit of force
    S limit;     // the most force that they can make
  };

  /// The forces that answer the slides as they will be in `ahead` seconds, each within its limit.
  template <class S>
  MPPI_HD static Vec<S, 2> side_forces(const Axle<S>& front, const Axle<S>& rear, const S& ahead) {
    const S per_front = 1.0F / (front.give + ahead * front.by_own);
    const S per_rear = 1.0F / (rear.give + ahead * rear.by_own);
    const S front_alone = -(front.slide + ahead * front.drift) * per_front;
    const S rear_alone = -(rear.slide + ahead * rear.drift) * per_rear;
    const S front_relief = ahead * front.by_other * per_front;
    const S rear_relief = ahead * rear.by_other * per_rear;
    const S unlimited = (front_alone - front_relief * rear_alone) / (1.0F - front_relief * rear_relief);
    const S at_rear =
        mppi::clamp(rear_alone - rear_relief * mppi::clamp(unlimited, -front.limit, front.limit), -rear.limit,
                    rear.limit);
    return {mppi::clamp(front_alone - front_relief * at_rear, -front.limit, front.limit), at_rear};
  }

  /// Applies the force in the car's frame as it is half way through the step. The velocity is turned into
  /// that frame and out of it, so a spin adds no speed.
  template <class S>
  MPPI_HD static Vec<S, 6> move(const Vec<S, 6>& x, const S& force_forward, const S& force_left,
                                const S& next_yaw_rate, float dt) {
    const S half_turn = 0.25F * dt * (x[5] + next_yaw_rate);
    const SinCos<S> half = mppi::sincos(half_turn);
    const SinCos<S> heading = mppi::sincos(x[2] + half_turn);
    const S mean_forward = x[3] * half.cos + x[4] * half.sin + 0.5F * dt * force_forward;
    const S mean_left = x[4] * half.cos - x[3] * half.sin + 0.5F * dt * force_left;
    const S forward = mean_forward + 0.5F * dt * force_forward;
    const S left = mean_left + 0.5F * dt * force_left;
    Vec<S, 6> next;
    next[0] = x[0] + dt * (mean_forward * heading.cos - mean_left * heading.sin);
    next[1] = x[1] + dt * (mean_forward * heading.sin + mean_left * heading.cos);
    next[2] = x[2] + 2.0F * half_turn;
    next[3] = forward * half.cos + left * half.sin;
    next[4] = left * half.cos - forward * half.sin;
    next[5] = next_yaw_rate;
    return next;
  }
};

}  // namespace mppi::models
