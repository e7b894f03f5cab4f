#pragma once

// A task for each ready model that ../problems.hpp and ../parts/robots.hpp leave out.

#include "../parts/robots.hpp"
#include "../problems.hpp"
#include "mppi/models/ackermann.hpp"
#include "mppi/models/integrators.hpp"
#include "mppi/models/learned.hpp"
#include "mppi/models/omni.hpp"
#include "mppi/models/pendulum.hpp"
#include "mppi/models/with_progress.hpp"

namespace mppi::bench {

/// For a problem whose model and cost need no settings, and which starts from zeros.
template <class ModelType, class CostType>
struct AsTheyCome {
  using Model = ModelType;
  using Cost = CostType;

  static Model model() { return {}; }
  static Cost cost() { return {}; }
  static StateOf<Model> start() { return StateOf<Model>::Zero(); }
};

struct PendulumProblem : AsTheyCome<models::Pendulum, costs::PendulumUpright> {
  static constexpr const char* kName = "pendulum";

  static Options options() { return {.sigma = {2}, .lower = {-5}, .upper = {5}}; }
};

struct PendulumRates {
  static constexpr int kStateDim = 2, kControlDim = 1;

  template <class S>
  MPPI_HD Vec<S, 2> derivative(const Vec<S, 2>& x, const Vec<S, 1>& u) const {
    return {x[1], u[0] - 9.81F * mppi::sin(x[0])};
  }
};

struct Rk4Problem : AsTheyCome<models::Rk4<PendulumRates>, costs::PendulumUpright> {
  static constexpr const char* kName = "pendulum_by_rk4";

  static Options options() { return PendulumProblem::options(); }
};

struct OmniProblem : AsTheyCome<models::Omni, costs::GoalPose> {
  static constexpr const char* kName = "omni";

  static Cost cost() { return {.goal = {18.1F, 15.7F, 1}, .yaw_weight = 0.3F}; }
  static StateOf<Model> start() { return {3.6F, 0.9F, 0}; }
  static Options options() {
    return {.dt = 0.05F, .sigma = {1, 1, 1}, .lower = {-2, -2, -2}, .upper = {2, 2, 2}};
  }
};

struct CarOnPathProblem : AsTheyCome<models::WithProgress<models::Ackermann>, costs::FollowPath> {
  static constexpr const char* kName = "ackermann_on_path";

  static Cost cost() {
    std::vector<Vec<float, 2>> points;
    for (int metre = 0; metre <= 40; ++metre) points.emplace_back(metre, 1 - std::cos(0.7 * metre));
    return {Path(points)};
  }
  static Options options() {
    return {.dt = 0.05F, .sigma = {0.6F, 0.15F}, .lower = {0, -0.4F}, .upper = {2, 0.4F}};
  }
};

/// Adds the weights and the biases of a layer, arbitrary and the same as in ../peers/problems.py.
inline void add_layer(Arrays& arrays, const std::string& weight_name, const std::string& bias_name,
                      std::size_t inputs, std::size_t outputs) {
  NamedArray weights{weight_name, {outputs, inputs}};
  NamedArray biases{bias_name, {outputs}};
  for (std::size_t count = 1; count <= outputs * (inputs + 1); ++count) {
    const double number = std::sin(count * count) * std::sqrt(2 / static_cast<double>(inputs));
    (count > outputs ? weights : biases)
        .values.push_back(static_cast<float>(count > outputs ? number : 0.1 * number));
  }
  arrays.list.insert(arrays.list.end(), {weights, biases});
}

template <class Network>
struct SteerNetwork : AsTheyCome<models::Learned<Network>, costs::Quadratic<4>> {
  static costs::Quadratic<4> cost() { return {{1, -0.5F, 0, 0}, {10, 10, 1, 1}}; }
  static Options options() { return {.sigma = {0.5F, 0.5F}, .lower = {-2, -2}, .upper = {2, 2}}; }
};

/// The Python peers have this one too.
struct NetworkProblem : SteerNetwork<Mlp<Tanh, 6, 32, 32, 4>> {
  static constexpr const char* kName = "network";

  static Model model() {
    Arrays arrays;
    add_layer(arrays, "W1", "b1", 6, 32);
    add_layer(arrays, "W2", "b2", 32, 32);
    add_layer(arrays, "W3", "b3", 32, 4);
    return {decltype(Model::network)(arrays)};
  }
};

struct LstmProblem : SteerNetwork<Lstm<6, 16, Linear<16, 4>>> {
  static constexpr const char* kName = "lstm_network";

  static Model model() {
    Arrays arrays;
    add_layer(arrays, "weight_ih_l0", "bias_ih_l0", 6, 64);
    add_layer(arrays, "weight_hh_l0", "bias_hh_l0", 16, 64);
    add_layer(arrays, "W1", "b1", 16, 4);
    return {decltype(Model::network)(arrays)};
  }
};

}  // namespace mppi::bench
