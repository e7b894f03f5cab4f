#pragma once

#include <string>
#include <string_view>

namespace mppi::trace {

/// Appends `pattern`, with `get_text(c)` in place of each `$c`.
template <class GetText>
void append_template(std::string& code, std::string_view pattern, const GetText& get_text) {
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '$') {
      code += get_text(pattern[++i]);
    } else {
      code += pattern[i];
    }
  }
}

}  // namespace mppi::trace
