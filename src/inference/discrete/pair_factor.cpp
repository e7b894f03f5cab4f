#include "pair_factor.hpp"

#include <utility>

#include "checks.hpp"
#include "sparse.hpp"

namespace mppi::inference::discrete {

namespace {

SparseRows by_first_state(const std::vector<JointCost>& costs, int first_states, int second_states) {
  for (std::size_t k = 0; k < costs.size(); ++k) {
    check_index("first_state", costs[k].first_state, first_states);
    check_index("second_state", costs[k].second_state, second_states);
    check_number("an interaction's costs", k, costs[k].cost, Infinity::kPositive);
  }
  const SparseRows by_second = group_by_row(second_states, [&](const auto& emit) {
    for (const auto& [first, second, cost] : costs) emit(second, first, cost);
  });
  SparseRows rows = transpose(by_second, first_states);  // which also sorts each row
  for (int i = 0; i < first_states; ++i) {
    for (int k = rows.start[i] + 1; k < rows.start[i + 1]; ++k) {
      require(rows.column[k] != rows.column[k - 1], "an interaction lists the states (", i, ", ",
              rows.column[k], ") twice");
    }
  }
  return rows;
}

}  // namespace

PairFactor::PairFactor(const std::vector<JointCost>& costs, int first_states, int second_states)
    : PairFactor(by_first_state(costs, first_states, second_states), second_states) {}

PairFactor::PairFactor(SparseRows cost, int sender_states)
    : cost_(std::move(cost)), change_(cost_.weight), sender_states_(sender_states) {
  for (double& entry : change_) entry = std::expm1(-entry);
}

PairFactor PairFactor::reversed() const { return {transpose(cost_, sender_states_), cost_.rows()}; }

double PairFactor::sum_in_logarithms(int row, const std::vector<double>& cavity) const {
  SoftMin sum;
  int k = cost_.start[row];
  for (int j = 0; j < sender_states_; ++j) {
    const bool listed = k < cost_.start[row + 1] && cost_.column[k] == j;
    sum.add(cavity[j] + (listed ? cost_.weight[k++] : 0.0));
  }
  return sum.value();
}

std::vector<double> PairFactor::message(std::vector<double> cavity) const {
  // A row's sum is 1 plus a correction for each listed pair. If the corrections cancel most of the 1, or
  // overflow, the row is summed term by term.
  constexpr double kSmallestSafeSum = 1e-3;
  constexpr double kLargestSafeSum = 1e280;
  std::vector<double> probability(cavity.size());
  const double total = normalise(cavity, probability);
  for (double& entry : cavity) entry -= total;
  std::vector<double> result(cost_.rows());
  for (int i = 0; i < cost_.rows(); ++i) {
    double sum = 1.0;
    for (int k = cost_.start[i]; k < cost_.start[i + 1]; ++k)
      sum += change_[k] * probability[cost_.column[k]];
    if (sum == 1.0) continue;
    result[i] =
        sum > kSmallestSafeSum && sum < kLargestSafeSum ? -std::log(sum) : sum_in_logarithms(i, cavity);
  }
  return result;
}

}  // namespace mppi::inference::discrete
