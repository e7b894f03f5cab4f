#pragma once

#include "mppi/cuda/host/search_arrays.cuh"
#include "mppi/cuda/kernels/device_batch.cuh"
#include "mppi/cuda/kernels/refinement.cuh"
#include "mppi/detail/algorithm/optimize.hpp"
#include "mppi/detail/backend/device_batch_backend.hpp"

namespace mppi::cuda {

class CudaDeviceBatch final : public detail::DeviceBatchBackend {
 public:
  CudaDeviceBatch(const detail::CudaProblem& kernels, const detail::DeviceBatchConfig& config)
      : device_(Device::get_current()),
        problem_(config.data.problem),
        batch_size_(config.capacity.batch_size),
        parameter_dim_(config.parameter_dim),
        binding_count_(static_cast<int>(config.parameters.size())),
        refinement_iterations_(config.data.search().config().refinement_iterations),
        refinement_layout_(config.refinement),
        refinement_rollout_kernel_(
            reinterpret_cast<RefinementRolloutKernel>(kernels.refinement_rollout_kernel)),
        requirements_(LaunchRequirements::from_config(config.data.search().config())),
        plan_requirements_(requirements_) {
    const ContextScope scope(device_->context());
    scope.status().throw_on_error();
    const detail::SearchView search = config.data.search();
    plan_requirements_.input_size = plan_requirements_.working_size = search.offsets().end;
    detail::BackendCapacity capacity = config.capacity;
    capacity.buffer_size = search.offsets().end;  // the options cannot change
    arrays_.emplace(*device_, kernels, capacity);

    std::vector<ImageBinding> bindings;
    for (const auto& [is_in_model, byte_offset, column] : config.parameters) {
      const int first_byte = is_in_model ? get_model_byte_offset(kernels.layout.cost_size) : 0;
      bindings.push_back({(first_byte + byte_offset) / static_cast<int>(sizeof(float)), column});
    }
    bindings_ = device_->upload<ImageBinding>(bindings);
    limits_ = device_->upload<detail::ChannelLimits>(config.limits);
    controllers_ = device_->allocate_filled<float>(
        batch_size_ * detail::ControllerView::get_size_in_bytes(search.sampling()) / sizeof(float),
        kUnwrittenByte);
    if (refinement_iterations_ > 0) {
      refinement_memory_ = device_->allocate_filled<float>(
          std::size_t{1} * batch_size_ * (refinement_layout_.policy_size + refinement_layout_.workspace_size),
          0);
    }
    initialize_controllers(make_image(*device_, kernels, *problem_), search);
  }

  CudaDeviceBatch(const CudaDeviceBatch&) = delete;
  CudaDeviceBatch& operator=(const CudaDeviceBatch&) = delete;

  /// Any stream may hold an update, or replay a graph of one.
  ~CudaDeviceBatch() override {
    const ContextScope scope(device_->context());
    CudaStatus{cudaDeviceSynchronize(), "cudaDeviceSynchronize"}.clear_error();
  }

  void enqueue_update(const DeviceArrays& arrays, double elapsed_seconds, cudaStream_t stream) override {
    const ContextScope scope(device_->context());
    scope.status().throw_on_error();
    UpdateLauncher launcher(*this, arrays, elapsed_seconds, stream);
    detail::optimize(launcher);
    launcher.status().throw_on_error();
  }

 private:
  /// Enqueues the kernels of a whole update.
  class UpdateLauncher : public IterationLauncher {
   public:
    UpdateLauncher(const CudaDeviceBatch& batch, const DeviceArrays& io, double elapsed_seconds,
                   cudaStream_t stream)
        : IterationLauncher(*batch.arrays_, batch.requirements_, {stream, batch.arrays_->overlaps_launches},
                            0, batch.batch_size_),
          batch_(batch),
          io_(io),
          elapsed_seconds_(elapsed_seconds) {}

    void shift_horizon() {
      const auto [launch, staging] = arrays_.policy.get_sequence_launch(requirements_, controller_count_);
      queue_.enqueue(launch, begin_update_kernel, arrays_.memory.get(), layout_, staging,
                     batch_.controllers_.get(), batch_.limits_.get(), io_.states, io_.reset_mask,
                     io_.parameters, batch_.bindings_.get(), batch_.binding_count_, batch_.parameter_dim_,
                     elapsed_seconds_);
    }

    void refine_plan() {
      if (batch_.refinement_iterations_ > 0) detail::refine(*this);
    }

    // The stages of `refine`. A controller that has converged skips the launches that remain.
    void begin_refinement() { enqueue_refinement(RefinementStep::kBegin); }
    bool needs_refinement(int iteration) const { return iteration < batch_.refinement_iterations_; }
    void compute_gains() { enqueue_refinement(RefinementStep::kComputeGains); }
    void accept_trial() { enqueue_refinement(RefinementStep::kAcceptTrial); }

    void rollout_lanes(detail::RefinementStage stage) {
      const detail::RefinementLayout& refinement = batch_.refinement_layout_;
      const bool is_probing = stage == detail::RefinementStage::kProbes;
      queue_.enqueue(LaunchPolicy::get_refinement_rollout_launch(
                         controller_count_, is_probing ? refinement.probe_count() : detail::kTrialCount,
                         is_probing ? refinement.probe_pass_count : 1),
                     batch_.refinement_rollout_kernel_, arrays_.memory.get(), layout_,
                     batch_.refinement_memory_.get(), refinement);
    }

    void select_plan() {
      const auto [launch, staging] =
          arrays_.policy.get_sequence_launch(batch_.plan_requirements_, controller_count_);
      queue_.enqueue(launch, write_plans_kernel, arrays_.memory.get(), layout_, staging);
      auto rollouts = arrays_.policy.get_rollout_launch(batch_.plan_requirements_, controller_count_,
                                                        detail::kPlanKindCount);
      rollouts.shape.evaluates_plans = true;
      enqueue_rollouts(rollouts);
      queue_.enqueue(launch, finish_update_kernel, arrays_.memory.get(), layout_, staging,
                     batch_.controllers_.get(), batch_.limits_.get(), arrays_.pass_costs.get(), io_.commands,
                     io_.statuses);
    }

   private:
    void enqueue_refinement(RefinementStep step) {
      queue_.enqueue(LaunchPolicy::get_refinement_launch(batch_.refinement_layout_, controller_count_),
                     refinement_kernel, arrays_.memory.get(), layout_, batch_.refinement_memory_.get(),
                     batch_.refinement_layout_, step);
    }

    const CudaDeviceBatch& batch_;
    DeviceArrays io_;
    double elapsed_seconds_;
  };

  void initialize_controllers(std::vector<float> memory, const detail::SearchView& search) {
    const BatchLayout& layout = arrays_->layout;
    memory.resize(layout.memory_pitch);
    std::memcpy(&memory[layout.image_size], search.buffer, sizeof(float) * search.offsets().end);
    const std::shared_ptr<float> prototype = device_->upload<float>(memory);
    load_kernel(initialize_batch_kernel);
    load_kernel(begin_update_kernel);
    load_kernel(refinement_kernel);
    load_kernel(refinement_rollout_kernel_);
    load_kernel(write_plans_kernel);
    load_kernel(finish_update_kernel);
    // On the stream of the allocations, so that releasing them is in order even if this fails.
    KernelQueue queue(device_->transfer_stream(), false);
    queue.enqueue(arrays_->policy.get_sequence_launch({}, batch_size_).launch, initialize_batch_kernel,
                  arrays_->memory.get(), layout, prototype.get(), controllers_.get(), limits_.get());
    // Every search is skipped, but a launch that this device cannot do fails now and not in an update.
    IterationLauncher launcher(*arrays_, requirements_, queue, 0, batch_size_);
    launcher.rollout_samples();
    launcher.compute_weights(false);
    launcher.update_mean(false);
    launcher.status().throw_on_error();
    device_->wait_for_transfers();
  }

  std::shared_ptr<Device> device_;
  std::shared_ptr<const detail::Problem> problem_;  // which owns the buffers that the images point to
  int batch_size_;
  int parameter_dim_;
  int binding_count_;
  int refinement_iterations_;
  detail::RefinementLayout refinement_layout_;
  RefinementRolloutKernel refinement_rollout_kernel_;
  LaunchRequirements requirements_;
  LaunchRequirements plan_requirements_;  // for the kernels that use the buffer's plans
  std::optional<SearchArrays> arrays_;
  std::shared_ptr<float> controllers_;
  std::shared_ptr<float> refinement_memory_;

  std::shared_ptr<detail::ChannelLimits> limits_;
  std::shared_ptr<ImageBinding> bindings_;
};

}  // namespace mppi::cuda
