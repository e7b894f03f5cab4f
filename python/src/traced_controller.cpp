#include <cstring>

#include "controller.hpp"
#include "controller/parameter_slot.hpp"
#include "mppi/detail/require.hpp"

namespace mppi::python {
namespace {

/// The quick path, for what most loops pass.
bool try_read_buffer(nb::handle source, std::span<float> values) {
  Py_buffer view;
  if (PyObject_CheckBuffer(source.ptr()) == 0) return false;
  if (PyObject_GetBuffer(source.ptr(), &view, PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    return false;
  }
  const auto try_copy = [&]<class T>(T entry, std::string_view format) {
    if (view.ndim != 1 || view.shape[0] != std::ssize(values) || view.format != format) return false;
    for (std::ptrdiff_t i = 0; i < std::ssize(values); ++i) {
      std::memcpy(&entry, static_cast<const char*>(view.buf) + i * view.strides[0], sizeof entry);
      values[i] = static_cast<float>(entry);
    }
    return true;
  };
  const bool is_read = try_copy(0.0, "d") || try_copy(0.0F, "f");
  PyBuffer_Release(&view);
  return is_read;
}

bool try_read_sequence(nb::handle source, std::span<float> values) {
  if (!(nb::isinstance<nb::list>(source) || nb::isinstance<nb::tuple>(source)) ||
      nb::len(source) != values.size())
    return false;
  for (std::size_t i = 0; i < values.size(); ++i) {
    double entry = 0;
    if (!nb::try_cast(source[i], entry)) return false;
    values[i] = static_cast<float>(entry);
  }
  return true;
}

std::vector<detail::BoundParameter> make_word_slots(const trace::ProblemValues& values) {
  std::vector<detail::BoundParameter> slots;
  for (const trace::Values* const each : {&values.model, &values.cost}) {
    if (each->words.empty()) continue;
    const detail::MemberRange words{each == &values.model, trace::ImageLayout(*each).words_offset,
                                    sizeof(float) * each->words.size()};
    slots.push_back({std::make_shared<detail::ParameterSlot>(words)});
  }
  return slots;
}

}  // namespace

void read_vector(const char* name, nb::handle source, std::span<float> values) {
  if (try_read_buffer(source, values) || try_read_sequence(source, values)) return;
  const nb::object array = nb::module_::import_("numpy").attr("asarray")(source, "float32");
  const auto entries = nb::cast<InputArray<float>>(array);
  detail::require(entries.size() == values.size() && entries.ndim() <= 1, name, " has the shape ",
                  nb::repr(array.attr("shape")).c_str(), ", but must have (", values.size(), ",)");
  std::copy_n(entries.data(), values.size(), values.begin());
}

void ArrayWatcher::watch(std::vector<InputArray<double>> arrays) {
  arrays_ = std::move(arrays);
  last_values_.clear();
  for (const auto& array : arrays_) last_values_.append_range(std::span(array.data(), array.size()));
  is_stale_ = true;
}

void ArrayWatcher::poll(nb::handle owner) {
  double* last = last_values_.data();
  for (const auto& array : arrays_) {
    if (array.size() > 0 && std::memcmp(last, array.data(), array.nbytes()) != 0) {
      std::memcpy(last, array.data(), array.nbytes());
      is_stale_ = true;
    }
    last += array.size();
  }
  if (!std::exchange(is_stale_, false)) return;
  try {
    owner.attr("_refresh_values")();
  } catch (...) {
    is_stale_ = true;
    throw;
  }
}

void TracedController::install(std::shared_ptr<const trace::CompiledProgram> code,
                               const trace::ProblemValues& values, const Options& options,
                               const Snapshot* snapshot, int batch_index, int batch_size,
                               const TracedController* first_member) {
  if (first_member != nullptr) mutex_ = first_member->mutex_;
  const auto guard = lock();
  if (core_) get_idle_core();
  std::vector<detail::BoundParameter> slots = make_word_slots(values);
  const auto problem = trace::make_traced_problem(code, values);
  auto core = detail::make_controller_core(
      code->get_traits(), problem, options,
      {batch_index, batch_size, first_member != nullptr ? &first_member->get_core() : nullptr});
  std::vector<float> new_plan(std::size_t{1} * options.horizon * code->program->control_dim);
  std::vector<float> new_trajectory(std::size_t{1} * (options.horizon + 1) * code->program->state_dim());
  core->publish_configuration(problem, options, slots);
  core->set_outputs(new_plan.data(), new_trajectory.data());
  if (snapshot != nullptr) core->restore_progress(snapshot->progress());

  core_ = std::move(core);
  code_ = std::move(code);
  plan = std::move(new_plan);
  trajectory = std::move(new_trajectory);
  values_ = values;
  options_ = options;
  word_slots_ = std::move(slots);
}

void TracedController::set_values(const trace::ProblemValues& values) {
  const auto guard = lock();
  get_core();
  const auto has_only_new_words = [](const trace::Values& next, const trace::Values& last) {
    return next.buffers == last.buffers && next.words.size() == last.words.size();
  };
  if (has_only_new_words(values.model, values_.model) && has_only_new_words(values.cost, values_.cost) &&
      values.scenarios.empty() && values_.scenarios.empty()) {
    for (const detail::BoundParameter& bound : word_slots_)
      bound.slot->write((bound.slot->member().is_in_model ? values.model : values.cost).words.data());
  } else {
    publish(values, options_);
  }
  values_ = values;
}

void TracedController::set_options(const Options& options) {
  const auto guard = lock();
  publish(values_, options);
  options_ = options;
}

/// Words hold the sizes of buffers, so they must never reach another configuration than their own. Each
/// configuration therefore has its own slots.
void TracedController::publish(const trace::ProblemValues& values, const Options& options) {
  std::vector<detail::BoundParameter> slots = make_word_slots(values);
  detail::ControllerCore& core = get_core();
  core.publish_configuration(trace::make_traced_problem(code_, values), options, slots);
  word_slots_ = std::move(slots);
}

std::unique_lock<std::mutex> TracedController::lock() const {
  std::unique_lock guard(*mutex_, std::try_to_lock);
  if (!guard) {
    const nb::gil_scoped_release released;
    guard.lock();
  }
  return guard;
}

detail::ControllerCore& TracedController::get_core() const {
  if (!core_) throw std::runtime_error("the controller has not been initialised");
  return *core_;
}

detail::ControllerCore& TracedController::get_idle_core() const {
  if (has_runner)
    throw std::runtime_error("a Runner is planning with this controller: close the Runner first");
  return get_core();
}

void TracedController::start_update(const float* state, double seconds) const {
  get_idle_core().acquire_configuration();
  core_->set_initial_state(state, seconds);
}

Result TracedController::collect_result() const {
  return {core_->diagnostics(), {core_->last_command(), core_->last_command() + program().control_dim}};
}

}  // namespace mppi::python
