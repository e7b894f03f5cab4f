#pragma once

#include "mppi/model.hpp"
#include "mppi/world/field.hpp"

namespace mppi::costs {

/// Gives a cost that has no terminal part the value of a field where the rollout ends. That value stands for
/// all that lies beyond the horizon. The state must begin with x and y in the field's frame.
template <class Running>
struct WithTerminalValue : Running {
  Field value;
  float value_weight = 1.0F;

  template <class S, int N>
  MPPI_HD S terminal(const Vec<S, N>& x) const {
    return value_weight * value.at(x[0], x[1]);
  }
};

}  // namespace mppi::costs
