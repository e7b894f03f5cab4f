#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <iostream>

#include "bindings.hpp"
#include "cli/program.hpp"

namespace mppi::python {

void bind_command_line(nb::module_& module) {
  module.def("run_program", [](const std::vector<nb::bytes>& arguments) {
    // In a module, a static libstdc++ does not construct std::cout by itself.
    const std::ios_base::Init streams;
    std::vector<const char*> pointers;
    pointers.reserve(arguments.size());
    for (const nb::bytes& argument : arguments) pointers.push_back(argument.c_str());
    const auto status = cli::run_program(static_cast<int>(pointers.size()), pointers.data(),
                                         {std::cout, std::cerr, isatty(STDERR_FILENO) != 0});
    std::cout.flush();
    return static_cast<int>(status);
  });
}

}  // namespace mppi::python
