// Options and diagnostics shared by the solvers of a Bellman equation v = B(v).
#pragma once

#include <cstdint>

namespace mppi::inference {

struct BellmanOptions {
  /// The residual to stop at. The error in a value can be as large as the residual times the expected
  /// number of steps, so loosen it with care. Rounding puts a floor near 1e-15 under it.
  double tolerance = 1e-12;
  /// The most rounds, each a batch of cheap sweeps or one sparse solve. Most problems take under twenty.
  int max_iterations = 500;
  /// The largest sparse factorisation to attempt, at about 14 bytes an entry. Past it the solver keeps to
  /// iterative methods, which need little memory but are slow on chains that mix slowly. 0 never factorises.
  std::int64_t max_factor_entries = 120'000'000;
};

struct Convergence {
  bool converged = false;  ///< Whether the residual is within the tolerance.
  std::int64_t iterations = 0;
  /// The largest |B(v) - v| / max(1, |v|) of the result. Belief propagation takes it of its messages, and
  /// Z-learning does not divide.
  double residual = 0.0;
};

}  // namespace mppi::inference
