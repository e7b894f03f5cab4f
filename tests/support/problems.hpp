#pragma once

// Small models and costs whose right answers are known. Each pair costs compile time on every back end, so
// the costs have parameters and serve many tests.

#include "mppi/buffer.hpp"
#include "mppi/model.hpp"

namespace mppi::test {

/// Position and speed, under an acceleration that is held for the step.
struct DoubleIntegrator {
  static constexpr int kStateDim = 2, kControlDim = 1;

  template <class S>
  MPPI_HD Vec<S, 2> step(const Vec<S, 2>& x, const Vec<S, 1>& u, float dt) const {
    return {x[0] + x[1] * dt + u[0] * (0.5F * dt * dt), x[1] + u[0] * dt};
  }
};

struct Regulate {
  float position_weight = 1.0F;
  float speed_weight = 0.1F;

  template <class S>
  MPPI_HD S running(const Vec<S, 2>& x, const Vec<S, 1>& /*u*/, Step /*when*/) const {
    return position_weight * x[0] * x[0] + speed_weight * x[1] * x[1];
  }
};

/// A point in the plane whose controls are its speeds.
struct Point {
  static constexpr int kStateDim = 2, kControlDim = 2;
  float growth = 0;  // a large value makes the state overflow

  template <class S>
  MPPI_HD Vec<S, 2> step(const Vec<S, 2>& x, const Vec<S, 2>& u, float dt) const {
    return x + (u + x * growth) * dt;
  }
};

/// Draws the Point to a goal. A disc, and optionally everything, gets the cost `inside`.
struct Seek {
  Vec<float, 2> goal{0, 0};
  float weight = 1;
  Vec<float, 2> wanted_control{0, 0};
  float control_weight = 0;
  Vec<float, 2> disc_centre{0, 0};
  float disc_radius = 0;
  float inside = kInfinity;

  template <class S>
  MPPI_HD S running(const Vec<S, 2>& x, const Vec<S, 2>& u, Step /*when*/) const {
    const S free =
        weight * mppi::sqrt((x - goal).squaredNorm()) + control_weight * (u - wanted_control).squaredNorm();
    return mppi::select((x - disc_centre).norm() < disc_radius, inside, free);
  }
};

/// Shows a back end's own controls: the cost is the control at one step, or a table entry that it picks.
struct Reveal {
  int channel = 0;
  int step = 0;
  Buffer<float> table;
  float origin = 0;  // the control that picks entry 0
  float per_unit = 1;

  template <class S>
  MPPI_HD S running(const Vec<S, 2>& /*x*/, const Vec<S, 2>& u, Step when) const {
    if (when.index != step) return S(0.0F);
    const S control = channel == 0 ? u[0] : u[1];
    return table.size() == 0 ? control : table.at((control - origin) * per_unit);
  }
};

}  // namespace mppi::test
