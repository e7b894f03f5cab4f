#include "mppi/inference/transition_matrix.hpp"

#include <algorithm>
#include <utility>

#include "checks.hpp"
#include "sparse.hpp"

namespace mppi::inference {

using namespace discrete;

namespace {

void check_shape(std::int64_t rows, std::int64_t states, std::int64_t entries) {
  check_count("the number of states", states, kMaxStates);
  check_count("the number of transitions", entries, kMaxTransitions);
  require(rows >= 1 && rows <= entries, "there are ", rows, " rows and ", entries,
          " transitions; every row needs one, to sum to 1");
}

SparseRows compress(int rows, int states, const std::vector<Transition>& transitions) {
  check_shape(rows, states, std::ssize(transitions));
  for (const Transition& transition : transitions) check_index("a transition's from", transition.from, rows);
  return group_by_row(rows, [&](const auto& emit) {
    for (const auto& [from, to, probability] : transitions) emit(from, to, probability);
  });
}

}  // namespace

TransitionMatrix::TransitionMatrix(int states, const std::vector<Transition>& transitions)
    : TransitionMatrix(states, states, transitions) {}

TransitionMatrix::TransitionMatrix(int rows, int states, const std::vector<Transition>& transitions)
    : TransitionMatrix(compress(rows, states, transitions), states) {}

TransitionMatrix::TransitionMatrix(SparseRows rows, int states) : entries_(std::move(rows)), states_(states) {
  constexpr double kRowSumSlack = 1e-6;  // admits probabilities that were computed in float
  auto& [start, column, weight] = entries_;
  check_shape(std::ssize(start) - 1, states, std::ssize(column));
  require(start.front() == 0 && std::ranges::is_sorted(start) && start.back() == std::ssize(column) &&
              column.size() == weight.size(),
          "start must rise from 0 to the common size of column and weight");

  // Rows only shrink, so each is written back over the storage that has been read.
  std::vector<std::pair<int, double>> row;
  int kept = 0;
  for (int i = 0; i < entries_.rows(); ++i) {
    row.clear();
    double sum = 0.0;
    for (int k = start[i]; k < start[i + 1]; ++k) {
      check_index("a transition's to", column[k], states);
      require(weight[k] >= 0.0, "the probability from ", i, " to ", column[k], " is ", weight[k],
              "; it must be from 0 to 1");
      if (weight[k] > 0.0) row.emplace_back(column[k], weight[k]);
      sum += weight[k];
    }
    require(std::abs(sum - 1.0) <= kRowSumSlack, "row ", i, " sums to ", sum, "; it must sum to 1");
    std::ranges::sort(row);
    start[i] = kept;
    for (const auto& [to, probability] : row) {
      if (kept == start[i] || column[kept - 1] != to) {
        column[kept] = to;
        weight[kept++] = 0.0;
      }
      weight[kept - 1] += probability / sum;
    }
  }
  start.back() = kept;
  column.resize(kept);
  weight.resize(kept);
}

TransitionMatrix TransitionMatrix::from_dense(const Table& rows) {
  require(!rows.empty(), "the matrix has no rows");
  const auto states = static_cast<int>(rows.front().size());
  SparseRows entries;
  for (const auto& row : rows) {
    check_numbers("a row", row, states, Infinity::kNone);
    for (int to = 0; to < states; ++to) entries.add(to, row[to]);
    entries.end_row();
  }
  return {std::move(entries), states};
}

double TransitionMatrix::operator()(int from, int to) const {
  check_index("from", from, rows());
  check_index("to", to, states_);
  const auto columns = entries_.column.begin();
  const auto end = columns + entries_.start[from + 1];
  const auto found = std::lower_bound(columns + entries_.start[from], end, to);
  return found != end && *found == to ? entries_.weight[found - columns] : 0.0;
}

}  // namespace mppi::inference
