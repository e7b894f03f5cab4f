// The cross-entropy method against known optima, enumeration and exact probabilities.
#include "mppi/inference/cross_entropy.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "inference/sampled/draw.hpp"
#include "inference/sampled/objectives.hpp"
#include "support/backends.hpp"

namespace mppi::inference {
namespace {

using namespace objectives;
using test::draw_between;
using test::draw_count;
using test::refuses_with;
using testing::DoubleNear;
using testing::Pointwise;
using Numbers = std::vector<double>;

MPPI_SUITE_ON(CrossEntropy, cpu_targets);

template <class Function>
ContinuousResult search_near_zero(const Function& objective, Simd simd) {
  return minimise_continuous(objective, Numbers(5, 0), Numbers(5, 5),
                             {.max_iterations = 100, .tolerance = 0, .simd = simd});
}

TEST_P(CrossEntropy, FindsTheBottomOfRastriginsFunction) {
  const ContinuousResult result = search_near_zero(Rastrigin{}, GetParam().simd);
  EXPECT_THAT(result.mean, Pointwise(DoubleNear(1e-6), kCentre));
  EXPECT_THAT(result.best, Pointwise(DoubleNear(1e-6), kCentre));
}

TEST_P(CrossEntropy, MeanSeesThroughNoise) {
  const auto noisy = []<class S>(Candidate<S> x) {
    S sum = x.noise();
    for (int i = 0; i < x.size(); ++i) sum += square(x[i] - kCentre[i]);
    return sum;
  };
  const ContinuousResult result = search_near_zero(noisy, GetParam().simd);
  EXPECT_THAT(result.mean, Pointwise(DoubleNear(0.2), kCentre));
  EXPECT_NEAR(result.levels.back(), -1.28, 0.2);  // the lowest tenth of a standard normal
}

TEST_P(CrossEntropy, FindsTheLargestCut) {
  Numbers chances(16, 0.5);
  chances[0] = 0;
  const BitsResult result =
      minimise_bits(MinusCut(16), chances, {.max_iterations = 30, .simd = GetParam().simd});
  EXPECT_EQ(result.best_cost, -374);
  EXPECT_THAT(result.best, testing::AnyOf(std::vector{0, 0, 0, 1, 0, 0, 1, 1, 1, 1, 1, 0, 0, 0, 1, 1},
                                          std::vector{0, 0, 0, 1, 1, 0, 1, 1, 1, 1, 1, 0, 0, 0, 1, 0}));
}

TEST_P(CrossEntropy, GoesRoundACircleOfCities) {
  const TourResult result =
      minimise_tour(TourLength(circle_distances(20)), 20, {.samples = 2000, .simd = GetParam().simd});
  EXPECT_TRUE(result.converged);
  EXPECT_NEAR(result.best_cost, 40 * std::sin(std::numbers::pi / 20), 1e-5);
}

TEST_P(CrossEntropy, EstimatesALongWayThroughTheBridge) {
  const RareEventResult result = estimate_rare_event(Bridge{}, bridge_edges(), 2, {.simd = GetParam().simd});
  EXPECT_TRUE(result.converged);
  EXPECT_NEAR(result.probability / 1.342459750e-5, 1, 0.12);
  EXPECT_NEAR(result.standard_error / result.probability, 0.03, 0.01);
  EXPECT_THAT(result.levels.size(), testing::AllOf(testing::Ge(4), testing::Le(6)));
  EXPECT_THAT(result.means, Pointwise(DoubleNear(0.25), {1.68, 1.87, 0.12, 0.71, 0.58}));
}

const auto sum_of_all = []<class S>(Candidate<S> x) {
  S sum(0.0F);
  for (int i = 0; i < x.size(); ++i) sum += x[i];
  return sum;
};

double normal_tail(double z) { return 0.5 * std::erfc(z / std::numbers::sqrt2); }

RC_GTEST_PROP(CrossEntropyRare, MatchesTheTailOfANormalPlusAnExponential, ()) {
  const double mean = draw_between(-3, 3);
  const double deviation = draw_between(0.5, 2);
  const double scale = draw_between(0.5, 2);
  const double excess = draw_between(-1, 30);
  const double ratio = deviation / scale;
  const double exact = normal_tail(excess / deviation) + std::exp(0.5 * square(ratio) - excess / scale) *
                                                             normal_tail(ratio - excess / deviation);
  const RareEventResult result = estimate_rare_event(
      sum_of_all, {RandomInput::normal(mean, deviation), RandomInput::exponential(scale)}, mean + excess,
      {.samples = 3000, .final_samples = 20'000, .seed = static_cast<std::uint64_t>(draw_count(0, 999))});
  RC_ASSERT(result.converged);
  RC_ASSERT(std::abs(result.probability - exact) < 4.5 * result.standard_error);
  RC_ASSERT(result.standard_error < 0.1 * exact);
}

TEST(CrossEntropyRare, ReachesProbabilitiesWhoseSquaresUnderflow) {
  const RareEventResult result = estimate_rare_event(sum_of_all, {RandomInput::normal(0, 1)}, 30);
  EXPECT_NEAR(result.probability / normal_tail(30), 1, 0.08);
  EXPECT_GT(result.standard_error, 0);
}

TEST(CrossEntropyRare, ReportsLevelsThatStallOrRunOut) {
  const auto capped = [](Candidate<float> x) { return std::min(x[0], 3.0F); };
  const RareEventResult stalled = estimate_rare_event(capped, {RandomInput::exponential(1)}, 4);
  EXPECT_TRUE(stalled.stalled && !stalled.converged);
  EXPECT_EQ(stalled.probability, 0);
  const RareEventResult hurried = estimate_rare_event(Bridge{}, bridge_edges(), 2, {.max_levels = 2});
  EXPECT_FALSE(hurried.stalled || hurried.converged);
}

RC_GTEST_PROP(CrossEntropyElite, IsWhatAStableSortPicks, ()) {
  const std::vector<float> kinds = {-kInfinity, -1e30F, -1,         -0.0F,     0,
                                    1e-42F,     2,      2.0000002F, kInfinity, std::nanf("")};
  std::vector<float> costs(draw_count(2, 100));
  for (float& cost : costs) cost = kinds[draw_count(0, 9)];
  const int samples = static_cast<int>(costs.size());
  const int count = draw_count(1, samples);
  std::vector<std::pair<float, double>> seen;
  const auto record = [&, next = 0](Candidate<float> x) mutable {
    if (costs[next] < kInfinity) seen.emplace_back(costs[next], x[0]);
    return costs[next++];
  };
  const ContinuousResult result = minimise_continuous(
      std::function(record), {0}, {1},
      {.samples = samples, .elite_fraction = 1.0 * count / samples, .smoothing = 1, .max_iterations = 1});
  std::ranges::stable_sort(seen, [](const auto& a, const auto& b) { return a.first < b.first; });
  seen.resize(std::min<std::size_t>(seen.size(), count));
  double mean = 0;
  for (const auto& sample : seen) mean += sample.second / static_cast<double>(seen.size());
  RC_ASSERT(std::abs(result.mean[0] - mean) < 1e-12);
  RC_ASSERT(result.levels[0] == (seen.empty() ? kInfinity : seen.back().first));
}

RC_GTEST_PROP(CrossEntropyBits, MatchEnumeration, ()) {
  const int size = draw_count(1, 10);
  Table couplings(size, Numbers(size));
  for (Numbers& row : couplings) std::ranges::generate(row, [] { return draw_count(-9, 9); });
  const auto energy = [&](const auto& bit) {
    double sum = 0;
    for (int i = 0; i < size * size; ++i)
      sum += couplings[i / size][i % size] * bit(i / size) * bit(i % size);
    return sum;
  };
  double least = 0;
  for (int bits = 0; bits < 1 << size; ++bits)
    least = std::min(least, energy([&](int i) { return bits >> i & 1; }));
  const auto objective = [&](Candidate<float> x) { return energy([&](int i) { return x[i]; }); };
  RC_ASSERT(minimise_bits(objective, Numbers(size, 0.5), {.max_iterations = 20}).best_cost == least);
}

RC_GTEST_PROP(CrossEntropyTours, MatchEnumeration, ()) {
  const int cities = draw_count(2, 7);
  Table distances(cities, Numbers(cities));
  for (Numbers& row : distances) std::ranges::generate(row, [] { return draw_count(1, 50); });
  const auto length = [&](const std::vector<int>& tour) {
    double sum = 0;
    for (int i = 0; i < cities; ++i) sum += distances[tour[i]][tour[(i + 1) % cities]];
    return sum;
  };
  std::vector<int> all(cities);
  std::ranges::iota(all, 0);
  double least = length(all);
  while (std::next_permutation(all.begin() + 1, all.end())) least = std::min(least, length(all));
  const TourResult result =
      minimise_tour(TourLength(distances), cities, {.samples = 2000, .max_iterations = 10});
  RC_ASSERT(std::ranges::is_permutation(all, result.best));
  RC_ASSERT(result.best_cost == least && length(result.best) == least);
}

TEST(CrossEntropyTours, AreDrawnFromTheTransitionsWithVisitedCitiesMasked) {
  constexpr int kCities = 24;
  constexpr int kSamples = 30'000;
  const TourLength length(circle_distances(kCities));
  CrossEntropyOptions options{
      .samples = kSamples, .elite_fraction = 1e-4, .smoothing = 0.9, .max_iterations = 1};
  const Table transitions = minimise_tour(length, kCities, options).transitions;

  // In the second generation, each edge should be taken as often as its chances add up to.
  Table surplus(kCities, Numbers(kCities));
  Table variance = surplus;
  int calls = 0;
  const auto tally = [&](Candidate<float> tour) {
    const auto city = [&](int i) { return static_cast<int>(tour[i]); };
    for (int i = 1; i < kCities && calls >= kSamples; ++i) {
      const int from = city(i - 1);
      double open = 0;
      for (int j = i; j < kCities; ++j) open += transitions[from][city(j)];
      for (int j = i; j < kCities; ++j) {
        const double chance = transitions[from][city(j)] / open;
        surplus[from][city(j)] += (j == i ? 1 : 0) - chance;
        variance[from][city(j)] += chance * (1 - chance);
      }
    }
    ++calls;
    return length(tour);
  };
  options.max_iterations = 2;
  minimise_tour(tally, kCities, options);
  ASSERT_EQ(calls, 2 * kSamples);
  for (int from = 0; from < kCities; ++from) {
    for (int to = 0; to < kCities; ++to)
      EXPECT_NEAR(surplus[from][to], 0, 4.5 * std::sqrt(variance[from][to]));
  }
}

TEST(CrossEntropySearch, FloorKeepsASearchMovingDownASlope) {
  const auto far_away = [](Candidate<float> x) { return std::abs(x[0] - 50) + x[1]; };
  const ContinuousResult frozen = minimise_continuous(far_away, {0, 7}, {1, 0});
  EXPECT_LT(frozen.mean[0], 10);
  const ContinuousResult moving = minimise_continuous(far_away, {0, 7}, {1, 0}, {.floor = 0.5});
  EXPECT_TRUE(moving.converged);
  EXPECT_NEAR(moving.mean[0], 50, 0.1);
  EXPECT_EQ(moving.mean[1], 7);
  EXPECT_EQ(moving.deviation, (Numbers{0.5, 0}));
}

TEST(CrossEntropySearch, ThreadsDoNotChangeTheAnswer) {
  const auto transitions = [length = TourLength(circle_distances(30))](int threads) {
    return minimise_tour(length, 30, {.max_iterations = 5, .threads = threads}).transitions;
  };
  EXPECT_EQ(transitions(1), transitions(3));
}

TEST(CrossEntropyInput, IsRefusedWithItsCause) {
  const auto searching = [](const Numbers& mean, const Numbers& deviation,
                            const CrossEntropyOptions& options = {}) {
    return [=] { minimise_continuous(Rastrigin{}, mean, deviation, options); };
  };
  EXPECT_THAT(searching({0, 0}, {1}), refuses_with("deviation has 1", "must have 2"));
  EXPECT_THAT(searching({std::nan("")}, {1}), refuses_with("mean[0] is nan"));
  EXPECT_THAT(searching({0}, {-1}), refuses_with("deviation[0] is -1"));
  EXPECT_THAT(searching({}, {}), refuses_with("number of variables"));
  EXPECT_THAT(searching({0}, {1}, {.elite_fraction = 0}), refuses_with("elite_fraction"));
  EXPECT_THAT(searching(Numbers(1000), Numbers(1000), {.samples = 10'000'000}),
              refuses_with("samples * var"));
  EXPECT_THAT([] { minimise_bits(MinusCut(2), {0.5, 1.5}); }, refuses_with("probabilities[1] is 1.5"));
  EXPECT_THAT([] { minimise_tour(TourLength(circle_distances(4)), 5, {.threads = 2}); },
              refuses_with("5 cities"));
  EXPECT_THAT([] { TourLength({{0, 1}, {1}}); }, refuses_with("distances[1] has 1"));
  EXPECT_THAT([] { estimate_rare_event(sum_of_all, {RandomInput::exponential(0)}, 1); },
              refuses_with("inputs[0].mean"));
}

}  // namespace
}  // namespace mppi::inference
