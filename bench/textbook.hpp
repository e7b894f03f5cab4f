#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>
#include <vector>

#include "closed_loop.hpp"

namespace mppi::bench {

template <class Array>
Array read(const float* values) {
  Array array;
  std::copy_n(values, array.size(), array.begin());
  return array;
}

/// MPPI as it is usually first written: one thread, one sample at a time, and a fixed temperature.
template <class Problem>
class Textbook {
 public:
  using State = typename Problem::State;
  using Control = typename Problem::Control;

  explicit Textbook(const Options& options, Problem problem = {})
      : problem_(std::move(problem)),
        options_(options),
        plan_(options.horizon),
        noise_(static_cast<std::size_t>(options.samples) * options.horizon),
        costs_(options.samples) {}

  Control update(const State& start) {
    auto noise = noise_.begin();
    for (float& cost : costs_) {
      State x = start;
      cost = 0;
      for (Control u : plan_) {
        for (std::size_t c = 0; c < u.size(); ++c) {
          (*noise)[c] = options_.sigma[c] * normal_(random_);
          u[c] = std::clamp(u[c] + (*noise)[c], options_.lower[c], options_.upper[c]);
        }
        ++noise;
        x = problem_.step(x, u, options_.dt);
        cost += problem_.cost(x);
      }
    }

    const float lowest = *std::ranges::min_element(costs_);
    float total = 0;
    for (float& cost : costs_) total += cost = std::exp(std::max((lowest - cost) / kPeerTemperature, -50.0F));
    noise = noise_.begin();
    for (const float weight : costs_) {
      for (Control& u : plan_) {
        for (std::size_t c = 0; c < u.size(); ++c) u[c] += weight / total * (*noise)[c];
        ++noise;
      }
    }

    Control command = plan_.front();
    for (std::size_t c = 0; c < command.size(); ++c)
      command[c] = std::clamp(command[c], options_.lower[c], options_.upper[c]);
    std::rotate(plan_.begin(), plan_.begin() + 1, plan_.end());
    plan_.back() = {};
    return command;
  }

 private:
  Problem problem_;
  Options options_;
  std::mt19937 random_{1};
  std::normal_distribution<float> normal_;
  std::vector<Control> plan_;
  std::vector<Control> noise_;
  std::vector<float> costs_;
};

/// The machine as the plain functions of `Problem` state it.
template <class Problem>
Task plain_task() {
  using State = typename Problem::State;
  return {Problem::kName, Problem::options(), std::vector<float>(State{}.size()),
          [problem = Problem{}, dt = Problem::options().dt](float* state, const float* control) {
            const State x = problem.step(read<State>(state), read<typename Problem::Control>(control), dt);
            std::ranges::copy(x, state);
            return problem.cost(x);
          }};
}

/// Starts a `Peer`, which has the interface of `Textbook`.
template <class Peer>
Contender start_peer(const Options& options) {
  return {[peer = std::make_shared<Peer>(options)](const float* state, double /*seconds*/, float* command) {
    const auto found = peer->update(read<typename Peer::State>(state));
    std::ranges::copy(found, command);
    return Status::kOk;
  }};
}

}  // namespace mppi::bench
