#pragma once

#include "mppi/detail/algorithm/pass.hpp"
#include "mppi/detail/algorithm/rollout.hpp"

namespace mppi::detail {

/// Where Robust MPPI's nominal pass stores its states, indexed [step][component]. A pass of refinement
/// exchanges one state there, and after it the last step's cost.
struct NominalStates {
  float* first;
  std::ptrdiff_t pitch;
};

/// A rollout that applies the disturbances or the feedback of its pass. `Base` is a Rollout, or has its
/// interface with sizes that are known only at run time.
template <class Base, class S>
class BasicPassRollout : public Base {
 public:
  template <class Cost>
  MPPI_HD BasicPassRollout(typename Base::SteppedModel& model, const Cost& cost, const RolloutPass& pass)
      : Base(model, cost, pass.initial_state, pass.dt, pass.drift), pass_(pass) {}

  /// Takes the steps from `index` up to `end`. A GPU thread overlaps `GpuUnrolling` of them. A pass of
  /// refinement calls `pause(step)` before each.
  template <int GpuUnrolling = 1, class Pause>
  MPPI_HD void advance(int index, int end, ControlView controls, const NominalStates& nominal_states,
                       const Pause& pause) {
    const bool is_plain = pass_.kind == PassKind::kSamples && pass_.disturbances == nullptr &&
                          !pass_.is_nominal && !pass_.tracks_nominal;
    while (index < end) {
      if (pass_.kind != PassKind::kSamples) {
        export_state(nominal_states, this->take_cost());
        pause(index);
        import_state(nominal_states);
      } else if (!is_plain) {
        prepare_step(index, controls, nominal_states);
      }
      // A plain rollout stays in this call, whose loop has no branch of the library's.
      const int stop = is_plain ? end : index + 1;
      this->template run_steps<GpuUnrolling>(index, stop, controls);
      controls.first += controls.step_pitch;
      index = stop;
    }
  }

  MPPI_HD void add_disturbance(int index) {
    if (pass_.disturbances == nullptr) return;
    MPPI_UNROLL
    for (int i = 0; i < this->state_dim(); ++i)
      this->state()[i] += pass_.disturbances[index * this->state_dim() + i];
  }

  MPPI_HD void export_state(const NominalStates& exchange, const S& cost) const {
    MPPI_UNROLL
    for (int i = 0; i < this->state_dim(); ++i) store(this->state()[i], exchange.first + i * exchange.pitch);
    store(cost, exchange.first + this->state_dim() * exchange.pitch);
  }

 private:
  MPPI_HD void import_state(const NominalStates& exchange) {
    MPPI_UNROLL
    for (int i = 0; i < this->state_dim(); ++i)
      this->state()[i] = load<S>(exchange.first + i * exchange.pitch);
    if (pass_.kind == PassKind::kProbes) this->restart_model();
  }

  MPPI_HD void prepare_step(int index, const ControlView& controls, const NominalStates& nominal_states) {
    const auto get_nominal = [&](int i) {
      return nominal_states.first + (index * this->state_dim() + i) * nominal_states.pitch;
    };
    add_disturbance(index);
    if (pass_.is_nominal) {
      MPPI_UNROLL
      for (int i = 0; i < this->state_dim(); ++i) store(this->state()[i], get_nominal(i));
    } else if (pass_.tracks_nominal) {
      MPPI_UNROLL_BY(1, 1)
      for (int channel = 0; channel < this->control_dim(); ++channel) {
        const float* const gains = &pass_.gains[(index * this->control_dim() + channel) * this->state_dim()];
        float* const control = controls.first + channel * controls.channel_pitch;
        S corrected = load<S>(control);
        MPPI_UNROLL
        for (int i = 0; i < this->state_dim(); ++i)
          corrected += gains[i] * (this->state()[i] - load<S>(get_nominal(i)));
        const StepBounds& bounds = pass_.bounds[channel * pass_.stride + index];
        store(mppi::clamp(corrected, bounds.lower, bounds.upper), control);
      }
    }
  }

  const RolloutPass pass_;
};

template <class Stepped, class Cost, class S>
using PassRollout = BasicPassRollout<Rollout<Stepped, Cost, S>, S>;

}  // namespace mppi::detail
