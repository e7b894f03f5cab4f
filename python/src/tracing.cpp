// The graph, the code generators and their results, for mppi/_tracing.py and mppi/_program.py.

#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <bit>

#include "bindings.hpp"
#include "cuda_runtime.hpp"
#include "mppi/detail/require.hpp"
#include "trace/cuda_source.hpp"
#include "trace/functions.hpp"
#include "trace/part.hpp"
#include "trace/traced_problem.hpp"

namespace mppi::python {
namespace {

using trace::NodeId;
using trace::Op;
using trace::Program;
using trace::TracedFunction;
using Nodes = std::vector<NodeId>;

void bind_graph(nb::module_& module) {
  module.attr("MAX_STATE_DIM") = trace::kMaxRolloutValues;
  module.def("constraint_cost", mppi::constraint_cost<float>);
  module.attr("FUNCTION_NAMES") = trace::get_function_names();
  nb::class_<trace::Values>(module, "Values")
      .def("copy", [](const trace::Values& values) { return values; })
      .def("write_words", [](trace::Values& values, std::size_t first, const InputArray<double>& words) {
        detail::require(first + words.size() <= values.words.size(), "the values belong to another graph");
        std::ranges::transform(std::span(words.data(), words.size()), values.words.data() + first,
                               [](double word) { return static_cast<float>(word); });
      });
  nb::class_<trace::CallSite>(module, "CallSite").def("write_values", &trace::CallSite::write_values);

  const auto add_input = [](Op op) {
    return [op](TracedFunction& self, int index) { return self.graph.add_input(op, index); };
  };
  nb::class_<TracedFunction>(module, "TracedFunction")
      .def(nb::init<>())
      .def("add_state", add_input(Op::kState))
      .def("add_control", add_input(Op::kControl))
      .def("add_word", add_input(Op::kWord))
      .def("add_constant", [](TracedFunction& self,
                              double value) { return self.graph.add_constant(static_cast<float>(value)); })
      .def("add_step_index",
           [](TracedFunction& self) {
             return self.graph.add(
                 {Op::kToFloat, {self.graph.add({Op::kStepIndex}), trace::kNoNode, trace::kNoNode}});
           })
      .def("allocate_words",
           [](TracedFunction& self, std::size_t count) {
             std::vector<float>& words = self.graph.values.words;
             words.resize(words.size() + count);
             return words.size() - count;
           })
      .def("apply", [](TracedFunction& self, std::string_view name,
                       const Nodes& arguments) { return trace::apply_function(self.graph, name, arguments); })
      .def("solve",
           [](TracedFunction& self, const std::vector<Nodes>& augmented) {
             return trace::solve_linear_system(self.graph, augmented);
           })
      .def("to_number", [](TracedFunction& self, NodeId id) { return trace::to_number(self.graph, id); })
      .def("add_call",
           [](TracedFunction& self, const std::shared_ptr<const trace::Part>& part, const Nodes& state,
              const Nodes& control, float dt, int horizon) {
             trace::CallSite site{
                 {static_cast<int>(state.size()), static_cast<int>(control.size()), dt, horizon}};
             Nodes outputs = self.add_call(trace::trace_part(part, site.signature), state, control, site);
             return std::pair(std::move(outputs), std::move(site));
           })
      .def("add_term", [](TracedFunction& self, std::string name, NodeId running,
                          NodeId terminal) { self.terms.push_back({std::move(name), running, terminal}); })
      .def("copy_values", [](const TracedFunction& self) { return self.graph.values; })
      .def_prop_ro("memory_dim", [](const TracedFunction& self) { return self.next_memory.size(); })
      .def_rw("outputs", &TracedFunction::outputs);

  nb::class_<trace::Part>(module, "Part")
      .def_ro("depends_on_step", &trace::Part::depends_on_step)
      .def("evaluate", [](const std::shared_ptr<const trace::Part>& part, const std::vector<float>& state,
                          const std::vector<float>& control, int index, float time, float dt) {
        return trace::evaluate_part(part, state, control, {index, time, dt});
      });
}

/// A controller that asks for these kernels is told why there are none, unless they have been loaded.
struct TracedKernels : detail::CudaProblem {
  template <class Backend, class Config>
  static std::unique_ptr<Backend> refuse(const CudaProblem& problem, const Config& /*config*/) {
    throw std::runtime_error(static_cast<const TracedKernels&>(problem).unavailable_reason);
  }

  explicit TracedKernels(const Program& program)
      : CudaProblem{.layout = {trace::ImageLayout(program.model.graph.values).size, alignof(void*),
                               trace::ImageLayout(program.cost.graph.values).size, alignof(void*)},
                    .write_model_image = trace::write_image,
                    .write_cost_image = trace::write_image,
                    .make_backend = refuse,
                    .make_device_batch = refuse} {}

  std::string unavailable_reason;
  std::shared_ptr<void> library;
};

trace::PackShape get_pack_shape(const Program& program, const std::string& simd) {
  nb::dict keywords;
  keywords["simd"] = simd;
  const Simd requested = parse_options(keywords).simd;
  return trace::choose_pack_shape(program, is_available(requested) ? requested : Simd::kScalar);
}

/// `compile(text, optimizes)` gives a function from a name to its address, which owns the code.
std::shared_ptr<trace::CompiledProgram> make_compiled_program(const std::shared_ptr<const Program>& program,
                                                              const std::string& simd,
                                                              const nb::callable& compile,
                                                              const std::shared_ptr<TracedKernels>& kernels) {
  const trace::PackShape pack_shape = get_pack_shape(*program, simd);
  nb::list owners;
  const auto get_functions = [&](const trace::PackShape& shape) {
    const trace::LlvmModule module = trace::generate_llvm_module(*program, shape);
    // Beside the packs, single rollouts are few.
    const nb::object get_address = compile(module.text, !module.is_large || shape.simd == pack_shape.simd);
    owners.append(get_address);
    trace::RolloutFunctions functions{.advances_one_step = module.is_large};
    const auto look_up = [&]<class Function>(const char* name, Function*& function) {
      function = std::bit_cast<Function*>(nb::cast<std::uintptr_t>(get_address(name)));
    };
    look_up("start", functions.start);
    look_up("advance", functions.advance);
    look_up("finish", functions.finish);
    return functions;
  };
  // Every owner releases it with the GIL held.
  return {
      new trace::CompiledProgram{program, pack_shape, get_functions(pack_shape), get_functions({}), kernels},
      [owners](const trace::CompiledProgram* compiled) { delete compiled; }};
}

void bind_programs(nb::module_& module) {
  nb::class_<Program>(module, "Program")
      .def(nb::init<TracedFunction, TracedFunction, int, int, float>())
      .def("generate_cuda_source", &trace::generate_cuda_source);
  nb::class_<TracedKernels>(module, "Kernels")
      .def(nb::init<const Program&>())
      .def_rw("unavailable_reason", &TracedKernels::unavailable_reason)
      .def("load", [](TracedKernels& kernels, const nb::bytes& cubin, const std::string& rollout_name,
                      const std::string& refinement_name) {
        kernels.library = load_kernels({cubin.c_str(), cubin.size()}, rollout_name, refinement_name, kernels);
      });
  nb::class_<trace::CompiledProgram>(module, "CompiledProgram").def_static("create", &make_compiled_program);
  module.def("get_gpu_architecture", [] { return get_gpu_info().architecture; });
}

}  // namespace

void bind_tracing(nb::module_& module) {
  bind_graph(module);
  bind_programs(module);
  bind_models(module);
  bind_networks(module);
  bind_terms(module);
}

}  // namespace mppi::python
