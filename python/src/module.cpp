#include "bindings.hpp"

NB_MODULE(_core, module) {  // NOLINT: the macro's own code
  using namespace mppi::python;
  // A controller in a module's globals may outlive this module at exit.
  nb::set_leak_warnings(false);
  module.attr("VERSION") = MPPI_VERSION;
  bind_results(module);
  bind_options(module);
  bind_navigation(module);
  bind_tracing(module);
  bind_controllers(module);
  bind_inference(module);
  bind_command_line(module);
}
