// Input checks of the discrete solvers. Each throws std::invalid_argument naming the cause.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <variant>
#include <vector>

#include "mppi/inference/lmdp.hpp"

namespace mppi::inference::discrete {

using MessagePart = std::variant<std::string_view, std::int64_t, std::size_t, double>;

[[noreturn]] void refuse(std::initializer_list<MessagePart> message);

/// Unlike detail::require, this prints enough digits to show a sum of probabilities that just misses 1.
template <class... Parts>
void require(bool condition, const Parts&... message) {
  if (!condition) refuse({MessagePart(message)...});
}

/// The largest finite magnitude accepted: sums of such numbers over any path stay finite.
inline constexpr double kMaxMagnitude = 1e290;

enum class Infinity { kNone, kPositive, kNegative };

void check_number(std::string_view name, std::size_t index, double number, Infinity allowed);
void check_numbers(std::string_view name, const std::vector<double>& numbers, int size, Infinity allowed);
void check_index(std::string_view name, int index, int size);
void check_count(std::string_view name, std::int64_t count, std::int64_t most);
void check_positive(std::string_view name, double number);
/// Refuses `rows` vectors of `width` numbers if they pass kMaxTableEntries.
void check_table_size(std::int64_t rows, std::int64_t width);
void check_square(const TransitionMatrix& passive);
void check(const BellmanOptions& options);
void check(const FiniteHorizonProblem& problem);
/// Returns whether each state is terminal.
std::vector<bool> check(const FirstExitProblem& problem);

}  // namespace mppi::inference::discrete
