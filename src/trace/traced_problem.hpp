#pragma once

// A traced program behind the interface that the back ends roll out.

#include "mppi/detail/backend/cuda_problem.hpp"
#include "trace/llvm_module.hpp"

namespace mppi::trace {

struct CompiledProgram {
  detail::ProblemTraits get_traits() const;

  std::shared_ptr<const Program> program;
  PackShape shape;
  RolloutFunctions for_packs;
  RolloutFunctions for_one_lane;
  std::shared_ptr<const detail::CudaProblem> cuda;
};

/// All that may differ between two problems of one program.
struct ProblemValues {
  Values model;
  Values cost;
  std::vector<Values> scenarios;
};

/// Throws std::invalid_argument if the values are another program's.
std::shared_ptr<detail::Problem> make_traced_problem(std::shared_ptr<const CompiledProgram> code,
                                                     const ProblemValues& values);

/// A CudaProblem's `write_model_image` and `write_cost_image`.
void write_image(const void* object, std::byte* image);

}  // namespace mppi::trace
