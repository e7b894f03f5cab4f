// MPPI as it is usually first written for CUDA: noise from cuRAND's host API, a thread for each rollout, and
// Thrust for the lowest cost and the total weight. It is set up for speed: coalesced noise, fast maths, a
// plan that stays on the device, and no allocation in an update.

#include <benchmark/benchmark.h>
#include <curand.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/transform_reduce.h>

#include <cub/block/block_reduce.cuh>
#include <stdexcept>

#include "../problems.hpp"
#include "../textbook.hpp"

namespace mppi::bench {
namespace {

constexpr int kRolloutThreads = 64;
constexpr int kSumThreads = 1024;

template <class Code>
void check(Code code, const char* call) {
  if (code != Code{})
    throw std::runtime_error(std::string(call) + " failed with code " + std::to_string(code));
}

template <class T>
T* raw(thrust::device_vector<T>& vector) {
  return thrust::raw_pointer_cast(vector.data());
}

/// Lends Thrust the one buffer that a reduction needs, which it would otherwise allocate every time.
struct Scratch {
  using value_type = char;
  thrust::device_vector<char> bytes = thrust::device_vector<char>(1 << 20);

  char* allocate(std::size_t count) {
    if (count > bytes.size()) bytes.resize(count);
    return raw(bytes);
  }
  void deallocate(char* /*bytes*/, std::size_t /*count*/) {}
};

struct Lesser {
  __host__ __device__ float operator()(float a, float b) const { return fminf(a, b); }
};

struct Sum {
  __host__ __device__ float operator()(float a, float b) const { return a + b; }
};

struct Weight {
  float lowest;
  __host__ __device__ float operator()(float cost) const { return expf((lowest - cost) / kPeerTemperature); }
};

template <class Problem>
struct Settings {
  Problem problem;
  int samples;
  int horizon;
  float dt;
  typename Problem::Control sigma;
  typename Problem::Control lower;
  typename Problem::Control upper;
};

// The plan is indexed (step, channel), and the noise (step, channel, sample).
template <class Problem>
__global__ void roll_out(Settings<Problem> settings, typename Problem::State x,
                         const float* __restrict__ plan, const float* __restrict__ noise,
                         float* __restrict__ costs) {
  const int sample = blockIdx.x * blockDim.x + threadIdx.x;
  if (sample >= settings.samples) return;
  noise += sample;
  float cost = 0;
#pragma unroll 4
  for (int step = 0; step < settings.horizon; ++step) {
    typename Problem::Control u;
    for (std::size_t c = 0; c < u.size(); ++c, ++plan, noise += settings.samples)
      u[c] = fminf(fmaxf(*plan + settings.sigma[c] * *noise, settings.lower[c]), settings.upper[c]);
    x = settings.problem.step(x, u, settings.dt);
    cost += settings.problem.cost(x);
  }
  costs[sample] = cost;
}

// A block for each number of the plan.
template <class Problem>
__global__ void __launch_bounds__(kSumThreads)
    move_plan(Settings<Problem> settings, Weight weight, float total, const float* __restrict__ plan,
              const float* __restrict__ noise, const float* __restrict__ costs, float* __restrict__ moved) {
  using Reduce = cub::BlockReduce<float, kSumThreads>;
  __shared__ typename Reduce::TempStorage storage;
  noise += static_cast<std::size_t>(blockIdx.x) * settings.samples;
  float sum = 0;
  for (int sample = threadIdx.x; sample < settings.samples; sample += kSumThreads)
    sum += weight(costs[sample]) * noise[sample];
  sum = Reduce(storage).Sum(sum);
  if (threadIdx.x == 0)
    moved[blockIdx.x] = plan[blockIdx.x] + settings.sigma[blockIdx.x % settings.sigma.size()] * sum / total;
}

template <class Problem>
class TextbookCuda {
 public:
  using State = typename Problem::State;
  using Control = typename Problem::Control;

  explicit TextbookCuda(const Options& options)
      : settings_{Problem{},
                  options.samples,
                  options.horizon,
                  options.dt,
                  read<Control>(options.sigma.data()),
                  read<Control>(options.lower.data()),
                  read<Control>(options.upper.data())},
        plan_((options.horizon + 1) * kChannels),
        moved_(plan_.size()),
        noise_(static_cast<std::size_t>(options.samples) * options.horizon * kChannels),
        costs_(options.samples) {
    if constexpr (std::is_same_v<Problem, DriveOnMapProblem>) {
      map_ = Hills::heights();
      settings_.problem.map = raw(map_);
    }
    check(curandCreateGenerator(&random_, CURAND_RNG_PSEUDO_PHILOX4_32_10), "curandCreateGenerator");
  }
  TextbookCuda(const TextbookCuda&) = delete;
  ~TextbookCuda() { curandDestroyGenerator(random_); }

  Control update(const State& start) {
    const float* const plan = raw(plan_) + kChannels;  // one step on, and the step past its end is zero
    const float* const costs = raw(costs_);
    const int samples = settings_.samples;
    check(curandGenerateNormal(random_, raw(noise_), noise_.size(), 0, 1), "curandGenerateNormal");
    const int blocks = (samples + kRolloutThreads - 1) / kRolloutThreads;
    roll_out<<<blocks, kRolloutThreads>>>(settings_, start, plan, raw(noise_), raw(costs_));

    const Weight weight{
        thrust::reduce(thrust::device(scratch_), costs, costs + samples, kInfinity, Lesser{})};
    const float total =
        thrust::transform_reduce(thrust::device(scratch_), costs, costs + samples, weight, 0.0F, Sum{});
    const int numbers = settings_.horizon * kChannels;
    move_plan<<<numbers, kSumThreads>>>(settings_, weight, total, plan, raw(noise_), costs, raw(moved_));
    check(cudaGetLastError(), "a launch");
    plan_.swap(moved_);

    Control command;
    check(cudaMemcpy(command.data(), raw(plan_), sizeof command, cudaMemcpyDeviceToHost), "cudaMemcpy");
    for (int c = 0; c < kChannels; ++c)
      command[c] = std::clamp(command[c], settings_.lower[c], settings_.upper[c]);
    return command;
  }

 private:
  static constexpr int kChannels = std::tuple_size_v<Control>;

  Settings<Problem> settings_;
  thrust::device_vector<float> plan_;
  thrust::device_vector<float> moved_;
  thrust::device_vector<float> noise_;
  thrust::device_vector<float> costs_;
  thrust::device_vector<float> map_;
  Scratch scratch_;
  curandGenerator_t random_{};
};

template <class Problem>
void add_problem() {
  for (const Size size : all_sizes())
    add_timing(plain_task<Problem>(), size, "textbook_cuda", start_peer<TextbookCuda<Problem>>);
  add_quality(plain_task<Problem>(), "textbook_cuda", start_peer<TextbookCuda<Problem>>);
}

}  // namespace
}  // namespace mppi::bench

int main(int count, char** arguments) {
  using mppi::bench::add_problem;
  benchmark::Initialize(&count, arguments);
  add_problem<mppi::bench::CartPoleProblem>();
  add_problem<mppi::bench::BirotorProblem>();
  add_problem<mppi::bench::DriveOnMapProblem>();
  benchmark::RunSpecifiedBenchmarks();
}
