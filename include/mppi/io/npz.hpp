#pragma once

#include <filesystem>
#include <string_view>

#include "mppi/learned/arrays.hpp"

namespace mppi::io {

/// Reads what numpy.savez or savez_compressed wrote: arrays of float32 or float64, in C or Fortran order.
/// With a `prefix`, it reads only the arrays whose names begin with that.
/// Throws std::invalid_argument, naming the file and the cause. Link `mppi::io`.
Arrays read_npz(const std::filesystem::path& file, std::string_view prefix = "");

}  // namespace mppi::io
