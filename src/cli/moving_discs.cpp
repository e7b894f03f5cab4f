#include "cli/moving_discs.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "io/table.hpp"
#include "mppi/detail/files.hpp"
#include "mppi/math/functions.hpp"

namespace mppi::cli {
namespace {

using detail::require;

constexpr std::size_t kMaxDiscs = 1000;
constexpr std::array<std::string_view, 5> kDiscColumns = {"id", "t", "x", "y", "radius"};

struct DiscLayout {
  char separator;
  std::array<std::size_t, 5> columns{0, 1, 2, 3, 4};
  std::size_t width = 5;
};

/// The layout that a line gives, if it names x and y. "X (m)" and "time_s" are names too.
std::optional<DiscLayout> read_disc_header(const io::Lines& line) {
  DiscLayout layout{io::separator_of(line.text)};
  std::vector<std::string> names;
  for (const std::string_view cell : io::split(line.text, layout.separator)) {
    std::string name = io::lower_case(std::string(cell));
    for (const std::string_view unit : {"(m)", "[m]", "_m", "(s)", "[s]", "_s"}) {
      if (name.ends_with(unit)) name = io::trimmed(name.substr(0, name.size() - unit.size()), " ");
    }
    names.push_back(name == "time" ? "t" : name == "r" ? "radius" : name);
  }
  if (!std::ranges::contains(names, "x") || !std::ranges::contains(names, "y")) return std::nullopt;
  for (std::size_t i = 0; i < kDiscColumns.size(); ++i) {
    const auto count = std::ranges::count(names, kDiscColumns[i]);
    if (count != 1 && line.is_comment) return std::nullopt;
    require(count == 1, "line ", line.number, ": the header has ", count, " columns called '",
            kDiscColumns[i], "', but needs one each of id, t, x, y and radius, in seconds and metres");
    layout.columns[i] = std::ranges::find(names, kDiscColumns[i]) - names.begin();
  }
  layout.width = names.size();
  return layout;
}

std::vector<MovingDisc> parse_discs(std::string_view text) {
  io::require_plain_text(text);
  // All that lies above a header is a title.
  std::optional<DiscLayout> layout;
  io::Lines line(text);
  while (!layout && line.next()) layout = read_disc_header(line);
  if (!layout) line = io::Lines(text);

  std::map<std::string, MovingDisc, std::less<>> discs;
  io::DecimalMarkCheck decimal_marks;
  while (line.next()) {
    if (line.is_comment) continue;
    if (!layout) layout = {io::separator_of(line.text)};
    const io::Cells cells = io::split(line.text, layout->separator);
    require(cells.size() > std::ranges::max(layout->columns) &&
                (cells.size() <= layout->width || cells[layout->width].empty()),
            "line ", line.number, " has ", cells.size(), " columns, but the table has ", layout->width,
            ": id, t, x, y and radius");
    const auto read_number = [&](int column) {
      const std::string_view cell = cells[layout->columns[column]];
      const double number = io::to_number(cell).value_or(std::nan(""));
      require(std::abs(number) <= 1e9, "line ", line.number, ": ", kDiscColumns[column], " is ",
              io::excerpt(cell), ", but must be a number");
      decimal_marks.check(cell, line.number, kDiscColumns[column]);
      return number;
    };
    const DiscState state{read_number(1), {read_number(2), read_number(3)}, read_number(4)};
    require(state.radius > 0, "line ", line.number, ": radius is ", state.radius, ", but must be above 0");
    const std::string id(cells[layout->columns[0]]);
    require(!id.empty(), "line ", line.number, ": id is empty");
    discs[id].states.push_back(state);
    require(discs.size() <= kMaxDiscs, "it has more than the limit of ", kMaxDiscs, " ids");
  }
  require(!discs.empty(), "it has no rows");
  std::vector<MovingDisc> sorted;
  for (auto& [id, disc] : discs) {
    std::ranges::sort(disc.states, {}, &DiscState::time);
    const auto repeated = std::ranges::adjacent_find(disc.states, {}, &DiscState::time);
    if (repeated != disc.states.end())
      require(false, "id ", io::excerpt(id), " has two rows for t = ", repeated->time);
    sorted.push_back(std::move(disc));
  }
  return sorted;
}

}  // namespace

DiscState MovingDisc::get_state(double time) const {
  const auto next = std::ranges::upper_bound(states, time, {}, &DiscState::time);
  if (next == states.begin()) return states.front();
  if (next == states.end()) return states.back();
  const DiscState& last = next[-1];
  const double share = (time - last.time) / (next->time - last.time);
  return {time,
          {std::lerp(last.centre.x, next->centre.x, share), std::lerp(last.centre.y, next->centre.y, share)},
          std::lerp(last.radius, next->radius, share)};
}

std::vector<MovingDisc> read_moving_discs(const std::filesystem::path& file) {
  return io::naming("obstacles ", file,
                    [&] { return parse_discs(detail::read_file(file, io::kMaxTableBytes)); });
}

void add_discs_to_scan(const std::vector<MovingDisc>& discs, double time, const Pose& pose, Scan& scan) {
  for (const MovingDisc& disc : discs) {
    const DiscState state = disc.get_state(time);
    const Pose centre = relative_to(pose, {state.centre.x, state.centre.y, 0});
    const double distance = std::hypot(centre.x, centre.y);
    if (distance - state.radius > scan.max_range || distance <= state.radius) continue;
    const double bearing = std::atan2(centre.y, centre.x);
    for (std::size_t ray = 0; ray < scan.ranges.size(); ++ray) {
      const double along =
          distance * std::cos(scan.first_angle + static_cast<double>(ray) * scan.angle_step - bearing);
      const double squared_half_chord = square(state.radius) - square(distance) + square(along);
      if (along <= 0 || squared_half_chord < 0) continue;
      scan.ranges[ray] =
          std::min(scan.ranges[ray], static_cast<float>(along - std::sqrt(squared_half_chord)));
    }
  }
}

}  // namespace mppi::cli
