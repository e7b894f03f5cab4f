#include "mppi/io/path_file.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <ranges>

#include "io/table.hpp"
#include "mppi/detail/files.hpp"

namespace mppi::io {
namespace {

using detail::concat;
using detail::require;

/// The column of one axis: "x", "X (m)", "x_m" and "pose.position.x" all name x.
std::optional<std::size_t> column_named(const Cells& names, const std::string& axis,
                                        const std::string& bearing, int line) {
  std::vector<std::size_t> found;
  for (std::size_t column = 0; column < names.size(); ++column) {
    std::string words = lower_case(concat(" ", names[column], " "));
    std::ranges::replace_if(words, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
    const auto has_any = [&](std::initializer_list<std::string> wanted) {
      return std::ranges::any_of(
          wanted, [&](const std::string& word) { return words.find(concat(" ", word, " ")) != kNowhere; });
    };
    if (!has_any({axis, "t" + axis, "p" + axis, "pos" + axis, axis + "pos", "position" + axis, bearing,
                  bearing + "ing"}) ||
        has_any({"orientation", "quat", "q", "normvec", "twist", "velocity", "vel", "v", "acc", "a"}))
      continue;
    // "px" by itself is a position's x, and beside an axis it is pixels.
    require(!has_any({"mm", "cm", "km", "ft", "feet", "pixels"}) && !(has_any({"px"}) && has_any({axis})),
            "line ", line, ": the column ", excerpt(names[column]), " must be in metres");
    if (trimmed(words, " ") == axis) return column;
    found.push_back(column);
  }
  if (found.empty()) return std::nullopt;
  require(found.size() == 1, "line ", line, ": both ", excerpt(names[found[0]]), " and ",
          excerpt(names[found.back()]), " could be ", axis, "; call one of them just '", axis, "'");
  return found[0];
}

/// How to read the rows.
struct Layout {
  char separator = ',';
  std::size_t x = 0;
  std::size_t y = 1;
  std::size_t filled = 0;  // up to the first row's last number
  std::size_t width = 0;   // of the header, or else of the first row
  bool has_header = false;

  bool has_point(const Cells& cells) const {
    return cells.size() > std::max(x, y) && is_number(cells[x]) && is_number(cells[y]);
  }

  /// A # within a label, as in "Bay #1", starts no remark if the point comes after it.
  Cells split_row(const Lines& line) const {
    const Cells cells = split(line.text, separator);
    const Cells all = split(line.whole, separator);
    return !has_point(cells) && has_point(all) ? all : cells;
  }
};

/// The layout that a line gives, if it names x and y.
std::optional<Layout> read_header(const Lines& line) {
  const char separator = separator_of(line.text);
  const Cells names = split(line.text, separator);
  const auto x = column_named(names, "x", "east", line.number);
  const auto y = column_named(names, "y", "north", line.number);
  if (!x || !y || x == y) return std::nullopt;
  return Layout{.separator = separator, .x = *x, .y = *y, .width = names.size(), .has_header = true};
}

/// Whether the line names x and y in columns of their own, and is not a sentence about them.
bool is_header(const Lines& line) {
  if (line.is_comment) return false;
  const Cells names = split(line.text, separator_of(line.text));
  const auto names_axis = [&](const std::string& axis, const std::string& bearing) {
    return std::ranges::any_of(names, [&](std::string_view name) {
      return name.size() <= 24 && column_named({name}, axis, bearing, line.number);
    });
  };
  return !std::ranges::any_of(names, is_number) && names_axis("x", "east") && names_axis("y", "north") &&
         read_header(line);
}

/// Gives the layout the first separator under which the row has a point, since a label may hold another.
bool choose_separator(Layout& layout, const Lines& row) {
  for (const char separator : {layout.separator, separator_of(row.text), ';', '\t', ',', '|', ' '}) {
    layout.separator = separator;
    if (layout.has_point(layout.split_row(row))) return true;
  }
  layout.separator = separator_of(row.text);
  return false;
}

bool starts_the_data(const Lines& line) {
  if (line.is_comment) return false;
  const char separator = separator_of(line.whole);
  const Cells cells = split(line.whole, separator);
  const auto number_count = std::ranges::count_if(cells, is_number);
  const bool is_prose = separator == ' ' && 2 * number_count <= std::ssize(cells);
  Layout layout{.separator = separator_of(line.text)};
  return choose_separator(layout, line) ||
         (!is_prose && (number_count >= 2 || is_number(cells[0]) || (number_count == 1 && cells[0].empty())));
}

/// Whether the first name is that of a time or an index, as in a log or a trajectory.
bool starts_with_time(const Cells& names) {
  const std::string name = lower_case(std::string(names[0]));
  return name == "t" || name == "id" || name == "index" || name.contains("time") || name.contains("stamp");
}

/// `above` holds the titles, comments and header that come before `first`, the first row of data.
Layout layout_of(const std::vector<Lines>& above, const Lines& first) {
  const auto fit_to_row = [&](Layout layout) {
    choose_separator(layout, first);
    const Cells row = layout.split_row(first);
    layout.filled = row.rend() - std::ranges::find_if(std::views::reverse(row), is_number);
    layout.width = std::max(layout.width, row.size());
    return layout;
  };
  const Layout bare = fit_to_row({.separator = separator_of(first.text)});
  const Lines* unnamed = nullptr;
  for (const Lines& line : std::views::reverse(above)) {
    const Cells names = split(line.text, separator_of(line.text));
    const bool fits = names.size() >= bare.filled && names.size() <= bare.width;
    if (line.is_comment && !fits) continue;
    if (const std::optional<Layout> header = read_header(line)) {
      if (unnamed != nullptr) break;
      const Layout layout = fit_to_row(*header);
      require(names.size() >= layout.filled, "line ", first.number, " has ", layout.filled,
              " values, but the header on line ", line.number, " names ", names.size(),
              "; with decimal commas, put semicolons between the columns");
      return layout;
    }
    require(!fits || names.size() < 3 || !starts_with_time(names), "line ", line.number,
            ": the first column is ", excerpt(names[0]),
            ", and none is called x or y; name those two in the header");
    const auto named = std::count_if(names.begin(), names.end(), [](auto name) { return !name.empty(); });
    const bool tabular = fits && named >= 2 && separator_of(line.text) == bare.separator;
    if (!line.is_comment && tabular && unnamed == nullptr) unnamed = &line;
  }
  if (unnamed != nullptr) {
    require(false, "line ", unnamed->number, ": ", excerpt(unnamed->text),
            " is neither a point nor a header that names x and y; if it is a remark, begin it with #");
  }
  return bare;
}

/// Without a header, a first column that only rises may be a time or an index. It is taken for x only if the
/// third column fits that reading: it is the heading, or a constant such as a height.
void refuse_possible_timestamps(const std::vector<Waypoint>& points,
                                const std::vector<double>& third_column) {
  if (points.size() < 3 || third_column.size() != points.size()) return;
  const double first_step = points[1].x - points[0].x;
  bool has_even_steps = true;
  bool is_constant = true;
  std::size_t heading_count = 0;
  for (std::size_t i = 1; i < points.size(); ++i) {
    const double step = points[i].x - points[i - 1].x;
    if (!(step > 0)) return;
    has_even_steps = has_even_steps && std::abs(step - first_step) <= 0.01 * first_step;
    is_constant = is_constant && third_column[i] == third_column[0];
    const double heading = std::atan2(points[i].y - points[i - 1].y, step);
    const auto is_heading = [&](double angle) {
      return std::abs(std::remainder(angle - heading, 2 * std::numbers::pi)) < 0.1;
    };
    heading_count += is_heading(third_column[i]) || is_heading(third_column[i - 1]) ? 1 : 0;
  }
  require(10 * heading_count >= 9 * (points.size() - 1) || (is_constant && !has_even_steps),
          "its first column only rises, so it could be x or a timestamp; add a header such as 'x,y,z' or "
          "'t,x,y'");
}

bool is_summary_label(std::string_view cell) {
  constexpr std::string_view kLabels[] = {"total", "totals", "grand total", "sum", "mean", "average"};
  return cell.size() < 16 && std::ranges::contains(kLabels, lower_case(std::string(trimmed(cell, " :"))));
}

/// Reads the points.
class Rows {
 public:
  explicit Rows(const Layout& layout) : layout_(layout) {}

  Waypoint read(const Lines& line) {
    const Cells cells = layout_.split_row(line);
    const std::size_t needed = std::max({layout_.x + 1, layout_.y + 1, layout_.filled});
    require(cells.size() >= needed, "line ", line.number, " has only ", cells.size(), " of ", needed,
            " columns; is the file cut short, or does its separator change?");
    require(cells.size() <= layout_.width || !is_number(cells[layout_.width]), "line ", line.number,
            " has more than the ", layout_.width, " columns of the lines before it");
    require(!is_summary_label(cells[0]), "line ", line.number, ": a row called ", excerpt(cells[0]),
            " looks like a spreadsheet's summary, not a point; remove or rename it");
    if (!layout_.has_header && cells.size() > 2 && is_number(cells[2]))
      third_column.push_back(*to_number(cells[2]));
    return {coordinate(cells[layout_.x], "x", line.number), coordinate(cells[layout_.y], "y", line.number)};
  }

  /// A comment that is a whole row with a label such as "#3" could be either.
  void check_comment(const Lines& line) const {
    const Cells cells = split(line.whole, layout_.separator);
    const bool is_label = cells[0].size() > 1 && cells[0][0] == '#' && is_number(cells[0].substr(1));
    require(!is_label || layout_.x == 0 || layout_.y == 0 || !layout_.has_point(cells), "line ", line.number,
            ": ", excerpt(line.whole),
            " could be a point or a comment; remove its #, or put a space after it");
  }

  std::vector<double> third_column;  // of a file without a header

 private:
  double coordinate(std::string_view cell, const char* axis, int line) {
    const double number = to_number(cell).value_or(std::nan(""));
    require(std::abs(number) <= 1e9, "line ", line, ": ", axis, " is ", excerpt(cell),
            ", but must be a number of metres, such as 1.25");
    decimal_marks_.check(cell, line, axis);
    return number;
  }

  Layout layout_;
  DecimalMarkCheck decimal_marks_;
};

std::vector<Waypoint> parse(std::string_view text) {
  require_plain_text(text);
  constexpr std::size_t kMostLinesAbove = 1000;
  Lines line(text);
  std::vector<Lines> above;
  // After the header, each line is a point or an error.
  for (bool has_header = false;; above.push_back(line)) {
    require(line.next(), "it has no row with numbers for x and y");
    if (is_header(line)) {
      has_header = true;
    } else if (has_header ? !line.is_comment : starts_the_data(line)) {
      break;
    }
    if (above.size() == kMostLinesAbove) above.erase(above.begin(), above.begin() + kMostLinesAbove / 2);
  }
  Rows rows(layout_of(above, line));
  for (const Lines& comment : above) rows.check_comment(comment);
  std::vector<Waypoint> points = {rows.read(line)};
  while (line.next()) line.is_comment ? rows.check_comment(line) : points.push_back(rows.read(line));
  refuse_possible_timestamps(points, rows.third_column);
  require(std::ranges::any_of(points, [&](const Waypoint& point) { return point != points[0]; }),
          "it has only one point, but a path needs two different ones");
  return points;
}

}  // namespace

std::vector<Waypoint> read_path(const std::filesystem::path& file) {
  return naming("path ", file, [&] { return parse(detail::read_file(file, kMaxTableBytes)); });
}

}  // namespace mppi::io
