#pragma once

// The user's model and cost with their types erased, so that all but their own loop is compiled once.

#include <cstddef>
#include <optional>

#include "mppi/simd.hpp"

namespace mppi::detail {

struct RolloutPass;
struct CudaProblem;

/// Vector registers to a pack of rollouts. Fewer leave the processor waiting; more spill.
inline constexpr int kRolloutVectors = 4;

/// Many states and controls spill from wide packs. A model that holds a buffer, such as a network, keeps
/// them, because each weight that it loads then serves more lanes.
constexpr int get_pack_vectors(int variable_count, bool holds_buffer) {
  return variable_count >= 14 && !holds_buffer ? kRolloutVectors / 2 : kRolloutVectors;
}

/// What a pass of refinement calls before each step, and once after the last, for `count` lanes from `first`
/// on.
class StepObserver {
 public:
  virtual void observe_step(int step, int first, int count) const = 0;

 protected:
  ~StepObserver() = default;
};

/// The control of (channel, step, sample) is at `controls[(channel * pass.stride + step) * sample_count +
/// sample]`, and `nominal_states` is interleaved likewise.
struct RolloutPack {
  Simd simd;
  int thread;
  int sample_count;
  int horizon;
  float* controls;
  float* nominal_states;
  float* costs;  // added to
  const StepObserver* observer = nullptr;
};

/// The bytes of a member of the model or of the cost.
struct MemberRange {
  bool is_in_model = false;
  std::size_t offset = 0;
  std::size_t size = 0;

  bool operator==(const MemberRange&) const = default;
};

/// Writes NaN. It is compiled in the library, where no -ffast-math of a user's can assume it away.
void mark_diverged(float* values, int count);

/// For lanes whose rollout threw after `step_count` calls of `pack.observer`: their cost is NaN, and so are
/// the states and costs of the calls that remain.
void finish_diverged_lanes(const RolloutPack& pack, int state_dim, int step_count, int first, int lane_count);

class Problem {
 public:
  /// The index of the model that gives the trajectory, as against the scenarios that samples are tried on.
  static constexpr int kNominalModel = -1;

  virtual ~Problem() = default;

  /// Gives a simulator a copy for each thread.
  virtual void allocate_thread_models(int thread_count) = 0;

  virtual void rollout_pack(const RolloutPass& pass, const RolloutPack& pack) const = 0;

  /// Rolls out one sequence and gives its cost. Writes `horizon + 1` states, unless `states` is null.
  virtual float rollout_sequence(const RolloutPass& pass, int horizon, const float* controls,
                                 float* states) const = 0;

  /// The running cost of a state and a control, as if a rollout had just begun there.
  virtual float compute_running_cost(const float* state, const float* control, float dt) const = 0;

  /// Overwrites a member of the cost, or of the nominal model. It must not run beside a rollout.
  virtual void write_member(const MemberRange& member, const void* bytes) = 0;
  /// Whether the cost's `check_parameters` passes.
  virtual bool has_valid_parameters() const = 0;

  /// The derivatives of a step: a row for each state component, and a column for each state and control.
  virtual void compute_dynamics_jacobian(const float* state, const float* control, float dt,
                                         float* jacobian) const = 0;

  /// At least 1: with no scenarios, the nominal model is the only one.
  virtual int scenario_count() const = 0;
  virtual const void* model(int scenario) const = 0;
  virtual const void* cost() const = 0;
};

/// The sizes and alignments of a model and a cost, as one compiler sees them.
struct TypeLayout {
  std::size_t model_size = 0;
  std::size_t model_alignment = 0;
  std::size_t cost_size = 0;
  std::size_t cost_alignment = 0;

  bool operator==(const TypeLayout&) const = default;
};

/// Where the `size` bytes at `member` lie, unless they are part of neither object.
std::optional<MemberRange> find_member(const void* member, std::size_t size, const void* model,
                                       const void* cost, const TypeLayout& layout);

/// What code that is no template needs to know of the user's types.
struct ProblemTraits {
  int state_dim = 0;
  int control_dim = 0;
  bool is_simulator = false;
  bool has_simd_lanes = false;
  bool has_cost_memory = false;
  int pack_vectors = 0;  // the vector registers of one rollout; 0 if it runs on plain floats
  TypeLayout layout;
  const CudaProblem* cuda = nullptr;  // null without MPPI_INSTANTIATE_CUDA
};

/// MPPI_INSTANTIATE_CUDA sets this, for plain C++ files to find.
template <class Model, class Cost>
inline const CudaProblem* registered_cuda_problem = nullptr;

}  // namespace mppi::detail
