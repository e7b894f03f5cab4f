#pragma once

// Vector arithmetic element by element, for the library's hot loops: Clang does not always inline Eigen's.

#include "mppi/math/functions.hpp"
#include "mppi/math/vec.hpp"

namespace mppi::detail {

/// A vector of any size with one value in it, as the default of a template's member. With Eigen's own Zero()
/// there, g++ 12 (which may host nvcc) crashes when a designated initialiser skips the member.
struct Filled {
  float value;

  template <class S, int N>
  MPPI_HD operator Vec<S, N>() const {
    Vec<S, N> all;
    MPPI_UNROLL
    for (int i = 0; i < N; ++i) all[i] = value;
    return all;
  }
};

template <int Count, int First = 0, class S, int N>
MPPI_HD Vec<S, Count> entries(const Vec<S, N>& x) {
  static_assert(First >= 0 && First + Count <= N, "The state or control is too short for this cost term.");
  Vec<S, Count> part;
  MPPI_UNROLL
  for (int i = 0; i < Count; ++i) part[i] = x[First + i];
  return part;
}

template <class S, class T, int N>
MPPI_HD Vec<S, N> minus(const Vec<S, N>& a, const Vec<T, N>& b) {
  Vec<S, N> difference;
  MPPI_UNROLL
  for (int i = 0; i < N; ++i) difference[i] = a[i] - b[i];
  return difference;
}

/// a + factor * b
template <class S, class Factor, int N>
MPPI_HD Vec<S, N> plus_scaled(const Vec<S, N>& a, const Factor& factor, const Vec<S, N>& b) {
  Vec<S, N> sum;
  MPPI_UNROLL
  for (int i = 0; i < N; ++i) sum[i] = a[i] + factor * b[i];
  return sum;
}

template <class S, class T, int N>
MPPI_HD S dot(const Vec<S, N>& a, const Vec<T, N>& b) {
  S sum = a[0] * b[0];
  MPPI_UNROLL
  for (int i = 1; i < N; ++i) sum += a[i] * b[i];
  return sum;
}

template <class S, int N>
MPPI_HD S squared_length(const Vec<S, N>& a) {
  return dot(a, a);
}

template <class S, int N>
MPPI_HD S length(const Vec<S, N>& a) {
  return mppi::sqrt(dot(a, a));
}

template <class S, int N>
MPPI_HD S weighted_squares(const Vec<S, N>& a, const Vec<float, N>& weights) {
  S sum = weights[0] * square(a[0]);
  MPPI_UNROLL
  for (int i = 1; i < N; ++i) sum += weights[i] * square(a[i]);
  return sum;
}

/// The least distance from the origin to the segment between `from` and `from + along`.
template <class S, int N>
MPPI_HD S segment_to_origin(const Vec<S, N>& from, const Vec<S, N>& along) {
  const S fraction = -dot(from, along) / mppi::max(squared_length(along), 1e-20F);
  return length(plus_scaled(from, mppi::clamp(fraction, 0.0F, 1.0F), along));
}

}  // namespace mppi::detail
