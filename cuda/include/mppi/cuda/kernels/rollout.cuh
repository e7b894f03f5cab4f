#pragma once

// The kernel that rolls out samples on the user's model and cost. It maps CUDA threads to samples; the
// sampling and rollout logic is in mppi/detail/algorithm. It also compiles under NVRTC.

#include "mppi/cuda/kernels/philox.cuh"
#include "mppi/detail/algorithm/pass_rollout.hpp"
#include "mppi/detail/algorithm/sampler.hpp"

namespace mppi::cuda {

/// A small model or cost is copied to registers. Through a pointer, each step would load its members again,
/// and repeat any arithmetic on them.
template <class T>
class ImageView {
 public:
  static constexpr bool kInRegisters = sizeof(T) <= 64;

  __device__ explicit ImageView(const char* image) : image_(image) {
    if constexpr (kInRegisters) memcpy(copy_, __builtin_assume_aligned(image, alignof(T)), sizeof(T));
  }

  __device__ const T& get() const { return *reinterpret_cast<const T*>(kInRegisters ? copy_ : image_); }

 private:
  const char* image_;
  alignas(T) char copy_[kInRegisters ? sizeof(T) : 1];
};

/// A traced model has no type that shows its size, and says so itself.
template <class Model>
concept IsLarge = Model::kIsLarge;

/// The steps that a thread overlaps, so that one step's cost and map reads hide behind the next step's
/// dynamics. A larger problem has enough independent work within a step, and would only compile more slowly.
template <class Model, class Cost>
inline constexpr int kStepUnrolling =
    Model::kStateDim + Model::kControlDim <= 8 && ImageView<Cost>::kInRegisters &&
            std::is_trivially_destructible_v<Model> && !IsLarge<Model>
        ? 4
        : 1;

/// A block for each run of samples (x), pass (y) and controller (z). Robust MPPI's two passes run in one
/// block.
///
/// \param memory          each controller's image and search buffer
/// \param pass_costs      output, [controller][pass][sample]
/// \param log_ratios      output with `Options::control_cost`, [controller][sample]
/// \param nominal_states  scratch for Robust MPPI, [controller][step][component][sample]
template <class Model, class Cost>
__global__ void __launch_bounds__(kMaxRolloutThreads, 1)
    rollout_kernel(const float* memory, const BatchLayout layout, const RolloutShape shape, float* pass_costs,
                   float* log_ratios, float* nominal_states) {
  using detail::kTileSteps;
  constexpr int kControlDim = Model::kControlDim;
  wait_for_previous_kernel();
  const std::size_t batch_index = get_batch_index(layout);
  memory += batch_index * layout.memory_pitch;
  const int cached_size = shape.cached_image_size + shape.cached_buffer_size;
  copy_vectors(memory + layout.image_size - shape.cached_image_size, cached_size, get_shared_floats());
  __syncthreads();  // the cache is filled

  float* const cached_buffer = get_shared_floats(shape.cached_image_size);
  const detail::SearchHeader& header = detail::SearchView{cached_buffer}.header();
  const float* const buffer =
      shape.cached_buffer_size > detail::kSearchHeaderFloats ? cached_buffer : memory + layout.image_size;
  const auto* const image =
      reinterpret_cast<const char*>(shape.cached_image_size > 0 ? get_shared_floats() : memory);
  const detail::SamplingConfig& sampling = header.config.sampling;
  const detail::IterationParams& params = header.progress.params;
  const int first_sample = static_cast<int>(blockIdx.x) * shape.samples_per_block;
  const bool is_active =
      shape.evaluates_plans ? header.input.mode != detail::SearchMode::kSkip : !header.is_finished();
  if (!is_active || first_sample >= params.sample_count) return;

  // `samples_per_block` is a power of two.
  const int column = get_thread_index() & (shape.samples_per_block - 1);
  const int warp_role = get_thread_index() / shape.samples_per_block;  // 0 rolls out
  const int sample = first_sample + column;
  const bool rolls_out = warp_role == 0 && sample < params.sample_count;
  const int pipeline_depth = shape.producers_per_sample > 0 ? 1 : 0;
  const detail::StridedView<float> tile_buffers{get_shared_floats(cached_size) + column,
                                                shape.samples_per_block};
  const auto get_tile_buffer = [&](int tile) {
    return tile_buffers.from((tile & pipeline_depth) * kControlDim * kTileSteps);
  };
  detail::Sampler<float, CurandPhilox> sampler(
      sampling, params, buffer, sample, tile_buffers.from((1 + pipeline_depth) * kControlDim * kTileSteps));

  const detail::CostAggregation aggregation = header.get_aggregation();
  const int horizon = sampling.horizon;
  const int tile_count = sampling.tile_count();
  const std::size_t first_in_batch = batch_index * layout.sample_pitch;
  if (aggregation.is_robust()) nominal_states += first_in_batch * horizon * Model::kStateDim + sample;
  MPPI_UNROLL_BY(1, 1)
  for (int pass_index = static_cast<int>(blockIdx.y); pass_index < aggregation.pass_count;
       pass_index += static_cast<int>(gridDim.y)) {
    const detail::RolloutPass pass(sampling, aggregation, buffer, pass_index);
    const ImageView<Model> model(image + get_model_byte_offset(sizeof(Cost)) +
                                 pass.model_index * sizeof(Model));
    const ImageView<Cost> cost(image);
    detail::PassRollout<const Model, Cost, float> rollout(model.get(), cost.get(), pass);
    MPPI_UNROLL_BY(1, 1)
    for (int produced = 0; produced < tile_count + pipeline_depth; ++produced) {
      if (warp_role >= pipeline_depth && produced < tile_count) {
        MPPI_UNROLL_BY(1, 1)
        for (int channel = warp_role - pipeline_depth; channel < kControlDim;
             channel += shape.producers_per_sample + 1 - pipeline_depth) {
          sampler.write_tile(channel, produced, get_tile_buffer(produced).from(channel * kTileSteps));
        }
      }
      if (const int tile = produced - pipeline_depth; rolls_out && tile >= 0) {
        rollout.template advance<kStepUnrolling<Model, Cost>>(
            tile * kTileSteps, mppi::min((tile + 1) * kTileSteps, horizon),
            {get_tile_buffer(tile).first, shape.samples_per_block,
             std::ptrdiff_t{kTileSteps} * shape.samples_per_block},
            {nominal_states, layout.sample_pitch}, [](int /*step*/) {});
        // Before the last barrier, after which a producer may start the next pass.
        if (tile + 1 == tile_count) {
          pass_costs[(batch_index * layout.pass_count + pass_index) * layout.sample_pitch + sample] =
              rollout.finish() + sampler.control_rate_cost();
          if (pass_index == 0 && sampling.offsets.whitened_mean_offset != 0) {
            log_ratios[first_in_batch + sample] = sampler.log_likelihood_ratio();
          }
        }
      }
      if (pipeline_depth != 0) __syncthreads();  // one tile buffer has been written, and the other consumed
    }
  }
}

}  // namespace mppi::cuda
