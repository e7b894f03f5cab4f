#pragma once

#include <string_view>

#include "mppi/learned/arrays.hpp"

namespace mppi::io {

/// The shape and values in the bytes of a .npy file. Throws std::invalid_argument with the cause.
NamedArray parse_npy(std::string_view bytes);

}  // namespace mppi::io
