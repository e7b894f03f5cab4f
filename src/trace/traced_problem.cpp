#include "trace/traced_problem.hpp"

#include "mppi/detail/backend/host_rollouts.hpp"
#include "mppi/detail/require.hpp"
#include "mppi/detail/simd/lanes.hpp"
#include "trace/dense.hpp"
#include "trace/interpreter.hpp"

namespace mppi::trace {
namespace {

using detail::DualLane;

template <class Kernel>
void dispatch_pack_shape(Simd simd, int vector_count, const Kernel& kernel) {
  static_assert(detail::kRolloutVectors == 4);
  if (vector_count == 4) return detail::dispatch_simd<4>(simd, kernel);
  if (vector_count == 2) return detail::dispatch_simd<2>(simd, kernel);
  detail::dispatch_simd<1>(simd, kernel);
}

/// The bytes of ImageLayout. They begin with a pointer to this.
class Image {
 public:
  Image(Values values, const Values& expected)
      : values_(std::move(values)), layout_(values_), bytes_(layout_.size) {
    detail::require(
        values_.words.size() == expected.words.size() && values_.buffers.size() == expected.buffers.size(),
        "the values belong to another program");
    *reinterpret_cast<const Image**>(bytes_.data()) = this;
    std::ranges::copy(get_buffer_addresses(values_), get_buffers(bytes_.data()));
    std::ranges::copy(std::as_bytes(std::span(values_.words)), &bytes_[layout_.words_offset]);
  }
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  std::byte* data() { return bytes_.data(); }
  const std::byte* data() const { return bytes_.data(); }

  template <class S>
  void run(Interpreter<S>& interpreter, const typename Interpreter<S>::Inputs& inputs) const {
    interpreter.run(inputs, reinterpret_cast<const float*>(&bytes_[layout_.words_offset]),
                    reinterpret_cast<const float* const*>(&bytes_[ImageLayout::get_buffer_offset(0)]));
  }

  void write_for_device(std::byte* image) const {
    std::ranges::copy(bytes_, image);
    std::fill_n(image, sizeof(void*), std::byte{0});
    std::ranges::transform(values_.buffers, get_buffers(image), [](const auto& buffer) {
      return static_cast<const float*>(detail::BufferRedirect::active()->device_address(*buffer));
    });
  }

 private:
  static const float** get_buffers(std::byte* image) {
    return reinterpret_cast<const float**>(image + ImageLayout::get_buffer_offset(0));
  }

  Values values_;
  ImageLayout layout_;
  std::vector<std::byte> bytes_;
};

/// What detail::Rollout is for a C++ model.
template <class S>
class CompiledRollout {
 public:
  struct Code {
    const CompiledProgram& compiled;
    const Image& model;
  };
  using SteppedModel = const Code;

  MPPI_HD CompiledRollout(const Code& code, const Image& cost, const float* start, float /*dt*/,
                          const float* drift)
      : functions_(detail::LanePack<S> ? code.compiled.for_packs : code.compiled.for_one_lane),
        model_(code.model.data()),
        cost_(cost.data()),
        drift_(drift),
        state_dim_(code.compiled.program->state_dim()),
        control_dim_(code.compiled.program->control_dim) {
    for (int i = 0; i <= state_dim_; ++i) values_[i] = S(i < state_dim_ ? start[i] : 0.0F);
    functions_.start(reinterpret_cast<float*>(values_), cost_);
  }

  MPPI_HD int state_dim() const { return state_dim_; }
  MPPI_HD int control_dim() const { return control_dim_; }
  MPPI_HD const S* state() const { return values_; }
  MPPI_HD S* state() { return values_; }
  MPPI_HD S take_cost() { return std::exchange(values_[state_dim_], S(0.0F)); }
  MPPI_HD void restart_model() const {}

  MPPI_HD void step(int index, const float* controls, std::ptrdiff_t channel_pitch) {
    functions_.advance(reinterpret_cast<float*>(values_), cost_, model_, controls, 0, channel_pitch, index,
                       index + 1, drift_);
  }

  template <int GpuUnrolling = 1>
  MPPI_HD void run_steps(int index, int end, detail::ControlView controls) {
    for (; functions_.advances_one_step && index + 1 < end; ++index, controls.first += controls.step_pitch)
      step(index, controls.first, controls.channel_pitch);
    functions_.advance(reinterpret_cast<float*>(values_), cost_, model_, controls.first, controls.step_pitch,
                       controls.channel_pitch, index, end, drift_);
  }

  MPPI_HD S finish() const {
    S terminal;
    functions_.finish(reinterpret_cast<const float*>(values_), cost_, reinterpret_cast<float*>(&terminal));
    return detail::mark_if_diverged(values_[state_dim_] + terminal, values_, state_dim_);
  }

 private:
  alignas(64) S values_[kMaxRolloutValues + 1];
  const RolloutFunctions& functions_;
  const void* model_;
  const void* cost_;
  const float* drift_;
  int state_dim_;
  int control_dim_;
};

class TracedProblem final : public detail::Problem {
 public:
  TracedProblem(std::shared_ptr<const CompiledProgram> code, const ProblemValues& values)
      : code_(std::move(code)),
        program_(*code_->program),
        cost_(values.cost, program_.cost.graph.values),
        start_interpreter_(program_.cost.graph, program_.cost.initial_memory),
        cost_interpreter_(program_.cost.graph, {{program_.running_cost()}}),
        model_interpreter_(program_.model.graph, program_.model.outputs),
        memory_(program_.memory_dim()),
        dual_inputs_(program_.state_dim() + program_.control_dim) {
    for (const Values& scenario : values.scenarios)
      models_.push_back(std::make_unique<Image>(scenario, program_.model.graph.values));
    models_.push_back(std::make_unique<Image>(values.model, program_.model.graph.values));
  }

  void allocate_thread_models(int /*thread_count*/) override {}

  void rollout_pack(const detail::RolloutPass& pass, const detail::RolloutPack& pack) const override {
    dispatch_pack_shape(pack.simd, code_->shape.vector_count, [&]<class S>() {
      detail::rollout_lanes<S>(pass, pack, program_.state_dim(), [&] { return start_rollout<S>(pass); });
    });
  }

  float rollout_sequence(const detail::RolloutPass& pass, int horizon, const float* controls,
                         float* states) const override {
    return detail::rollout_one_lane(pass, program_.state_dim(), horizon, controls, states,
                                    [&] { return start_rollout<float>(pass); });
  }

  float compute_running_cost(const float* state, const float* control, float /*dt*/) const override {
    cost_.run(start_interpreter_, {state});
    for (int i = 0; i < program_.memory_dim(); ++i)
      memory_[i] = start_interpreter_[program_.cost.initial_memory[i]];
    cost_.run(cost_interpreter_, {state, control, memory_.data()});
    return cost_interpreter_[program_.running_cost()];
  }

  void write_member(const detail::MemberRange& member, const void* bytes) override {
    std::memcpy((member.is_in_model ? *models_.back() : cost_).data() + member.offset, bytes, member.size);
  }

  bool has_valid_parameters() const override { return true; }  // a part checks them when it is made

  void compute_dynamics_jacobian(const float* state, const float* control, float /*dt*/,
                                 float* jacobian) const override {
    const int state_dim = program_.state_dim();
    detail::compute_jacobian(state, state_dim, control, std::span(dual_inputs_), jacobian, [&] {
      models_.back()->run(model_interpreter_, {dual_inputs_.data(), dual_inputs_.data() + state_dim});
      return [&](int row) { return model_interpreter_[program_.model.outputs[row]]; };
    });
  }

  int scenario_count() const override { return std::max(static_cast<int>(models_.size()) - 1, 1); }
  const void* model(int scenario) const override { return get_model(scenario).data(); }
  const void* cost() const override { return cost_.data(); }

 private:
  const Image& get_model(int scenario) const {
    return scenario == kNominalModel ? *models_.back() : *models_[scenario];
  }

  template <class S>
  detail::BasicPassRollout<CompiledRollout<S>, S> start_rollout(const detail::RolloutPass& pass) const {
    return {{*code_, get_model(pass.model_index)}, cost_, pass};
  }

  std::shared_ptr<const CompiledProgram> code_;
  const Program& program_;
  std::vector<std::unique_ptr<Image>> models_;  // the scenarios, and then the model
  Image cost_;
  // Scratch, which only the thread that updates this controller uses.
  mutable Interpreter<float> start_interpreter_;
  mutable Interpreter<float> cost_interpreter_;
  mutable Interpreter<DualLane> model_interpreter_;
  mutable std::vector<float> memory_;
  mutable std::vector<DualLane> dual_inputs_;
};

}  // namespace

void run_dense_on_packs(Simd simd, int vector_count, const detail::Quad* weights, float* inputs,
                        float* outputs, int input_count, int output_count) {
  dispatch_pack_shape(simd, vector_count, [=]<class S>() {
    run_dense(weights, reinterpret_cast<S*>(inputs), reinterpret_cast<S*>(outputs), input_count,
              output_count);
  });
}

detail::ProblemTraits CompiledProgram::get_traits() const {
  return {.state_dim = program->state_dim(),
          .control_dim = program->control_dim,
          .has_simd_lanes = true,
          .has_cost_memory = program->memory_dim() > 0,
          .pack_vectors = shape.vector_count,
          .layout = cuda->layout,
          .cuda = cuda.get()};
}

std::shared_ptr<detail::Problem> make_traced_problem(std::shared_ptr<const CompiledProgram> code,
                                                     const ProblemValues& values) {
  return std::make_shared<TracedProblem>(std::move(code), values);
}

void write_image(const void* object, std::byte* image) {
  (*static_cast<const Image* const*>(object))->write_for_device(image);
}

}  // namespace mppi::trace
