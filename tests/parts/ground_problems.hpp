#pragma once

// Wheeled bases in small worlds. With the quadrotor and the arm, they put each term on every back end.

#include "mppi/costs/terms.hpp"
#include "mppi/models/ackermann.hpp"
#include "mppi/models/omni.hpp"
#include "mppi/models/with_clock.hpp"
#include "mppi/options.hpp"
#include "mppi/world/distance_field.hpp"

namespace mppi::test {

/// A map of 5 cm cells, with rectangles given as left, bottom, right and top in metres.
inline OccupancyGrid room(int width, int height, const std::vector<std::array<double, 4>>& blocks,
                          std::int8_t occupancy = OccupancyGrid::kOccupied) {
  OccupancyGrid grid(20 * width, 20 * height, 0.05);
  for (const auto& block : blocks) {
    const auto cell = [&](int side) { return static_cast<int>(std::lround(20 * block[side])); };
    for (int row = cell(1); row < cell(3); ++row) {
      for (int column = cell(0); column < cell(2); ++column) grid.set(column, row, occupancy);
    }
  }
  return grid;
}

/// Keeps to a timetable that takes it sideways along a corridor, while someone walks the other way.
struct OmniProblem {
  using Model = models::WithClock<models::Omni>;
  using Schedule = costs::OnClock<costs::Reference<3>, 3>;
  using People = costs::OnClock<costs::AvoidMoving<>, 3>;
  using Cost = costs::Sum<Schedule, People, costs::AvoidMap, costs::CostMap, costs::SpeedEllipse,
                          costs::WheelSpeed<3>, costs::Smoothness<3>, costs::Deadband<3>>;
  static constexpr float kRadius = 0.25F;

  OccupancyGrid map = room(8, 3, {});

  static Vec<float, 2> walker(float time) { return {5 - 0.4F * std::min(time, 10.0F), 1.5F}; }
  static Model model() { return {}; }
  static StateOf<Model> start() { return {1, 1.5F, kPi / 2, 0}; }

  Cost cost() const {
    const Timetable<3> schedule({{1, 1.5F, kPi / 2}, {7, 1.5F, kPi / 2}}, 12);
    const Predictions<> people({{kRadius, {walker(0), walker(10)}}}, 10);
    return {{"schedule", 1, {{schedule, {1, 1, 1}, {false, false, true}}}},
            {"people", 1, {{people, kRadius}}},
            {"walls", 1, {make_distance_field(map), DiscCover::circle(kRadius)}},
            {"wet floor", 1, costs::make_cost_map(room(8, 3, {{0, 0, 8, 1.3}}, 40))},
            {"ellipse", 5, {0.9F, 0.6F, 0.8F}},
            {"wheels", 5, {{1.2F, 4, 1.2F}}},
            {"smooth", 0.002F},
            {"deadband", 0.1F, {{0.02F, 0.02F, 0.02F}}}};
  }

  static Options options() {
    return {.samples = 512,
            .horizon = 40,
            .dt = 0.05F,
            .sigma = {0.3F, 0.3F, 0.3F},
            .lower = {-1, -2, -1},
            .upper = {1, 2, 1},
            .max_rate = {2, 4, 2},
            .noise_correlation = 0.9F,
            .noise_scales = {1, 0.4F, 0.15F}};
  }
};

/// A car that has driven past a bay must end in it, facing out.
struct ParkingProblem {
  using Model = models::Ackermann;
  using Cost = costs::Sum<costs::GoalPose, costs::AtEnd<costs::GoalPose>, costs::AvoidMap, costs::Effort<2>>;
  static constexpr float kTurningRadius = 0.6F;
  static constexpr float kFront = 0.45F, kBack = -0.1F, kSide = 0.15F;  // from the rear axle

  OccupancyGrid map = room(6, 3, {{0, 0, 2.7, 0.8}, {3.3, 0, 6, 0.8}});
  Vec<float, 3> goal{3, 0.3F, kPi / 2};

  static Model model() { return {}; }
  static StateOf<Model> start() { return {4, 1.5F, 0}; }

  Cost cost() const {
    const costs::GoalPose bay{.goal = goal, .yaw_weight = 0.7F, .sideways_factor = 3};
    const DiscCover body =
        DiscCover::polygon({{kFront, kSide}, {kBack, kSide}, {kBack, -kSide}, {kFront, -kSide}});
    return {{"bay", 1, bay},
            {"bay at the end", 20, {bay}},
            {"walls", 0.3F, {make_distance_field(map), body, {.margin = 0.01F, .comfort = 0.08F}}},
            {"effort", 0.1F, {.weights = {1, 0.1F}}}};
  }

  static Options options() {
    const float lock = model().steering_for(kTurningRadius);
    return {.samples = 512,
            .horizon = 40,
            .dt = 0.1F,
            .sigma = {0.25F, 0.25F},
            .lower = {-0.5F, -lock},
            .upper = {0.5F, lock},
            .max_rate = {1, 2},
            .try_fallback = true,
            .noise_correlation = 0.9F,
            .noise_scales = {1, 0.4F, 0.15F}};
  }
};

/// A differential drive follows a path at a set speed, and turns to a yaw at its end.
struct PathProblem {
  using Model = models::WithProgress<models::DifferentialDrive>;
  using Cost = costs::Sum<costs::FollowPath, costs::KeepClear, costs::Speed<>,
                          costs::Beyond<costs::PreferForward>, costs::Near<costs::GoalPose>>;
  static constexpr float kCruise = 0.6F;

  std::vector<Vec<float, 2>> points{{1, 2}, {7, 2}};
  OccupancyGrid map = room(8, 4, {});
  Footprint footprint{0.4F, 0.3F};
  float last_yaw = kPi / 2;
  float distance_weight = 4;

  static Model model() { return {}; }
  static StateOf<Model> start() { return {1, 2, 0, 0}; }

  Cost cost() const {
    const Vec<float, 2> end = points.back();
    return {{"path", 1, {Path(points), distance_weight}},
            {"obstacles", 1, {make_distance_field(map), footprint}},
            {"speed", 30, {.highest = kCruise}},
            {"forwards", 0.3F, {.centre = end}},
            {"goal", 2, {{.goal = {end[0], end[1], last_yaw}, .yaw_weight = 0.3F}, end, 0.2F}}};
  }

  static Options options() {
    return {.samples = 512,
            .horizon = 48,
            .dt = 0.1F,
            .sigma = {0.3F, 0.7F},
            .lower = {-0.5F, -2},
            .upper = {1, 2},
            .max_rate = {2, 4},
            .try_fallback = true,
            .noise_correlation = 0.9F,
            .noise_scales = {1, 0.4F, 0.15F}};
  }
};

}  // namespace mppi::test
