#pragma once

#include "mppi/costs/term.hpp"
#include "mppi/models/arm.hpp"

namespace mppi::costs {

/// Works out an arm's forward kinematics once a step, and hands the ArmPose to `Cost` in place of the state.
/// Terms that know nothing of arms read it as the state.
template <class Arm, class Cost>
struct WithKinematics : Cost {
  Arm arm;

  template <class S, int N>
  MPPI_HD auto observe(const Vec<S, N>& x) const {
    return arm.pose(x);
  }

  template <class S, int N>
  MPPI_HD auto start(const Vec<S, N>& x) const {
    return detail::start_term<Cost>(*this, observe(x));
  }

  template <class S, int N, int M, class Memory>
  MPPI_HD S running(const Vec<S, N>& x, const Vec<S, M>& u, Step when, Memory& memory) const {
    return detail::run_term<Cost>(*this, observe(x), u, when, memory);
  }

  template <class S, int N>
  MPPI_HD S terminal(const Vec<S, N>& x) const {
    return detail::end_term<Cost>(*this, observe(x));
  }
};

}  // namespace mppi::costs
