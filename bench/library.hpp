#pragma once

// The library as a contender in closed_loop.hpp.

#include <algorithm>
#include <memory>

#include "closed_loop.hpp"
#include "mppi/controller.hpp"

namespace mppi::bench {

template <class Model, class Cost>
Task task_of(const std::string& name, const Model& model, const Cost& cost, const Options& options,
             const StateOf<Model>& start = StateOf<Model>::Zero()) {
  return {name, options, {start.begin(), start.end()}, [=](float* state, const float* control) {
            const ControlOf<Model> u(control);
            const StateOf<Model> x = model.step(StateOf<Model>(state), u, options.dt);
            std::ranges::copy(x, state);
            if constexpr (PlainCost<Cost, Model>) return cost.running(x, u, Step{0, options.dt, options.dt});
            return 0.0F;
          }};
}

/// `update(state, seconds)` gives a Result of `controller`, and keeps it alive.
template <class AnyController, class Update>
Contender contender_of(const AnyController& controller, const Update& update) {
  return {[update](const float* state, double seconds, float* command) {
            const auto result = update(state, seconds);
            std::ranges::copy(result.command, command);
            return result.status;
          },
          controller.backend_description()};
}

template <class Model, class Cost>
Start library(const Model& model, const Cost& cost) {
  return [=](const Options& options) {
    const auto controller = std::make_shared<Controller<Model, Cost>>(model, cost, options);
    return contender_of(*controller, [controller](const float* state, double seconds) {
      return controller->update(StateOf<Model>(state), seconds);
    });
  };
}

/// Times each instruction set on one thread, the widest on two threads and on as many as the library chooses,
/// and CUDA if the program has kernels and a GPU.
void add_back_ends(const Task& task, const std::vector<Size>& sizes, const Start& start);

/// Times only what a user gets by default: the threads that the library chooses, and CUDA.
void add_defaults(const Task& task, Size size, const Start& start);

/// Times the widest instruction set on one thread.
void add_one_thread(const Task& task, Size size, const Start& start);

/// The quality that the peers are held against, with effort free and with effort charged for.
void add_reference_quality(const Task& task, const Start& start);

}  // namespace mppi::bench
