#pragma once

// The problems that the library and its peers are timed on. Each has its model and cost for the library, and
// the same again as plain scalar functions for the textbook loops. peers/problems.py has them for Python. All
// start from a state of zeros.

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "mppi/costs/swing_up.hpp"
#include "mppi/models/cart_pole.hpp"
#include "mppi/models/differential_drive.hpp"
#include "mppi/options.hpp"
#include "mppi/world/field.hpp"
#include "mppi/world/occupancy_grid.hpp"

namespace mppi::bench {

struct CartPoleProblem {
  using Model = models::CartPole;
  using Cost = costs::CartPoleUpright;
  using State = std::array<float, 4>;
  using Control = std::array<float, 1>;
  static constexpr const char* kName = "cart_pole";

  static Options options() { return {.sigma = {5}, .lower = {-20}, .upper = {20}}; }

  MPPI_HD static State step(const State& x, const Control& u, float dt) {
    const float sin = std::sin(x[2]);
    const float cos = std::cos(x[2]);
    const float cart = (u[0] + 0.2F * sin * (0.5F * x[3] * x[3] + 9.81F * cos)) / (1.0F + 0.2F * sin * sin);
    const float speed = x[1] + cart * dt;
    const float rate = x[3] - (cart * cos + 9.81F * sin) * 2.0F * dt;
    return {x[0] + speed * dt, speed, x[2] + rate * dt, rate};
  }

  MPPI_HD static float cost(const State& x) {
    return x[0] * x[0] + 0.1F * x[1] * x[1] + 10.0F * (1.0F + std::cos(x[2])) + 0.05F * x[3] * x[3];
  }
};

/// A rotorcraft in a vertical plane, as a user might write it: nothing in the library was tuned to it.
/// State: x, height, tilt and their rates. Control: each rotor's thrust beyond its share of the weight.
struct Birotor {
  static constexpr int kStateDim = 6, kControlDim = 2;
  float mass = 0.8F;
  float arm = 0.2F;
  float inertia = 0.02F;

  template <class S>
  MPPI_HD Vec<S, 6> step(const Vec<S, 6>& x, const Vec<S, 2>& u, float dt) const {
    const S lift = (u[0] + u[1]) / mass + 9.81F;
    Vec<S, 6> rates;
    rates << x[3], x[4], x[5], -lift * mppi::sin(x[2]), lift * mppi::cos(x[2]) - 9.81F,
        (u[0] - u[1]) * arm / inertia;
    return x + rates * dt;
  }
};

struct Hover {
  template <class S>
  MPPI_HD S running(const Vec<S, 6>& x, const Vec<S, 2>& /*u*/, Step /*when*/) const {
    return square(x[0] - 1.0F) + square(x[1] - 1.0F) + x[2] * x[2] +
           0.1F * x.template tail<3>().squaredNorm();
  }
};

struct BirotorProblem {
  using Model = Birotor;
  using Cost = Hover;
  using State = std::array<float, 6>;
  using Control = std::array<float, 2>;
  static constexpr const char* kName = "birotor";

  static Options options() { return {.sigma = {0.3F, 0.3F}, .lower = {-3, -3}, .upper = {3, 3}}; }

  MPPI_HD static State step(const State& x, const Control& u, float dt) {
    const float lift = (u[0] + u[1]) / 0.8F + 9.81F;
    return {x[0] + x[3] * dt,
            x[1] + x[4] * dt,
            x[2] + x[5] * dt,
            x[3] - lift * std::sin(x[2]) * dt,
            x[4] + (lift * std::cos(x[2]) - 9.81F) * dt,
            x[5] + (u[0] - u[1]) * 10.0F * dt};
  }

  MPPI_HD static float cost(const State& x) {
    return square(x[0] - 1) + square(x[1] - 1) + x[2] * x[2] +
           0.1F * (x[3] * x[3] + x[4] * x[4] + x[5] * x[5]);
  }
};

/// A map of hills, 20 m square, with flat ground between them.
struct Hills {
  static constexpr int kSide = 400;
  static constexpr float kSpacing = 0.05F;

  static const std::vector<float>& heights() {
    static const std::vector<float> made = [] {
      std::vector<float> values;
      for (int row = 0; row < kSide; ++row) {
        for (int column = 0; column < kSide; ++column) {
          const double wave = std::sin(0.065 * column) * std::sin(0.085 * row);
          values.push_back(static_cast<float>(std::max(0.0, wave)));
        }
      }
      return values;
    }();
    return made;
  }

  /// The tops are obstacles.
  static OccupancyGrid occupancy() {
    std::vector<std::int8_t> cells;
    for (const float height : heights())
      cells.push_back(height > 0.6F ? OccupancyGrid::kOccupied : OccupancyGrid::kFree);
    return {kSide, kSide, kSpacing, {}, std::move(cells)};
  }
};

struct CrossHills {
  Field hills{Hills::kSide, Hills::kSide, Hills::kSpacing, Hills::heights()};

  template <class S>
  MPPI_HD S running(const Vec<S, 3>& x, const Vec<S, 2>& /*u*/, Step /*when*/) const {
    return mppi::sqrt(square(x[0] - 15.0F) + square(x[1] - 12.0F)) + 10.0F * hills.at(x[0], x[1]);
  }
};

struct DriveOnMapProblem {
  using Model = models::DifferentialDrive;
  using Cost = CrossHills;
  using State = std::array<float, 3>;
  using Control = std::array<float, 2>;
  static constexpr const char* kName = "drive_on_map";

  const float* map = Hills::heights().data();

  static Options options() { return {.dt = 0.05F, .sigma = {1, 1}, .lower = {-2, -2}, .upper = {2, 2}}; }

  MPPI_HD static State step(const State& x, const Control& u, float dt) {
    const float turn = u[1] * dt;
    const float chord = u[0] * dt * (1.0F - turn * turn * (1.0F / 24));
    const float heading = x[2] + 0.5F * turn;
    return {x[0] + chord * std::cos(heading), x[1] + chord * std::sin(heading), x[2] + turn};
  }

  MPPI_HD float cost(const State& x) const {
    const float column = std::clamp(x[0] * (1 / Hills::kSpacing), 0.0F, Hills::kSide - 1.001F);
    const float row = std::clamp(x[1] * (1 / Hills::kSpacing), 0.0F, Hills::kSide - 1.001F);
    const int left = static_cast<int>(column);
    const int bottom = static_cast<int>(row);
    const int at = bottom * Hills::kSide + left;
    const float across = column - static_cast<float>(left);
    const float lower = map[at] + across * (map[at + 1] - map[at]);
    const float upper =
        map[at + Hills::kSide] + across * (map[at + Hills::kSide + 1] - map[at + Hills::kSide]);
    const float height = lower + (row - static_cast<float>(bottom)) * (upper - lower);
    return std::sqrt(square(x[0] - 15) + square(x[1] - 12)) + 10.0F * height;
  }
};

}  // namespace mppi::bench
