#pragma once

#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace mppi::detail {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.precision(7);
  (text << ... << parts);
  return text.str();
}

/// Throws std::invalid_argument with the parts as its message, unless the condition holds.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) throw std::invalid_argument(concat(parts...));
}

/// The same, unless the value is in the range, which NaN never is.
template <class Name, class Value>
void require_between(const Name& name, Value value, std::type_identity_t<Value> lowest,
                     std::type_identity_t<Value> highest) {
  require(value >= lowest && value <= highest, name, " is ", value, ", but must be from ", lowest, " to ",
          highest);
}

}  // namespace mppi::detail
