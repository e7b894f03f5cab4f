// What each variant adds to an update, and what a member of a batch takes.

#include <benchmark/benchmark.h>

#include "catalogue.hpp"
#include "library.hpp"
#include "mppi/batch.hpp"
#include "problems.hpp"

namespace mppi::bench {
namespace {

using Model = CartPoleProblem::Model;
using Cost = CartPoleProblem::Cost;

template <class Problem>
void add_variant(const Variant& variant) {
  Options options = Problem::options();
  variant.apply(options);
  const typename Problem::Model model;
  const typename Problem::Cost cost;
  const Task task = task_of(std::string(Problem::kName) + "+" + variant.name, model, cost, options);
  add_one_thread(task, kUsualSize, library(model, cost));
  add_defaults(task, kUsualSize, library(model, cost));
}

void add_batch(int members, const char* who, Backend backend, int threads) {
  Options options = CartPoleProblem::options();
  options.backend = backend;
  options.threads = threads;
  const auto start = [members](const Options& sized) {
    const auto batch = std::make_shared<Batch<Model, Cost>>(Model{}, Cost{}, sized, members);
    const auto states = std::make_shared<std::vector<StateOf<Model>>>(members);
    return contender_of((*batch)[0], [=](const float* state, double seconds) {
      std::fill(states->begin(), states->end(), StateOf<Model>(state));
      return batch->update(*states, seconds)[0];
    });
  };
  add_timing(task_of("cart_pole+batch_of_" + std::to_string(members), Model{}, Cost{}, options), kUsualSize,
             who, start);
}

void add_all() {
  for (const Variant& variant : general_variants()) add_variant<CartPoleProblem>(variant);
  add_variant<CartPoleProblem>({"tube", [](Options& o) { o.feedback.kind = FeedbackKind::kTube; }});
  add_variant<CartPoleProblem>({"robust", [](Options& o) { o.feedback.kind = FeedbackKind::kRobust; }});
  add_variant<CartPoleProblem>(
      {"cvar_of_8", [](Options& o) { o.risk = {8, RiskMeasure::kCvar, 0.25F, {0, 0.01F, 0, 0.01F}}; }});
  for (const Variant& variant : general_variants()) add_variant<BirotorProblem>(variant);
  add_variant<BirotorProblem>({"covariance", [](Options& o) {
                                 o.sigma.assign(2, std::sqrt(0.09F));
                                 o.covariance = {0.09F, 0.05F, 0.05F, 0.09F};
                               }});

  const bool has_gpu = Controller(Model{}, Cost{}, CartPoleProblem::options()).backend() == Backend::kCuda;
  for (const int members : {16, 256}) {
    add_batch(members, to_string(best_simd()), Backend::kCpu, 1);
    add_batch(members, "threads", Backend::kCpu, 0);
    if (has_gpu) add_batch(members, "cuda", Backend::kCuda, 0);
  }
}

}  // namespace
}  // namespace mppi::bench

int main(int count, char** arguments) {
  benchmark::Initialize(&count, arguments);
  mppi::bench::add_all();
  benchmark::RunSpecifiedBenchmarks();
}
