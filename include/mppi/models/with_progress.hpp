#pragma once

#include "mppi/model.hpp"

namespace mppi::models {

/// Adds one last entry to a model's state: how far along its path the robot was at the update. The model
/// leaves it alone, and costs::FollowPath starts from it.
template <class Model>
struct WithProgress {
  static constexpr int kStateDim = Model::kStateDim + 1, kControlDim = Model::kControlDim;

  Model base;

  template <class S>
  MPPI_HD Vec<S, kStateDim> step(const Vec<S, kStateDim>& x, const Vec<S, kControlDim>& u, float dt) const {
    StateOf<Model, S> own;
    MPPI_UNROLL
    for (int i = 0; i < Model::kStateDim; ++i) own[i] = x[i];
    own = base.step(own, u, dt);
    Vec<S, kStateDim> next;
    MPPI_UNROLL
    for (int i = 0; i < Model::kStateDim; ++i) next[i] = own[i];
    next[Model::kStateDim] = x[Model::kStateDim];
    return next;
  }
};

}  // namespace mppi::models
