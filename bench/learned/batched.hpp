#pragma once

// AutoRally's rollouts as batched Eigen matrix products. Only plain types cross this header, because
// batched.cpp alone is built with -march=native.

#include <array>
#include <functional>

#include "mppi/learned/arrays.hpp"

namespace mppi::bench {

/// Takes the controls, indexed (step, channel, sample), and writes each sample's cost.
using Rollouts = std::function<void(const std::array<float, 7>& start, const float* controls, float* costs)>;

/// As it is usually written: one product a layer, with each sample's values side by side in memory.
Rollouts batched_rollouts(Arrays network, int samples, int horizon, float dt);

/// The fastest form found: each unit's values side by side, in blocks of 512 samples, which stay in cache.
Rollouts blocked_rollouts(Arrays network, int samples, int horizon, float dt);

}  // namespace mppi::bench
