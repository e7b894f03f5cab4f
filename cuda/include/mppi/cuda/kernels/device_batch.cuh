#pragma once

// The kernels that do for a DeviceBatch what the host does for a Controller. Each has a block for each
// controller (z). In all of them, `memory` holds each controller's image and search buffer, `controllers` the
// memory of each ControllerView, and `limits` an entry for each channel.

#include "mppi/cuda/kernels/groups.cuh"
#include "mppi/detail/algorithm/controller_state.hpp"
#include "mppi/detail/algorithm/distribution.hpp"
#include "mppi/device_arrays.hpp"

namespace mppi::cuda {

__device__ inline detail::ControllerView get_controller(float* controllers,
                                                        const detail::ChannelLimits* limits,
                                                        const detail::SearchView& search) {
  const std::size_t pitch = detail::ControllerView::get_size_in_bytes(search.sampling()) / sizeof(float);
  return {controllers + blockIdx.z * pitch, limits, search};
}

/// Makes each controller a new one with the memory of `prototype`, and a seed of its own.
static __global__ void __launch_bounds__(kMaxGroupThreads, 1)
    initialize_batch_kernel(float* memory, const BatchLayout layout, const float* prototype,
                            float* controllers, const detail::ChannelLimits* limits) {
  wait_for_previous_kernel();
  memory += get_batch_index(layout) * layout.memory_pitch;
  copy_vectors(prototype, layout.memory_pitch, memory);
  __syncthreads();
  const detail::SearchView search{memory + layout.image_size};
  const BlockGroup group;
  group.run_once([&] { search.header().config.seed += blockIdx.z; });
  get_controller(controllers, limits, search).reset(group, search.array(&detail::BufferOffsets::fallback));
}

/// A float of an image, and the column of the caller's parameters that sets it.
struct ImageBinding {
  int image_index;
  int column;
};

/// Takes up the caller's inputs, moves the clock, shifts the mean and prepares iteration 0.
static __global__ void __launch_bounds__(kMaxGroupThreads, 1)
    begin_update_kernel(float* memory, const BatchLayout layout, const Staging staging, float* controllers,
                        const detail::ChannelLimits* limits, const float* states,
                        const std::uint8_t* reset_mask, const float* parameters, const ImageBinding* bindings,
                        int binding_count, int parameter_dim, double elapsed_seconds) {
  wait_for_previous_kernel();
  const std::size_t batch_index = get_batch_index(layout);
  const StagedSearch staged(memory, layout, staging, 0);
  const BlockGroup group;
  group.parallel_for(parameters != nullptr ? binding_count : 0, [&](int i) {
    memory[batch_index * layout.memory_pitch + bindings[i].image_index] =
        parameters[batch_index * parameter_dim + bindings[i].column];
  });
  const detail::SearchView& search = staged.view();
  const detail::ControllerView controller = get_controller(controllers, limits, search);
  if (reset_mask != nullptr && reset_mask[batch_index] != 0) {
    controller.reset(group, search.array(&detail::BufferOffsets::fallback));
  }

  const float* const state = states + batch_index * search.sampling().state_dim;
  const double time = controller.state().clock.time + elapsed_seconds;
  __syncthreads();  // every thread has read the clock
  controller.begin_update(group, state, time);
  const bool is_valid = controller.state().status == Status::kOk;
  controller.write_search_input(group, is_valid ? detail::SearchMode::kPlain : detail::SearchMode::kSkip,
                                state, controller.state().elapsed_steps);
  if (is_valid) {
    detail::shift_horizon(group, search);
    detail::prepare_distribution(group, search);
  }
  staged.write_back();
}

/// Writes every PlanKind as a candidate sample, so that one launch of the rollout kernel evaluates them all.
static __global__ void __launch_bounds__(kMaxGroupThreads, 1)
    write_plans_kernel(float* memory, const BatchLayout layout, const Staging staging) {
  wait_for_previous_kernel();
  const StagedSearch staged(memory, layout, staging, 0);
  __syncthreads();
  const detail::SearchView& search = staged.view();
  if (search.input().mode == detail::SearchMode::kSkip) return;
  const BlockGroup group;
  MPPI_UNROLL_BY(1, 1)
  for (int kind = 0; kind < detail::kPlanKindCount; ++kind) {
    detail::write_unclamped_plan(group, search, static_cast<detail::PlanKind>(kind));
  }
  group.run_once([&] {
    detail::IterationParams& params = search.progress().params;
    params.sample_count = params.candidate_count = detail::kPlanKindCount;
    params.candidate_offset = search.offsets().plans;
  });
  staged.write_back(&detail::BufferOffsets::end);
}

/// Looks up the costs that the rollout kernel found for the plans.
struct EvaluatedPlans {
  __device__ float evaluate(detail::PlanKind kind) const {
    if (!detail::is_finite_plan(search, kind)) return kInfinity;
    return detail::aggregate_costs<float>(search.config().aggregation, [&](int pass) {
      return pass_costs[pass * sample_pitch + static_cast<int>(kind)];
    });
  }
  __device__ void accept() const {}

  detail::SearchView search;
  const float* pass_costs;
  int sample_pitch;
};

/// Selects the plan, and writes the caller's outputs.
static __global__ void __launch_bounds__(kMaxGroupThreads, 1)
    finish_update_kernel(float* memory, const BatchLayout layout, const Staging staging, float* controllers,
                         const detail::ChannelLimits* limits, const float* pass_costs, float* commands,
                         Status* statuses) {
  wait_for_previous_kernel();
  const std::size_t batch_index = get_batch_index(layout);
  const StagedSearch staged(memory, layout, staging, 0);
  __syncthreads();
  const detail::SearchView& search = staged.view();
  const detail::ControllerView controller = get_controller(controllers, limits, search);
  const BlockGroup group;
  detail::PlanSelection selection;
  if (search.input().mode == detail::SearchMode::kSkip) {
    controller.shift_warm_start(group);
  } else {
    EvaluatedPlans plans{search, pass_costs + batch_index * layout.pass_count * layout.sample_pitch,
                         layout.sample_pitch};
    selection = detail::select_plan(search, plans);
    group.run_once([&] { controller.record_search(); });
    controller.accept_selection(group, selection, detail::get_unclamped_plan(search, selection.warm_start),
                                search.array(&detail::BufferOffsets::rate));
  }
  group.run_once([&] {
    const float* const plan = detail::get_unclamped_plan(search, selection.plan);
    controller.send_command([&](int channel) { return plan[controller.get_command_index(channel)]; });
    if (statuses != nullptr) statuses[batch_index] = controller.state().status;
  });
  const int control_dim = search.sampling().control_dim;
  detail::copy_floats(group, controller.history().latest, control_dim, commands + batch_index * control_dim);
}

}  // namespace mppi::cuda
