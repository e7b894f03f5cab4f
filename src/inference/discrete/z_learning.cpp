#include "mppi/inference/z_learning.hpp"

#include <utility>

#include "backups.hpp"
#include "checks.hpp"
#include "sparse.hpp"

namespace mppi::inference {

using namespace discrete;

ZLearner::ZLearner(FirstExitProblem problem, ZLearningOptions options)
    : problem_(std::move(problem)),
      options_(std::move(options)),
      terminal_(check(problem_)),
      value_(problem_.cost),
      visits_(value_.size()),
      random_(options_.seed) {
  check_positive("rate_visits", options_.rate_visits);
  check_positive("max_episode_steps", options_.max_episode_steps);
  check_positive("tolerance", options_.tolerance);
  const int states = problem_.passive.states();
  for (const int start : options_.starts) {
    check_index("a start", start, states);
    require(!terminal_[start], "the start ", start, " is terminal");
  }
  const bool start_anywhere = options_.starts.empty();
  for (int i = 0; i < states; ++i) {
    if (terminal_[i] || problem_.cost[i] == kInfinity) continue;
    value_[i] = 0.0;
    if (start_anywhere) options_.starts.push_back(i);
  }
  require(!options_.starts.empty(), "every state is terminal or forbidden; there is nothing to learn");
}

void ZLearner::learn(int from, double next_value) {
  const auto visits = static_cast<double>(visits_[from]++);
  const double rate = options_.rate_visits / (options_.rate_visits + visits);
  SoftMin blend;
  blend.add(value_[from], 1.0 - rate);
  blend.add(problem_.cost[from] + next_value, rate);
  value_[from] = blend.value();
  ++transitions_;
}

int ZLearner::step(int from) {
  const SparseRows& passive = problem_.passive.entries();
  // A scan beats std::discrete_distribution, which would build a table for a single draw.
  const auto draw = [&](const double* probability) {
    double left = static_cast<double>(random_() >> 11U) * 0x1p-53;
    int k = passive.start[from];
    for (; k + 1 < passive.start[from + 1]; ++k) {
      left -= *probability++;
      if (left < 0.0) break;
    }
    return passive.column[k];
  };
  if (options_.sampling == ZSampling::kPassive) {
    const int to = draw(&passive.weight[passive.start[from]]);
    learn(from, value_[to]);
    return to;
  }
  // The importance weight passive / greedy, times z[to], is the row's normaliser whichever state is drawn.
  learn(from, tilt_row(passive, from, value_, greedy_row_));
  return draw(greedy_row_.data());
}

void ZLearner::simulate(std::int64_t transitions) {
  require(transitions >= 0, "transitions is ", transitions, "; it must not be negative");
  for (; transitions > 0; --transitions) {
    if (steps_left_ == 0 || terminal_[state_] || problem_.cost[state_] == kInfinity) {
      state_ = options_.starts[random_() % options_.starts.size()];
      steps_left_ = options_.max_episode_steps;
    }
    state_ = step(state_);
    --steps_left_;
  }
}

void ZLearner::observe(int from, int to) {
  check_index("from", from, problem_.passive.states());
  check_index("to", to, problem_.passive.states());
  require(!terminal_[from], "from is ", from, ", which is terminal");
  learn(from, value_[to]);
}

LmdpSolution ZLearner::solution() const {
  // Not relative: at so loose a tolerance, a value that only ever grows would come to look settled.
  const std::vector<double> updated = first_exit_backup(problem_, value_);
  double residual = 0.0;
  for (std::size_t i = 0; i < value_.size(); ++i) {
    if (updated[i] != value_[i]) residual = std::max(residual, std::abs(updated[i] - value_[i]));
  }
  return {value_, {residual <= options_.tolerance, transitions_, residual}};
}

}  // namespace mppi::inference
