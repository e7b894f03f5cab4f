#pragma once

// What a network applies to each hidden unit. Any struct with such an `apply` will do.

#include "mppi/math/functions.hpp"

namespace mppi {

struct Identity {
  template <class S>
  MPPI_HD static S apply(const S& x) {
    return x;
  }
};

struct Relu {
  template <class S>
  MPPI_HD static S apply(const S& x) {
    return mppi::max(x, 0.0F);
  }
};

/// Within 2e-6 of tanh. mppi::tanh is also exact for tiny values, which a network has no use for.
struct Tanh {
  template <class S>
  MPPI_HD static S apply(const S& x) {
    return detail::quick_tanh(x);
  }
};

struct Sigmoid {
  template <class S>
  MPPI_HD static S apply(const S& x) {
    return 0.5F * Tanh::apply(0.5F * x) + 0.5F;
  }
};

}  // namespace mppi
