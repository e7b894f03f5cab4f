#pragma once

#include "cli/navigate.hpp"

namespace mppi::cli {

/// The whole of the `mppi` program.
ExitStatus run_program(int count, const char* const* arguments, const Console& console);

}  // namespace mppi::cli
