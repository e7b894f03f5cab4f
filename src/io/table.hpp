#pragma once

// The lines and cells of a text table, as people save them.

#include <charconv>
#include <optional>
#include <string_view>

#include "io/reading.hpp"

namespace mppi::io {

using Cells = std::vector<std::string_view>;
inline constexpr auto kNowhere = std::string_view::npos;

inline constexpr std::uintmax_t kMaxTableBytes = 1U << 28U;
inline constexpr std::size_t kMaxLineBytes = 1U << 16U;

inline std::string_view trimmed(std::string_view text, std::string_view blanks) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

inline std::size_t find_unquoted(std::string_view text, std::string_view wanted) {
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    quoted = quoted != (text[i] == '"');
    if (!quoted && wanted.find(text[i]) != kNowhere) return i;
  }
  return kNowhere;
}

/// With a space as the separator, a run of spaces is one gap.
inline Cells split(std::string_view text, char separator) {
  Cells cells;
  for (std::size_t end = 0; end != kNowhere; text.remove_prefix(end + 1)) {
    end = find_unquoted(text, {&separator, 1});
    if (separator != ' ' || (end != 0 && !text.empty()))
      cells.push_back(trimmed(text.substr(0, end), " \t\""));
  }
  return cells;
}

/// A comma comes late, because beside another separator it is a decimal mark.
inline char separator_of(std::string_view text) {
  const bool padded_commas = text.find(",\t") != kNowhere;
  for (const char separator : {';', padded_commas ? ',' : '\t', ',', '|'}) {
    if (find_unquoted(text, {&separator, 1}) != kNowhere) return separator;
  }
  return ' ';
}

inline std::optional<double> to_number(std::string_view cell) {
  std::string text(cell.substr(cell.starts_with('+') ? 1 : 0));
  std::ranges::replace(text, ',', '.');
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// Holds a file to one decimal mark: beside 1.5, 1,500 could be 1500.
class DecimalMarkCheck {
 public:
  void check(std::string_view cell, int line, std::string_view column) {
    has_points_ = has_points_ || cell.contains('.');
    has_commas_ = has_commas_ || cell.contains(',');
    if (!has_points_ || !has_commas_) return;
    detail::require(false, "line ", line, ": ", column, " is ", excerpt(cell),
                    ", but the file has both points and commas in its numbers; use one decimal mark");
  }

 private:
  bool has_points_ = false;
  bool has_commas_ = false;
};

inline bool is_number(std::string_view cell) { return to_number(cell).has_value(); }

/// A # at the start or after a blank, unless it is a spreadsheet's sign for a number that it could not find.
inline std::size_t start_of_remark(std::string_view text) {
  const std::size_t mark = find_unquoted(text, "#");
  if (mark == kNowhere || (mark > 0 && text[mark - 1] != ' ' && text[mark - 1] != '\t')) return kNowhere;
  for (const char* error : {"#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NUM!", "#NAME?"}) {
    if (text.substr(mark).starts_with(error)) return kNowhere;
  }
  return text.substr(0, mark).find_last_not_of(" \t") + 1;
}

/// The lines that hold something, one after another.
class Lines {
 public:
  explicit Lines(std::string_view file) : rest_(file.substr(file.starts_with("\xEF\xBB\xBF") ? 3 : 0)) {}

  bool next() {
    while (!rest_.empty()) {
      ++number;
      text = rest_.substr(0, rest_.find_first_of("\r\n"));
      rest_.remove_prefix(text.size());
      rest_.remove_prefix(std::min<std::size_t>(rest_.starts_with("\r\n") ? 2 : 1, rest_.size()));
      detail::require(text.size() <= kMaxLineBytes, "line ", number, " is past the limit of ", kMaxLineBytes,
                      " bytes");
      const std::string_view bare = trimmed(text, " \t");
      const std::size_t remark = start_of_remark(text);
      is_comment = remark == 0 || bare.starts_with("\"#") || bare.starts_with('%') || bare.starts_with("//");
      whole = text;
      text = is_comment ? trimmed(bare, "#%/ ") : text.substr(0, remark);
      if (!trimmed(text, " \t,;|\"").empty()) return true;
    }
    return false;
  }

  int number = 0;
  std::string_view whole;
  std::string_view text;  // without a remark, or the mark of a comment
  bool is_comment = false;

 private:
  std::string_view rest_;
};

inline void require_plain_text(std::string_view text) {
  detail::require(text.find('\0') == kNowhere, "it is not plain text; save it as CSV in UTF-8");
}

}  // namespace mppi::io
