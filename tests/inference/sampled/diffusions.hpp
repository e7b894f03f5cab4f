// Diffusions whose answers are known, for the tests and the benchmarks.
#pragma once

#include "mppi/inference/control_affine.hpp"

namespace mppi::inference::diffusions {

/// A point on a line whose control is its speed.
struct Particle {
  static constexpr int kStateDim = 1, kControlDim = 1;

  template <class S>
  MPPI_HD Vec<S, 1> step(const Vec<S, 1>& x, const Vec<S, 1>& u, float dt) const {
    return x + u * dt;
  }
};

struct NoRunningCost {
  template <class State, class S, int N>
  MPPI_HD S running(const State& /*x*/, const Vec<S, N>& /*u*/, Step /*when*/) const {
    return S(0.0F);
  }
};

/// Gaussian targets of width 0.2 at -1 and 1, for a temperature of 0.5.
struct TwoTargets : NoRunningCost {
  template <class S>
  MPPI_HD S terminal(const Vec<S, 1>& x) const {
    const S size = mppi::abs(x[0]);
    return 0.5F * (12.5F * square(size - 1.0F) - mppi::log(1.0F + mppi::exp(-50.0F * size)));
  }
};

/// A wall that the step `wall` leads to, open from -6 to -4 and from 6 to 8.
struct DoubleSlit {
  int wall = 9;

  template <class S>
  MPPI_HD S running(const Vec<S, 1>& x, const Vec<S, 1>& /*u*/, Step when) const {
    if (when.index != wall) return S(0.0F);
    return mppi::select(mppi::abs(x[0] + 5.0F) <= 1.0F || mppi::abs(x[0] - 7.0F) <= 1.0F, 0.0F, kInfinity);
  }

  template <class S>
  MPPI_HD S terminal(const Vec<S, 1>& x) const {
    return 0.5F * x[0] * x[0];
  }
};

/// Straight to the inner edge of either slit, and then straight back to 0 in a second.
struct ThroughEitherSlit {
  int wall = 9;
  float seconds_to_wall = 1;

  template <class S>
  MPPI_HD Eigen::Matrix<S, 1, 2> start(const Vec<S, 1>& x) const {
    return {(-4.0F - x[0]) / seconds_to_wall, (6.0F - x[0]) / seconds_to_wall};
  }

  template <class S>
  MPPI_HD Eigen::Matrix<S, 1, 2> controls(const Vec<S, 1>& x, int step, Eigen::Matrix<S, 1, 2>& held) const {
    if (step == wall + 1) held[0] = held[1] = -x[0];
    return held;
  }
};

/// A pendulum whose motor's gain depends on the state.
struct Swing {
  static constexpr int kStateDim = 2, kControlDim = 1;

  template <class S>
  MPPI_HD Vec<S, 2> drift(const Vec<S, 2>& x) const {
    return {x[1], -mppi::sin(x[0])};
  }

  template <class S>
  MPPI_HD Vec<S, 1> actuation(const Vec<S, 2>& x) const {
    return Vec<S, 1>::Constant(1.0F + 0.5F * mppi::sin(x[0] + x[1]));
  }
};

/// Charges for the angle that each step starts from, which it has to remember.
struct SwingToOne {
  template <class S>
  MPPI_HD S start(const Vec<S, 2>& x) const {
    return x[0];
  }

  template <class S>
  MPPI_HD S running(const Vec<S, 2>& x, const Vec<S, 1>& /*u*/, Step when, S& angle) const {
    const S cost = 0.5F * when.dt * square(angle);
    angle = x[0];
    return cost;
  }

  template <class S>
  MPPI_HD S terminal(const Vec<S, 2>& x) const {
    return 2.0F * square(x[0] - 1.0F) + 0.25F * square(x[1]);
  }
};

/// One state and two inputs, whose gains are `fixed + growing * x`.
struct Growth {
  static constexpr int kStateDim = 1, kControlDim = 2;
  float fixed[2] = {0, 0};
  float growing[2] = {1, 0};

  template <class S>
  MPPI_HD Vec<S, 1> drift(const Vec<S, 1>& /*x*/) const {
    return Vec<S, 1>::Constant(S(0.0F));
  }

  template <class S>
  MPPI_HD Eigen::Matrix<S, 1, 2> actuation(const Vec<S, 1>& x) const {
    return {fixed[0] + growing[0] * x[0], fixed[1] + growing[1] * x[0]};
  }
};

struct SquaredLog : NoRunningCost {
  template <class S>
  MPPI_HD S terminal(const Vec<S, 1>& x) const {
    return square(mppi::log(x[0]));
  }
};

/// dx/dt = A x + B u.
struct Linear {
  static constexpr int kStateDim = 2, kControlDim = 2;
  float a[2][2] = {};
  float b[2][2] = {{1, 0}, {0, 1}};

  template <class S>
  MPPI_HD Vec<S, 2> step(const Vec<S, 2>& x, const Vec<S, 2>& u, float dt) const {
    return {x[0] + (a[0][0] * x[0] + a[0][1] * x[1] + b[0][0] * u[0] + b[0][1] * u[1]) * dt,
            x[1] + (a[1][0] * x[0] + a[1][1] * x[1] + b[1][0] * u[0] + b[1][1] * u[1]) * dt};
  }
};

struct Quadratic {
  float weight = 1;

  template <class S>
  MPPI_HD S running(const Vec<S, 2>& x, const Vec<S, 2>& /*u*/, Step /*when*/) const {
    return weight * x.squaredNorm();
  }
};

struct Feedback {
  float gain = 0;

  template <class S>
  MPPI_HD Vec<S, 2> controls(const Vec<S, 2>& x, int /*step*/) const {
    return x * -gain;
  }
};

}  // namespace mppi::inference::diffusions
