#include "checks.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <stdexcept>

namespace mppi::inference::discrete {

void refuse(std::initializer_list<MessagePart> message) {
  std::ostringstream text;
  text.precision(10);
  for (const MessagePart& part : message) std::visit([&](const auto& value) { text << value; }, part);
  throw std::invalid_argument(text.str());
}

void check_number(std::string_view name, std::size_t index, double number, Infinity allowed) {
  if (std::abs(number) <= kMaxMagnitude) return;
  const Infinity sign = number > 0.0 ? Infinity::kPositive : Infinity::kNegative;
  const char* const alternatives[] = {"", " or +infinity", " or -infinity"};
  require(std::isinf(number) && sign == allowed, name, "[", index, "] is ", number,
          "; it must be a number within +-", kMaxMagnitude, alternatives[static_cast<int>(allowed)]);
}

void check_numbers(std::string_view name, const std::vector<double>& numbers, int size, Infinity allowed) {
  require(std::ssize(numbers) == size, name, " has ", numbers.size(), " entries; it must have ", size);
  for (std::size_t i = 0; i < numbers.size(); ++i) check_number(name, i, numbers[i], allowed);
}

void check_index(std::string_view name, int index, int size) {
  require(index >= 0 && index < size, name, " is ", index, "; it must be from 0 to ", size - 1);
}

void check_count(std::string_view name, std::int64_t count, std::int64_t most) {
  require(count >= 1 && count <= most, name, " is ", count, "; it must be from 1 to ", most);
}

void check_positive(std::string_view name, double number) {
  require(number > 0.0 && std::isfinite(number), name, " is ", number, "; it must be positive and finite");
}

void check_table_size(std::int64_t rows, std::int64_t width) {
  constexpr std::int64_t kRowOverhead = 8;  // a short vector takes about this much room all the same
  require(rows <= kMaxTableEntries / std::max(width, kRowOverhead), "the problem needs ", rows, " rows of ",
          width, " numbers, which is past the limit of ", kMaxTableEntries, " in all");
}

void check_square(const TransitionMatrix& passive) {
  require(passive.rows() > 0 && passive.rows() == passive.states(), "passive is ", passive.rows(), " x ",
          passive.states(), "; it must be square and not empty");
}

void check(const BellmanOptions& options) {
  check_positive("tolerance", options.tolerance);
  check_positive("max_iterations", options.max_iterations);
  require(options.max_factor_entries >= 0, "max_factor_entries is ", options.max_factor_entries,
          "; it must not be negative");
}

void check(const FiniteHorizonProblem& problem) {
  check_square(problem.passive);
  const int states = problem.passive.states();
  require(problem.horizon >= 0, "horizon is ", problem.horizon, "; it must not be negative");
  check_table_size(std::int64_t{problem.horizon} + 1, states);
  const auto rows = std::ssize(problem.running_cost);
  require(rows == 1 || rows == problem.horizon, "running_cost has ", rows, " rows; it must have 1 or ",
          problem.horizon, ", the horizon");
  for (const auto& row : problem.running_cost)
    check_numbers("running_cost", row, states, Infinity::kPositive);
  check_numbers("final_cost", problem.final_cost, states, Infinity::kPositive);
}

std::vector<bool> check(const FirstExitProblem& problem) {
  check_square(problem.passive);
  const int states = problem.passive.states();
  check_numbers("cost", problem.cost, states, Infinity::kPositive);
  require(!problem.terminals.empty(), "terminals is empty; a first-exit problem needs one");
  std::vector<bool> terminal(states);
  for (const int state : problem.terminals) {
    check_index("a terminal state", state, states);
    terminal[state] = true;
  }
  for (int i = 0; i < states; ++i) {
    require(terminal[i] || problem.cost[i] >= 0.0, "cost[", i, "] is ", problem.cost[i],
            "; only a terminal state may have a negative cost");
  }
  return terminal;
}

}  // namespace mppi::inference::discrete
