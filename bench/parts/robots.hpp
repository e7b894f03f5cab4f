#pragma once

// A quadrotor and an arm among obstacles, each with its model, cost, options and start.

#include <Eigen/Geometry>
#include <random>

#include "mppi/costs/terms.hpp"
#include "mppi/models/arm.hpp"
#include "mppi/models/quadrotor.hpp"
#include "mppi/options.hpp"

namespace mppi::bench {

/// Flies 14 m down a hall, through leaning pillars and floating balls.
struct QuadrotorProblem {
  using Model = models::Quadrotor;
  using Velocity = costs::Quadratic<3, Model::kVelocity>;
  using Cost = costs::Sum<costs::GoalPose3d, costs::AvoidShapes, costs::StayWithin<3>, costs::Speed<3>,
                          costs::AtEnd<Velocity>, costs::Effort<4>>;
  static constexpr const char* kName = "quadrotor";
  static constexpr float kRadius = 0.2F;

  std::vector<Sphere> spheres;
  std::vector<Box> boxes;
  Vec<float, 3> goal{14, 0, 1.5F};

  /// Each cell of a 5 x 3 lattice gets an obstacle at a random place.
  explicit QuadrotorProblem(unsigned seed = 0) {
    std::mt19937 random(seed);
    const auto within = [&](float most) { return most * (static_cast<float>(random() % 2001) / 1000 - 1); };
    for (int column = 0; column < 5; ++column) {
      for (int row = -1; row <= 1; ++row) {
        const Vec<float, 3> centre{3 + 2 * static_cast<float>(column) + within(0.4F),
                                   1.8F * static_cast<float>(row) + within(0.5F), 1.5F + within(0.3F)};
        const Vec<float, 4> lean{1, within(0.08F), within(0.08F), within(1)};
        const Eigen::Matrix3f axes =
            Eigen::Quaternionf(lean[0], lean[1], lean[2], lean[3]).normalized().toRotationMatrix();
        if ((column + row) % 2 == 0) {
          boxes.push_back({centre, {0.5F, 0.5F, 5}, axes});
        } else {
          spheres.push_back({centre, 0.55F});
        }
      }
    }
  }

  static Model model() { return {.drag = 0.1F}; }
  static StateOf<Model> start() { return Model::at_rest({0, 0, 1.5F}); }

  Cost cost() const {
    return {{"goal", 1, {.position = goal, .angle_weight = 0.3F}},
            {"obstacles", 2, {{spheres, boxes}, kRadius, {.margin = 0.05F, .comfort = 0.3F}}},
            {"hall", 2, {{-2, -2.5F, kRadius}, {16, 2.5F, 3}, {.comfort = 0.5F}}},
            {"speed", 1, {.highest = 3}},
            {"braking", 0.3F},
            {"effort", 0.01F, {{model().hover_thrust(), 0, 0, 0}, {0.2F, 1, 1, 1}}}};
  }

  static Options options() {
    return {.samples = 1024,
            .horizon = 40,
            .dt = 0.04F,
            .sigma = {2, 1, 1, 0.3F},
            .lower = {0, -5, -5, -2},
            .upper = {20, 5, 5, 2},
            .fallback = {model().hover_thrust(), 0, 0, 0},
            .noise_correlation = 0.5F,
            .noise_scales = {1, 0.4F, 0.15F, 0.04F}};
  }
};

/// A Franka Panda on a table takes its hand, pointing down, from one side of a post to the other.
struct ArmProblem {
  using Model = models::Arm<7, Dh::kModified>;
  using Terms = costs::Sum<costs::GoalPose3d, costs::ArmAvoidsShapes, costs::StayWithin<7>, costs::Effort<7>>;
  using Cost = costs::WithKinematics<Model, Terms>;
  static constexpr const char* kName = "arm";

  std::vector<Sphere> spheres{{{0.55F, 0, 0.5F}, 0.09F}};
  std::vector<Box> boxes{{{0.55F, 0, 0.25F}, {0.12F, 0.12F, 0.5F}}, {{0, 0, -0.05F}, {2, 2, 0.1F}}};
  Vec<float, 3> goal{0.45F, 0.4F, 0.2F};
  Vec<float, 7> lower{-2.8973F, -1.7628F, -2.8973F, -3.0718F, -2.8973F, -0.0175F, -2.8973F};
  Vec<float, 7> upper{2.8973F, 1.7628F, 2.8973F, -0.0698F, 2.8973F, 3.7525F, 2.8973F};

  /// The first link stands on the table, and two have no length.
  static Model model() {
    constexpr float kRight = kPi / 2;
    return {.rows = {{.d = 0.333F, .radius = 0},
                     {.alpha = -kRight, .radius = 0},
                     {.alpha = kRight, .d = 0.316F, .radius = 0.07F},
                     {.a = 0.0825F, .alpha = kRight, .radius = 0.07F},
                     {.a = -0.0825F, .alpha = -kRight, .d = 0.384F, .radius = 0.06F},
                     {.alpha = kRight, .radius = 0},
                     {.a = 0.088F, .alpha = kRight, .radius = 0.06F}},
            .tool = {0, 0, 0.21F},
            .tool_radius = 0.05F};
  }
  static StateOf<Model> start() { return {-0.75F, 0.35F, 0, -1.9F, 0, 2.25F, -0.75F}; }

  Cost cost() const {
    return {{{"goal", 1, {.position = goal, .orientation = {0, 1, 0, 0}, .angle_weight = 0.35F}},
             {"obstacles", 0.1F, {{spheres, boxes}, {.margin = 0.02F, .comfort = 0.05F}}},
             {"joint limits", 0.1F, {lower, upper, {.comfort = 0.1F}}},
             {"effort", 0.003F}},
            model()};
  }

  static Options options() {
    const auto each = [](float value) { return std::vector<float>(7, value); };
    return {.samples = 1024,
            .horizon = 32,
            .dt = 0.05F,
            .sigma = each(0.5F),
            .lower = each(-1.5F),
            .upper = each(1.5F),
            .max_rate = each(7.5F),
            .try_fallback = true,
            .noise_correlation = 0.9F,
            .noise_scales = {1, 0.3F, 0.1F, 0.02F}};
  }
};

}  // namespace mppi::bench
