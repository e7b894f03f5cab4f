#pragma once

#include <mutex>

#include "bindings.hpp"
#include "mppi/detail/controller_core.hpp"
#include "trace/traced_problem.hpp"

namespace mppi::python {

/// Reads a sequence or an array of exactly `values.size()` numbers.
void read_vector(const char* name, nb::handle source, std::span<float> values);

/// Tells when any of some arrays has changed, so that `parameter.value[0] = 1` takes effect too.
class ArrayWatcher {
 public:
  void watch(std::vector<InputArray<double>> arrays);

  /// Calls `owner._refresh_values()` if an array has changed, or if that call failed the last time.
  void poll(nb::handle owner);

 private:
  std::vector<InputArray<double>> arrays_;
  std::vector<double> last_values_;
  bool is_stale_ = true;
};

/// What mppi::Controller is for a traced program. The Python class derives from it.
class TracedController {
 public:
  /// Makes the core, or replaces it. `first_member` is that of a batch, or null.
  void install(std::shared_ptr<const trace::CompiledProgram> code, const trace::ProblemValues& values,
               const Options& options, const Snapshot* snapshot, int batch_index, int batch_size,
               const TracedController* first_member);

  void set_values(const trace::ProblemValues& values);
  void set_options(const Options& options);

  /// Waits for any other thread's call, with the GIL released. The members of a batch share one lock.
  std::unique_lock<std::mutex> lock() const;

  /// Throws std::runtime_error while a Runner plans with it.
  detail::ControllerCore& get_idle_core() const;
  detail::ControllerCore& get_core() const;

  void start_update(const float* state, double seconds) const;
  Result collect_result() const;

  const trace::Program& program() const { return *code_->program; }
  const Options& options() const { return options_; }
  const trace::ProblemValues& values() const { return values_; }

  ArrayWatcher watcher;
  std::vector<float> plan;        // [channel][step]
  std::vector<float> trajectory;  // [step][component]
  bool has_runner = false;

 private:
  void publish(const trace::ProblemValues& values, const Options& options);

  std::shared_ptr<std::mutex> mutex_ = std::make_shared<std::mutex>();
  std::shared_ptr<const trace::CompiledProgram> code_;
  trace::ProblemValues values_;
  Options options_;
  std::vector<detail::BoundParameter> word_slots_;  // of the model and the cost, where each has any words
  std::unique_ptr<detail::ControllerCore> core_;
};

void bind_batches(nb::module_& module);

}  // namespace mppi::python
