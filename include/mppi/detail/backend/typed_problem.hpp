#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "mppi/detail/backend/host_rollouts.hpp"
#include "mppi/detail/check_problem.hpp"
#include "mppi/detail/simd/lanes.hpp"

namespace mppi::detail {

/// A cost that holds so many values at once that it runs faster on narrow packs.
template <class Cost>
concept FillsRegisters = Cost::kFillsRegisters;

template <class Model, class Cost>
inline constexpr int kPackVectors =
    FillsRegisters<Cost>
        ? kRolloutVectors / 2
        : get_pack_vectors(Model::kStateDim + Model::kControlDim, !std::is_trivially_destructible_v<Model>);

/// nvcc does not compile Highway's targets. Templates that differ for that reason take this as an argument,
/// so that a program may instantiate them in both a .cu and a .cpp file.
#ifdef __CUDACC__
#define MPPI_HAS_SIMD_LANES false
#else
#define MPPI_HAS_SIMD_LANES true
#endif

/// The user's model and cost, compiled for every instruction set. A rollout in which either throws has
/// diverged.
template <class Model, class Cost, bool HasSimdLanes = true>
class TypedProblem final : public Problem {
 public:
  TypedProblem(const Model& model, Cost cost, const std::vector<Model>& scenarios = {})
      : scenario_count_(static_cast<int>(scenarios.size())), models_(scenarios), cost_(std::move(cost)) {
    models_.push_back(model);
    check_parameters(cost_);
  }

  void allocate_thread_models([[maybe_unused]] int thread_count) override {
    if constexpr (Simulator<Model>) {
      const std::size_t model_count = std::size_t{1} * thread_count * (scenario_count_ + 1);
      models_.reserve(model_count);
      while (models_.size() < model_count) models_.push_back(models_[models_.size() - scenario_count_ - 1]);
    }
  }

  void rollout_pack(const RolloutPass& pass, const RolloutPack& pack) const override {
    const auto run_rollouts = [&]<class S>() {
      rollout_lanes<S>(pass, pack, Model::kStateDim, [&] { return start_rollout<S>(pass, pack.thread); });
    };
    if constexpr (Simulator<Model> || !HasSimdLanes) {
      run_rollouts.template operator()<float>();
    } else {
      dispatch_simd<kPackVectors<Model, Cost>>(pack.simd, run_rollouts);
    }
  }

  __attribute__((flatten)) float rollout_sequence(const RolloutPass& pass, int horizon, const float* controls,
                                                  float* states) const override {
    return rollout_one_lane(pass, Model::kStateDim, horizon, controls, states,
                            [&] { return start_rollout<float>(pass, 0); });
  }

  float compute_running_cost(const float* state, const float* control, float dt) const override {
    try {
      const StateOf<Model> x(state);
      auto memory = start_memory<Model>(cost_, x);
      return evaluate_running_cost<Model>(cost_, x, ControlOf<Model>(control), Step{0, 0, dt}, memory);
    } catch (...) {
      return 0;
    }
  }

  void write_member(const MemberRange& member, const void* bytes) override {
    const auto write = [&](void* object) {
      std::memcpy(static_cast<std::byte*>(object) + member.offset, bytes, member.size);
    };
    if (!member.is_in_model) return write(&cost_);
    for (std::size_t i = scenario_count_; i < models_.size(); i += scenario_count_ + 1) write(&models_[i]);
  }

  bool has_valid_parameters() const override {
    try {
      check_parameters(cost_);
      return true;
    } catch (...) {
      return false;
    }
  }

  void compute_dynamics_jacobian([[maybe_unused]] const float* state, [[maybe_unused]] const float* control,
                                 [[maybe_unused]] float dt, [[maybe_unused]] float* jacobian) const override {
    if constexpr (!Simulator<Model>) {
      DualLane inputs[Model::kStateDim + Model::kControlDim];
      compute_jacobian(state, Model::kStateDim, control, inputs, jacobian, [&] {
        const StateOf<Model, DualLane> x(inputs);
        const ControlOf<Model, DualLane> u(inputs + Model::kStateDim);
        const StateOf<Model, DualLane> next = get_model(kNominalModel, 0).step(x, u, dt);
        return [next](int row) { return next[row]; };
      });
    }
  }

  int scenario_count() const override { return std::max(scenario_count_, 1); }
  const void* model(int scenario) const override { return &get_model(scenario, 0); }
  const void* cost() const override { return &cost_; }

 private:
  using Stepped = std::conditional_t<Simulator<Model>, Model, const Model>;

  Stepped& get_model(int scenario, int thread) const {
    return models_[(Simulator<Model> ? thread * (scenario_count_ + 1) : 0) +
                   (scenario == kNominalModel ? scenario_count_ : scenario)];
  }

  template <class S>
  PassRollout<Stepped, Cost, S> start_rollout(const RolloutPass& pass, int thread) const {
    Stepped& model = get_model(pass.model_index, thread);
    if constexpr (Simulator<Model> && requires { model.start(StateOf<Model>()); }) {
      model.start(StateOf<Model>(pass.initial_state));
    }
    return {model, cost_, pass};
  }

  int scenario_count_;
  // The scenarios and then the model; for a simulator, again for each thread.
  mutable std::vector<Model> models_;
  Cost cost_;
};

template <class Model, class Cost, bool HasSimdLanes>
std::shared_ptr<Problem> make_problem(const Model& model, const Cost& cost,
                                      const std::vector<Model>& scenarios) {
  if constexpr (check_problem<Model, Cost, HasSimdLanes && !Simulator<Model>>()) {
    return std::make_shared<TypedProblem<Model, Cost, HasSimdLanes>>(model, cost, scenarios);
  } else {
    return nullptr;  // so that no further error buries the message
  }
}

/// Whether a rollout carries any number from one step's cost to the next. A Sum's memory may be empty.
template <class Model, class Cost>
consteval bool has_cost_memory() {
  if constexpr (CostWithMemory<Cost, Model>) {
    return alignof(MemoryOf<Cost, Model>) >= alignof(float);
  } else {
    return false;
  }
}

template <class Model, class Cost, bool HasSimdLanes>
ProblemTraits get_problem_traits() {
  return {.state_dim = Model::kStateDim,
          .control_dim = Model::kControlDim,
          .is_simulator = Simulator<Model>,
          .has_simd_lanes = HasSimdLanes,
          .has_cost_memory = has_cost_memory<Model, Cost>(),
          .pack_vectors = Simulator<Model> || !HasSimdLanes ? 0 : kPackVectors<Model, Cost>,
          .layout = {sizeof(Model), alignof(Model), sizeof(Cost), alignof(Cost)},
          .cuda = registered_cuda_problem<Model, Cost>};
}

}  // namespace mppi::detail
