#include <unistd.h>

#include <iostream>

#include "cli/program.hpp"

int main(int count, char** arguments) {
  return mppi::cli::run_program(count, arguments, {std::cout, std::cerr, isatty(STDERR_FILENO) != 0});
}
