// A whole update of the AutoRally network, beside its rollouts alone as Eigen matrix products. Linked with
// kernels.cu, it also times the GPU. Usage: learned_bench AUTORALLY.npz [benchmark flags]

#include <benchmark/benchmark.h>

#include <iostream>

#include "batched.hpp"
#include "learned/oval.hpp"
#include "mppi/io/npz.hpp"
#include "mppi/mppi.hpp"

namespace mppi::bench {
namespace {

constexpr std::array<float, 7> kStart = {0, -7, 0, 0, 5, 0, 0};

template <class Function>
void add(int samples, const std::string& runner, const Function& function) {
  benchmark::RegisterBenchmark(detail::concat("auto_rally/", samples, "x100/", runner).c_str(), function)
      ->UseRealTime()
      ->Unit(benchmark::kMicrosecond);
}

void add_library(const models::AutoRally& model, const std::string& runner, const Options& options) {
  add(options.samples, runner, [=](benchmark::State& timer) {
    Controller controller(model, test::Oval{}, options);
    Vec<float, 7> state(kStart.data());
    for (int tick = 0; timer.KeepRunning(); ++tick) {
      const auto result = controller.update(state, tick * static_cast<double>(options.dt));
      if (result.status != Status::kOk) timer.SkipWithError(to_string(result.status));
      state = model.step(state, result.command, options.dt);
    }
    timer.SetLabel(controller.backend_description());
  });
}

/// Eigen is given the controls of one update's samples, and must find the same costs.
void add_eigen(const std::string& runner, const Rollouts& roll,
               const Controller<models::AutoRally, test::Oval>& updated) {
  const int samples = updated.options().samples;
  std::vector<float> controls(std::size_t{2} * samples * updated.options().horizon);
  for (const auto& rollout : updated.rollouts(samples, 0)) {
    for (std::size_t i = 0; i < 2 * rollout.controls.size(); ++i)
      controls[i * samples + rollout.sample] = rollout.controls[i / 2][static_cast<int>(i % 2)];
  }
  add(samples, runner, [=, expected = updated.samples().costs](benchmark::State& timer) {
    std::vector<float> costs(samples);
    while (timer.KeepRunning()) roll(kStart, controls.data(), costs.data());
    if (!std::equal(costs.begin(), costs.end(), expected.begin(),
                    [](float a, float b) { return std::abs(a / b - 1) < 1e-3F; })) {
      timer.SkipWithError("these are not the library's rollouts");
    }
  });
}

void add_all(const Arrays& arrays) {
  const models::AutoRally model{models::AutoRallyNetwork(arrays)};
  Options options = test::auto_rally_options();
  Controller probe(model, test::Oval{}, options);
  probe.update(Vec<float, 7>(kStart.data()), 0);
  add_eigen("eigen", batched_rollouts(arrays, options.samples, options.horizon, options.dt), probe);
  add_eigen("eigen_blocked", blocked_rollouts(arrays, options.samples, options.horizon, options.dt), probe);

  options.backend = Backend::kCpu;
  options.threads = 1;
  add_library(model, "one_thread", options);
  options.threads = 0;
  add_library(model, "threads", options);
  options.backend = Backend::kCuda;
  for (const int samples : {2048, 16'384}) {
    options.samples = samples;
    if (probe.backend() == Backend::kCuda) add_library(model, "cuda", options);
  }
}

}  // namespace
}  // namespace mppi::bench

int main(int count, char** arguments) try {
  benchmark::Initialize(&count, arguments);
  mppi::detail::require(count == 2, "give the path of autorally_nnet_09_12_2018.npz");
  mppi::bench::add_all(mppi::io::read_npz(arguments[1]));
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
