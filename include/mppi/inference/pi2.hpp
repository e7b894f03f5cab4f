// PI2, policy improvement with path integrals: learns the weights of a movement primitive from rollouts.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "mppi/inference/dmp.hpp"
#include "mppi/inference/sampled/batch.hpp"
#include "mppi/math/vec.hpp"

namespace mppi::inference {

enum class Pi2Variant {
  kPi2,     ///< Weighs the rollouts at each step by their cost to go.
  kPiBb,    ///< Weighs them once, by their whole cost. An update is quicker, and often as good.
  kPi2Cma,  ///< PI2 that also adapts the noise's covariance, so that `sigma` matters less.
};

struct Pi2Options {
  Pi2Variant variant = Pi2Variant::kPi2;
  int updates = 200;
  int rollouts = 32;  ///< An update. The time grows in steps of 32.
  /// The standard deviation of the noise on each weight. At the default damping, a weight of 150 moves the
  /// start of the path by about 1. Lower ends nearer the minimum, and later.
  double sigma = 20;
  /// `kPi2Cma` adds the square of this share of `sigma` to each variance, so that exploration never dies.
  double sigma_floor = 0.2;
  /// Each step costs this times half the sum of the squared weights.
  double control_cost = 0;
  /// Lambda in exp(-cost / lambda). Unset, the best rollout gets exp(`eliteness`) times the weight of the
  /// worst, and the scale of the cost does not matter.
  std::optional<double> temperature{};
  double eliteness = 10;
  /// The `change` that counts as converged. It does not end the learning.
  double tolerance = 0.01;
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 takes as many as the work is worth. The result does not depend on it.
  Simd simd = Simd::kAuto;
};

struct Pi2Result {
  Dmp dmp;                    ///< After the last update. PI2 ends near a minimum, not on it.
  std::vector<double> costs;  ///< Of a rollout with no noise: before the first update, and after each.
  /// The range of the costs over the last tenth of the updates, as a share of their range over all.
  double change = 0;
  bool converged = false;  ///< Whether `change` is within the tolerance, and the last cost is finite.
};

/// A primitive's state at the start of a step, in units per second.
template <class S, int Dofs>
struct Motion {
  Vec<S, Dofs> position;
  Vec<S, Dofs> velocity;
  Vec<S, Dofs> acceleration;
};

namespace sampled {

struct DmpBatch {
  const Dmp& dmp;
  Simd simd;
  int count;
  const float* forces;  // [step][dof]
  const float* noise;   // [step][dof][kBatch]: what each rollout adds to the forces
  float* costs;         // [step][kBatch], with the terminal cost as one more step
};

Pi2Result run_pi2(const Dmp& dmp, int dofs, const std::function<void(const DmpBatch&)>& roll_batch,
                  const Pi2Options& options);

template <class S, class Cost>
void roll_pack(const Cost& cost, const DmpBatch& batch, int first) {
  using detail::store;
  constexpr int kDofs = Cost::kDofs;
  const Spring<float> spring(batch.dmp);
  const auto per_second = static_cast<float>(1 / batch.dmp.duration);
  const int steps = batch.dmp.steps;
  float goal[kDofs];
  Vec<S, kDofs> position;
  Vec<S, kDofs> speed;
  for (int dof = 0; dof < kDofs; ++dof) {
    goal[dof] = static_cast<float>(batch.dmp.goal[dof]);
    position[dof] = S(static_cast<float>(batch.dmp.start[dof]));
    speed[dof] = S(0.0F);
  }
  const float* forces = batch.forces;
  const float* noise = batch.noise + first;
  float* costs = batch.costs + first;
  for (int step = 0; step < steps; ++step, costs += kBatch) {
    Motion<S, kDofs> motion;
    MPPI_UNROLL
    for (int dof = 0; dof < kDofs; ++dof, noise += kBatch) {
      motion.position[dof] = position[dof];
      motion.velocity[dof] = speed[dof] * per_second;
      motion.acceleration[dof] =
          spring.advance(position[dof], speed[dof], goal[dof], *forces++ + detail::load<S>(noise)) *
          square(per_second);
    }
    store(S(cost.running(motion, step)), costs);
  }
  store(S(cost.terminal(position, Vec<S, kDofs>(speed * per_second))), costs);
}

}  // namespace sampled

/// Improves a primitive under a cost that has `static constexpr int kDofs` and
///
///     template <class S> S running(const Motion<S, kDofs>& motion, int step) const;
///     template <class S> S terminal(const Vec<S, kDofs>& position, const Vec<S, kDofs>& velocity) const;
///
/// A rollout costs the plain sum of these, and NaN or +infinity gives it no weight. Throws
/// std::invalid_argument for bad input.
template <class Cost>
Pi2Result improve_with_pi2(const Dmp& dmp, const Cost& cost, const Pi2Options& options = {}) {
  const auto roll_batch = [&](const sampled::DmpBatch& batch) {
    sampled::for_each_pack(batch.simd, batch.count,
                           [&]<class S>(int first) { sampled::roll_pack<S>(cost, batch, first); });
  };
  return sampled::run_pi2(dmp, Cost::kDofs, roll_batch, options);
}

}  // namespace mppi::inference
