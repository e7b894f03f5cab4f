#include "library.hpp"

#include <benchmark/benchmark.h>

#include <stdexcept>

namespace mppi::bench {
namespace {

Task on(Task task, Backend backend, int threads = 1, Simd simd = Simd::kAuto) {
  task.options.backend = backend;
  task.options.threads = threads;
  task.options.simd = simd;
  return task;
}

std::vector<Simd> instruction_sets() {
  std::vector<Simd> sets = {Simd::kSse4, Simd::kAvx2, Simd::kAvx512, Simd::kNeon};
  std::erase_if(sets, [](Simd simd) { return !is_available(simd); });
  return sets.empty() ? std::vector{Simd::kScalar} : sets;
}

bool starts_on_gpu(const Task& task, const Start& start) try {
  start(on(task, Backend::kCuda).options);
  return true;
} catch (const std::invalid_argument& refusal) {
  benchmark::AddCustomContext("no CUDA rows", refusal.what());
  return false;
}

/// A program has kernels for all of its problems or for none.
bool has_gpu(const Task& task, const Start& start) {
  static const bool found = starts_on_gpu(task, start);
  return found;
}

void add_instruction_set(const Task& task, Size size, Simd simd, const Start& start) {
  add_timing(on(task, Backend::kCpu, 1, simd), size, to_string(simd), start);
}

}  // namespace

void add_back_ends(const Task& task, const std::vector<Size>& sizes, const Start& start) {
  for (const Size size : sizes) {
    for (const Simd simd : instruction_sets()) add_instruction_set(task, size, simd, start);
    add_timing(on(task, Backend::kCpu, 2), size, "two_threads", start);
    add_defaults(task, size, start);
  }
}

void add_defaults(const Task& task, Size size, const Start& start) {
  add_timing(on(task, Backend::kCpu, 0), size, "threads", start);
  if (has_gpu(task, start)) add_timing(on(task, Backend::kCuda), size, "cuda", start);
}

void add_one_thread(const Task& task, Size size, const Start& start) {
  add_instruction_set(task, size, instruction_sets().back(), start);
}

void add_reference_quality(const Task& task, const Start& start) {
  constexpr int kSeeds = 9;
  Task charged = on(task, Backend::kCpu, 0);
  add_quality(charged, "cpu", start, kSeeds);
  charged.options.control_cost = 1;
  add_quality(charged, "cpu_with_effort", start, kSeeds);
  if (has_gpu(task, start)) add_quality(on(task, Backend::kCuda), "cuda", start, kSeeds);
}

}  // namespace mppi::bench
