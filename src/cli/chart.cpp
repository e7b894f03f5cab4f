#include "cli/chart.hpp"

#include <algorithm>
#include <cmath>

#include "mppi/detail/require.hpp"

namespace mppi::cli {

double round_step(double most) {
  const double power = std::pow(10, std::floor(std::log10(most)));
  return power * (most >= 5 * power ? 5 : most >= 2 * power ? 2 : 1);
}

Chart::Chart(std::string title, std::vector<Dot> values, int width, int top)
    : title_(std::move(title)),
      values_(std::move(values)),
      top_left_{70, top + 34.0},
      bottom_right_{width - 30.0, top + kHeight - 28.0} {
  constexpr double kLeastSpan = 0.01;
  across_.high = std::max(values_.back().x, kLeastSpan);
  across_.step = round_step(across_.high / 5);
  for (const Dot& value : values_) {
    up_.low = std::min(up_.low, value.y);
    up_.high = std::max(up_.high, value.y);
  }
  // A little room keeps a curve that rests on a limit off the edge, and lets that limit have its tick.
  const double room = 0.05 * std::max(up_.high - up_.low, kLeastSpan);
  up_ = {up_.low - room, up_.high + room, round_step((up_.high - up_.low + 2 * room) / 2.2)};
}

void Chart::draw(Canvas& canvas, Colour colour) const {
  constexpr double kFaint = 0.15;
  canvas.text({top_left_.x, top_left_.y - 16}, title_, 0);
  for (const double tick : across_.ticks()) {
    const Dot foot = to_pixels({tick, up_.low});
    canvas.line(foot, {foot.x, top_left_.y}, 1, kInk, kFaint);
    canvas.text({foot.x, foot.y + 14}, detail::concat(tick), 0.5);
  }
  for (const double tick : up_.ticks()) {
    const Dot side = to_pixels({0, tick});
    canvas.line(side, {bottom_right_.x, side.y}, 1, kInk, tick == 0 ? 3 * kFaint : kFaint);
    canvas.text({side.x - 8, side.y}, detail::concat(tick), 1);
  }
  for (std::size_t i = 1; i < values_.size(); ++i) canvas.line(place_of(i - 1), place_of(i), 1.5, colour);
}

std::vector<double> Chart::Axis::ticks() const {
  std::vector<double> ticks;
  for (auto count = static_cast<int>(std::ceil(low / step)); count * step <= high; ++count)
    ticks.push_back(count * step);
  return ticks;
}

Dot Chart::to_pixels(Dot value) const {
  return {std::lerp(top_left_.x, bottom_right_.x, value.x / across_.high),
          std::lerp(bottom_right_.y, top_left_.y, (value.y - up_.low) / (up_.high - up_.low))};
}

}  // namespace mppi::cli
