#pragma once

#include "mppi/learned/lstm.hpp"
#include "mppi/learned/mlp.hpp"
#include "mppi/model.hpp"

namespace mppi::models {

/// A physical model, with a network for the rates of change that it misses.
///
/// The network reads the last `kInputs` entries of (the base's state, the control), and `dt` times its
/// outputs is added to the last `kOutputs` entries of the base's next state. So put first what the network
/// must not depend on, such as the position. The memory of an Lstm follows the base's state.
template <class Network, class Base>
struct Residual {
  static constexpr int kStateDim = Base::kStateDim + Network::kMemory, kControlDim = Base::kControlDim;
  static_assert(Network::kInputs >= kControlDim && Network::kInputs <= Base::kStateDim + kControlDim,
                "The network's inputs must be the last entries of the state, and then all the controls.");
  static_assert(Network::kOutputs <= Base::kStateDim,
                "The network has more outputs than the state has entries.");

  Network network;
  Base base{};

  template <class S>
  MPPI_HD Vec<S, kStateDim> step(const Vec<S, kStateDim>& x, const Vec<S, kControlDim>& u, float dt) const {
    using detail::copy_values;
    constexpr int kOwn = Base::kStateDim;
    constexpr int kSeen = Network::kInputs - kControlDim;
    Vec<S, Network::kInputs> inputs;
    copy_values<kSeen>(x.data() + kOwn - kSeen, inputs.data());
    copy_values<kControlDim>(u.data(), inputs.data() + kSeen);

    Vec<S, kStateDim> next;
    Vec<S, Network::kOutputs> rates;
    if constexpr (Network::kMemory == 0) {
      rates = network(inputs);
    } else {
      Vec<S, Network::kMemory> memory;
      copy_values<Network::kMemory>(x.data() + kOwn, memory.data());
      rates = network(inputs, memory);
      copy_values<Network::kMemory>(memory.data(), next.data() + kOwn);
    }

    StateOf<Base, S> own;
    copy_values<kOwn>(x.data(), own.data());
    copy_values<kOwn>(base.step(own, u, dt).data(), next.data());
    MPPI_UNROLL_BY(16, Network::kOutputs)
    for (int i = 0; i < Network::kOutputs; ++i) next[kOwn - Network::kOutputs + i] += rates[i] * dt;
    return next;
  }
};

/// The base of a model that is all learned: nothing moves.
template <int States, int Controls>
struct Still {
  static constexpr int kStateDim = States, kControlDim = Controls;

  template <class S>
  MPPI_HD Vec<S, States> step(const Vec<S, States>& x, const Vec<S, Controls>& /*u*/, float /*dt*/) const {
    return x;
  }
};

/// A network from (state, control) to the state's rate of change, with Euler steps.
template <class Network>
using Learned = Residual<Network, Still<Network::kOutputs, Network::kInputs - Network::kOutputs>>;

}  // namespace mppi::models
