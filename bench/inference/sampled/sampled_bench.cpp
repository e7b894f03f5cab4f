// Each method at a usual size and at ten times that, on one thread. `speedup` compares it with the textbook
// loop, which runs once for each time that the library does and is not part of the reported time.
#include <benchmark/benchmark.h>

#include <chrono>

#include "mppi/inference/cross_entropy.hpp"
#include "mppi/inference/laplace.hpp"
#include "mppi/inference/path_integral.hpp"
#include "textbook.hpp"

namespace mppi::inference {
namespace {

using namespace diffusions;
using namespace objectives;
using benchmark::State;
using textbook::Random;

int size_of(const State& state) { return static_cast<int>(state.range(0)); }

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  benchmark::DoNotOptimize(work());
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Takes the best time of each, so that other work on the machine matters less.
template <class Library, class Textbook>
void compare(State& state, const Library& library, const Textbook& textbook) {
  Random random;
  double ours = std::numeric_limits<double>::max();
  double theirs = ours;
  while (state.KeepRunning()) {
    const double seconds = seconds_of(library);
    state.SetIterationTime(seconds);
    ours = std::min(ours, seconds);
    theirs = std::min(theirs, seconds_of([&] { return textbook(random); }));
  }
  state.counters["best_ms"] = 1e3 * ours;
  state.counters["textbook_ms"] = 1e3 * theirs;
  state.counters["speedup"] = theirs / ours;
}

template <class Model, class Cost>
void compare_unguided(State& state, const Model& model, const Cost& cost, const Diffusion& diffusion,
                      const StateOf<Model>& x) {
  PathIntegralSolver solver(model, cost, diffusion, {.samples = size_of(state), .threads = 1});
  compare(
      state, [&] { return solver.solve(x); },
      [&](Random& random) {
        return textbook::path_integral(model, cost, diffusion, x, size_of(state), random);
      });
}

void path_integral(State& state) {
  compare_unguided(state, Particle{}, TwoTargets{}, {20, 0.1, {{0.5}}, 0.5}, Vec<float, 1>(0.3F));
}

void generalised_path_integral(State& state) {
  compare_unguided(state, ControlAffine<Swing>{}, SwingToOne{}, {50, 0.02, {{0.5}}, 0.5}, {0.5F, 0});
}

void guided_path_integral(State& state) {
  PathIntegralSolver solver(Particle{}, DoubleSlit{}, {20, 0.1, {{0.1}}, 0.1},
                            {.samples = size_of(state), .threads = 1}, ThroughEitherSlit{});
  compare(
      state, [&] { return solver.solve(Vec<float, 1>(0.0F)); },
      [&](Random& random) { return textbook::guided_double_slit(size_of(state), random); });
}

template <int Dofs>
void pi2(State& state) {
  const Pi2Options options{.updates = 100, .rollouts = size_of(state), .control_cost = 1e-6, .threads = 1};
  const Dmp dmp = unforced_reach(Dofs);
  compare(
      state, [&] { return improve_with_pi2(dmp, ViaPoint<Dofs>{}, options); },
      [&](Random& random) { return textbook::pi2<Dofs>(dmp, options, random); });
}

void pi2_variant(State& state, Pi2Variant variant) {
  const Pi2Options options{.variant = variant, .updates = 100, .rollouts = size_of(state), .threads = 1};
  while (state.KeepRunning())
    benchmark::DoNotOptimize(improve_with_pi2(unforced_reach(7), ViaPoint<7>{}, options));
}

/// `search(options)` says how many iterations it took, and the textbook loop takes as many.
template <class Search, class Textbook>
void compare_searches(State& state, int samples, const Search& search, const Textbook& textbook) {
  const CrossEntropyOptions options{.samples = samples, .max_iterations = 20, .tolerance = 0, .threads = 1};
  int iterations = 0;
  compare(
      state, [&] { return iterations = static_cast<int>(search(options).levels.size()); },
      [&](Random& random) { return textbook(samples, iterations, random); });
}

void cross_entropy_continuous(State& state) {
  const std::vector<double> mean(size_of(state), 0);
  const std::vector<double> deviation(size_of(state), 5);
  compare_searches(
      state, 1000,
      [&](const auto& options) { return minimise_continuous(Rastrigin{}, mean, deviation, options); },
      [&](auto&... run) { return textbook::rastrigin(size_of(state), run...); });
}

void cross_entropy_bits(State& state) {
  const MinusCut cut(size_of(state));
  const std::vector<double> chances(size_of(state), 0.5);
  compare_searches(
      state, 1000, [&](const auto& options) { return minimise_bits(cut, chances, options); },
      [&](auto&... run) { return textbook::max_cut(size_of(state), run...); });
}

void cross_entropy_tours(State& state) {
  const Table distances = circle_distances(size_of(state));
  const TourLength length(distances);
  compare_searches(
      state, 2000, [&](const auto& options) { return minimise_tour(length, size_of(state), options); },
      [&](auto&... run) { return textbook::tours(distances, run...); });
}

void rare_event(State& state) {
  const RareEventOptions options{
      .samples = size_of(state), .final_samples = 10 * state.range(0), .threads = 1};
  int levels = 0;
  compare(
      state,
      [&] {
        return levels =
                   static_cast<int>(estimate_rare_event(Bridge{}, bridge_edges(), 2, options).levels.size());
      },
      [&](Random& random) { return textbook::bridge(size_of(state), levels, random); });
}

template <class Search>
void time_modes(State& state, const Search& search) {
  ModeSearch report;
  while (state.KeepRunning()) report = search();
  if (!report.converged) state.SkipWithError("did not converge");
  state.counters["newton_steps"] = report.iterations;
}

void laplace_of_a_density(State& state) {
  const auto chain_of_wells = []<class S>(std::span<const S> z) {
    S sum = 0.0;
    for (std::size_t i = 0; i < z.size(); ++i) sum -= square(z[i] * z[i] - 1.0) + square(z[i] - z[i / 2]);
    return sum;
  };
  time_modes(state,
             [&] { return laplace_density(chain_of_wells, {std::vector<double>(size_of(state), 2)}); });
}

struct EndAtOne : NoRunningCost {
  template <class S>
  S terminal(const Vec<S, 2>& x) const {
    return SwingToOne{}.terminal(x);
  }
};

void laplace_of_paths(State& state) {
  const Diffusion diffusion{size_of(state), 1.0 / size_of(state), {{0.5}}, 0.5};
  time_modes(state,
             [&] { return laplace_path_integral(ControlAffine<Swing>{}, EndAtOne{}, diffusion, {0.5, 0}); });
}

template <int Usual>
void sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(Usual)->Arg(std::int64_t{10} * Usual)->Unit(benchmark::kMillisecond);
}

template <int Usual>
void compared(benchmark::internal::Benchmark* benchmark) {
  sizes<Usual>(benchmark->UseManualTime()->Iterations(5));
}

BENCHMARK(path_integral)->Apply(compared<65'536>);
BENCHMARK(guided_path_integral)->Apply(compared<65'536>);
BENCHMARK(generalised_path_integral)->Apply(compared<65'536>);
BENCHMARK(pi2<1>)->Apply(compared<32>);
BENCHMARK(pi2<7>)->Apply(compared<32>);
BENCHMARK_CAPTURE(pi2_variant, black_box, Pi2Variant::kPiBb)->Apply(sizes<32>);
BENCHMARK_CAPTURE(pi2_variant, cma, Pi2Variant::kPi2Cma)->Apply(sizes<32>);
BENCHMARK(cross_entropy_continuous)->Apply(compared<5>);
BENCHMARK(cross_entropy_bits)->Apply(compared<16>);
BENCHMARK(cross_entropy_tours)->Apply(compared<20>);
BENCHMARK(rare_event)->Apply(compared<10'000>);
BENCHMARK(laplace_of_a_density)->Apply(sizes<10>);
BENCHMARK(laplace_of_paths)->Apply(sizes<50>);

}  // namespace
}  // namespace mppi::inference
