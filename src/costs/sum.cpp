#include "mppi/costs/sum.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <numeric>

#include "mppi/costs/breakdown.hpp"
#include "mppi/detail/require.hpp"

namespace mppi {
namespace detail {

TermLabel::TermLabel(std::string_view name, float weight) {
  require(!name.empty() && name.size() <= kMaxLetters, "the name of the cost term \"", name, "\" has ",
          name.size(), " bytes, but must have 1 to ", kMaxLetters);
  name.copy(name_, name.size());
  set_weight(weight);
}

void TermLabel::set_weight(float weight) {
  require(weight >= 0 && is_finite(weight), "the weight of the cost term \"", name(), "\" is ", weight,
          ", but must be finite and at least 0");
  weight_ = weight;
  kept_bits_ = weight > 0 ? ~0U : 0U;
}

void require_distinct(std::span<const std::string_view> names) {
  for (const std::string_view name : names)
    require(std::count(names.begin(), names.end(), name) == 1, "two cost terms are named \"", name, "\"");
}

std::size_t find_term(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  std::string known;
  for (const std::string_view other : names) known += concat(known.empty() ? "\"" : ", \"", other, '"');
  throw std::invalid_argument(concat("no cost term is named \"", name, "\": there are ", known));
}

void compare_samples(const std::vector<Breakdown>& samples, Breakdown& plan) {
  if (samples.empty()) return;
  std::vector<const Breakdown*> feasible;
  for (const Breakdown& sample : samples) {
    if (is_finite(sample.total())) feasible.push_back(&sample);
  }
  const auto count = static_cast<double>(std::max<std::size_t>(feasible.size(), 1));
  for (std::size_t i = 0; i < plan.terms.size(); ++i) {
    const auto forbids = [&](const Breakdown& sample) { return !is_finite(sample.terms[i].total()); };
    plan.terms[i].forbidden = static_cast<float>(std::count_if(samples.begin(), samples.end(), forbids)) /
                              static_cast<float>(samples.size());
    double mean = 0;
    for (const Breakdown* sample : feasible) mean += sample->terms[i].total() / count;
    double variance = 0;
    for (const Breakdown* sample : feasible) variance += square(sample->terms[i].total() - mean) / count;
    plan.terms[i].spread = static_cast<float>(std::sqrt(variance));
  }
}

}  // namespace detail

float TermCost::total() const { return std::accumulate(steps.begin(), steps.end(), terminal); }

float Breakdown::total() const {
  float sum = 0;
  for (const TermCost& term : terms) sum += term.total();
  return sum;
}

const TermCost& Breakdown::operator[](std::string_view name) const {
  std::vector<std::string_view> names;
  names.reserve(terms.size());
  for (const TermCost& term : terms) names.emplace_back(term.name);
  return terms[detail::find_term(names, name)];
}

std::ostream& operator<<(std::ostream& out, const Breakdown& breakdown) {
  int width = 5;
  for (const TermCost& term : breakdown.terms) width = std::max(width, static_cast<int>(term.name.size()));
  std::ostringstream table;  // leaves the caller's formatting alone
  table.precision(4);
  const auto row = [&](std::string_view name, const auto&... cells) {
    table << std::left << std::setw(width) << name << std::right;
    ((table << std::setw(11) << cells), ...);
    table << '\n';
  };
  row("term", "weight", "cost", "spread", "forbids");
  for (const TermCost& term : breakdown.terms) {
    row(term.name, term.weight, term.total(), term.spread,
        detail::concat(std::lround(100 * term.forbidden), '%'));
  }
  row("total", "", breakdown.total());
  return out << table.str();
}

}  // namespace mppi
