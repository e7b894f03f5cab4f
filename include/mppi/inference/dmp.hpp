// Dynamic movement primitives: a critically damped spring towards a goal, shaped by a learnt force.
#pragma once

#include <vector>

#include "mppi/inference/table.hpp"

namespace mppi::inference {

/// In a time t that runs from 0 to 1, each degree of freedom y follows
///
///     y'' = damping (damping / 4 (goal - y) - y') + s sum_b weight_b psi_b(s) / sum_b psi_b(s)
///
/// from rest, by Euler steps. The phase is s = exp(-phase_decay t), and the psi_b are Gaussian kernels spread
/// evenly in time.
struct Dmp {
  std::vector<double> start;  ///< One entry for each degree of freedom.
  std::vector<double> goal;
  Table weights{};      ///< [degree of freedom][kernel]. Ten kernels give a smooth reach; detail needs more.
  double duration = 1;  ///< Seconds. It scales speeds and accelerations, and leaves the shape alone.
  int steps = 100;
  double damping = 25;     ///< Higher is stiffer. It may be at most twice `steps`.
  double phase_decay = 3;  ///< Higher leaves less force at the end, where the spring should settle.
};

/// The positions, indexed [step][degree of freedom], from the start on: `steps + 1` rows. Throws
/// std::invalid_argument for bad input.
Table roll_out(const Dmp& dmp);

struct DmpFitOptions {
  /// At most as many as the demonstration has steps. More follow it closer, and are slower to improve.
  int kernels = 10;
  /// These three go to the Dmp.
  double duration = 1;
  double damping = 25;
  double phase_decay = 3;
};

struct DmpFit {
  Dmp dmp;
  double error = 0;  ///< The root mean square distance of its coordinates from the demonstration's.
};

/// Fits positions at equal intervals, indexed [step][degree of freedom], by least squares. It matches the
/// positions themselves, so a noisy recording need not be differentiated. Throws std::invalid_argument for
/// bad input.
DmpFit fit_dmp(const Table& demonstration, const DmpFitOptions& options = {});

namespace sampled {

template <class Real>
struct Spring {
  explicit Spring(const Dmp& dmp)
      : damping(static_cast<Real>(dmp.damping)),
        stiffness(damping * damping / 4),
        step(static_cast<Real>(1.0 / dmp.steps)) {}

  /// Moves on by one step, and gives the acceleration during it.
  template <class S>
  S advance(S& position, S& speed, Real goal, const S& force) const {
    const S acceleration = force + stiffness * (goal - position) - damping * speed;
    position += speed * step;
    speed += acceleration * step;
    return acceleration;
  }

  Real damping;
  Real stiffness;
  Real step;
};

/// Both are indexed [step][kernel].
struct DmpBasis {
  Table kernels;
  Table forces;  // of a unit weight
};

/// Throws std::invalid_argument for a bad primitive.
DmpBasis checked_basis(const Dmp& dmp);

}  // namespace sampled
}  // namespace mppi::inference
