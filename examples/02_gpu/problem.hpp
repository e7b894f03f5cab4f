#pragma once

// The model and the cost go in a header, which both compilers read.

#include <mppi/mppi.hpp>

struct Slider {
  static constexpr int kStateDim = 2, kControlDim = 1;  // position and speed; acceleration

  template <class S>
  MPPI_HD mppi::Vec<S, 2> step(const mppi::Vec<S, 2>& x, const mppi::Vec<S, 1>& u, float dt) const {
    return {x[0] + x[1] * dt, x[1] + u[0] * dt};
  }
};

struct Terrain {
  mppi::Buffer<float> height;  // one entry a centimetre; it reaches the GPU by itself

  template <class S>
  MPPI_HD S running(const mppi::Vec<S, 2>& x, const mppi::Vec<S, 1>& /*u*/, mppi::Step /*when*/) const {
    return height.at(x[0] * 100.0F) + 0.05F * x[1] * x[1];
  }
};
