#pragma once

#include "mppi/math/functions.hpp"

namespace mppi::costs {

/// What the terms for obstacles and bounds charge for a gap.
///
/// A robot that is inside the margin at the update would have no feasible rollout. It may instead come as
/// near as it already is, and the charge leads it out.
struct Clearance {
  float margin = 0.02F;  ///< The least gap that is allowed.
  /// Within this much beyond the margin, a step costs the square of the share that is used up.
  float comfort = 0.2F;
  /// Added for a step inside the margin. Make it finite where the least bad plan is better than the fallback.
  float contact = kInfinity;

  /// Wider gaps are free.
  MPPI_HD float range() const { return margin + width(); }

  /// The least gap that a rollout may have, given the one at its start.
  template <class S>
  MPPI_HD S floor(const S& gap) const {
    constexpr float kRounding = 1e-5F;
    return mppi::min(gap - kRounding, margin);
  }

  template <class S>
  MPPI_HD S cost(const S& gap, const S& floor) const {
    const S closeness = square(mppi::max(range() - gap, 0.0F) * (1.0F / width()));
    return mppi::select(gap >= floor, closeness, closeness + contact);
  }

 private:
  /// A comfort of 0 must not divide.
  MPPI_HD float width() const { return mppi::max(comfort, 1e-6F); }
};

}  // namespace mppi::costs
