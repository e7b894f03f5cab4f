#pragma once

// A scalar that records what is done to it. It is a pack of one lane, so the library's maths, models and cost
// terms run on it unchanged.

#include "mppi/math/functions.hpp"
#include "trace/graph.hpp"

namespace mppi::trace {

/// While one of these lives, this thread's scalars record into `graph`.
class Recording {
 public:
  /// A ready part keeps its parameters in plain floats, and nothing tells them from its literals. With
  /// `lifts_literals` each becomes a word, so that tracing the part again gives new values for the same code.
  explicit Recording(Graph& target, bool lifts_literals = false);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  static Recording& get_active();

  NodeId add_literal(float value);
  NodeId add_literal(std::uint32_t value);

  /// The index in the graph of the one of `known_buffers` that starts at `data`.
  std::uint32_t get_buffer_index(const void* data);

  Graph& graph;
  std::vector<std::shared_ptr<detail::BufferContents>> known_buffers;

 private:
  bool lifts_literals_;
  Recording* outer_;
};

NodeId record(Op op, NodeId a, NodeId b = kNoNode, NodeId c = kNoNode);
NodeId record_gather(Op op, const float* table, NodeId index);
NodeId record_shift(Op op, NodeId value, unsigned bit_count);

/// Tells a node from a literal.
struct FromNode {
  NodeId id;
};

template <bool ExpandsFunctions>
struct BasicScalar;

#define MPPI_RECORDED_OP(Result, name, op, Operand) \
  friend Result name(const Operand& a, const Operand& b) { return FromNode{record(Op::op, a.id, b.id)}; }

template <class Scalar>
struct BasicMask {
  BasicMask(FromNode node) : id(node.id) {}

  MPPI_RECORDED_OP(BasicMask, operator&&, kAnd, BasicMask)
  MPPI_RECORDED_OP(BasicMask, operator||, kOr, BasicMask)
  friend BasicMask operator!(const BasicMask& a) { return FromNode{record(Op::kNot, a.id)}; }
  friend Scalar blend(const BasicMask& mask, const Scalar& yes, const Scalar& no) {
    return FromNode{record(Op::kSelect, mask.id, yes.id, no.id)};
  }
  /// `mppi::any` only skips work whose result is discarded, so a trace takes every path.
  friend bool any_lane(const BasicMask& /*mask*/) { return true; }

  NodeId id;
};

template <class Scalar>
struct BasicBits {
  BasicBits(FromNode node) : id(node.id) {}
  BasicBits(std::uint32_t literal) : id(Recording::get_active().add_literal(literal)) {}

  MPPI_RECORDED_OP(BasicBits, operator+, kBitsAdd, BasicBits)
  MPPI_RECORDED_OP(BasicBits, operator-, kBitsSubtract, BasicBits)
  MPPI_RECORDED_OP(BasicBits, operator*, kBitsMultiply, BasicBits)
  MPPI_RECORDED_OP(BasicBits, operator&, kBitsAnd, BasicBits)
  MPPI_RECORDED_OP(BasicBits, operator|, kBitsOr, BasicBits)
  MPPI_RECORDED_OP(BasicBits, operator^, kBitsXor, BasicBits)
  MPPI_RECORDED_OP(BasicBits, lane_min, kBitsMin, BasicBits)
  MPPI_RECORDED_OP(BasicMask<Scalar>, operator==, kBitsEqual, BasicBits)
  friend BasicBits operator<<(const BasicBits& a, unsigned count) {
    return FromNode{record_shift(Op::kShiftLeft, a.id, count)};
  }
  friend BasicBits operator>>(const BasicBits& a, unsigned count) {
    return FromNode{record_shift(Op::kShiftRight, a.id, count)};
  }
  friend Scalar from_bits(const BasicBits& a) { return FromNode{record(Op::kFromBits, a.id)}; }
  friend Scalar to_float(const BasicBits& a) { return FromNode{record(Op::kToFloat, a.id)}; }
  friend Scalar gather(const float* table, const BasicBits& index) {
    return FromNode{record_gather(Op::kGather, table, index.id)};
  }

  template <int Count>
  friend void gather_pairs(const float* table, const BasicBits& first, std::uint32_t stride,
                           Scalar (&values)[Count]) {
    for (int i = 0; i < Count; i += 2) {
      const BasicBits index = i == 0 ? first : first + i / 2 * stride;
      values[i] = FromNode{record_gather(Op::kGatherFirst, table, index.id)};
      values[i + 1] = FromNode{record_gather(Op::kGatherSecond, table, index.id)};
    }
  }

  NodeId id;
};

template <bool ExpandsFunctions>
struct BasicScalar {
  using Bits = BasicBits<BasicScalar>;
  using Mask = BasicMask<BasicScalar>;
  static constexpr int kLanes = 1;

  BasicScalar() = default;
  BasicScalar(FromNode node) : id(node.id) {}
  BasicScalar(float literal) : id(Recording::get_active().add_literal(literal)) {}

  MPPI_RECORDED_OP(BasicScalar, operator+, kAdd, BasicScalar)
  MPPI_RECORDED_OP(BasicScalar, operator-, kSubtract, BasicScalar)
  MPPI_RECORDED_OP(BasicScalar, operator*, kMultiply, BasicScalar)
  MPPI_RECORDED_OP(BasicScalar, operator/, kDivide, BasicScalar)
  MPPI_RECORDED_OP(BasicScalar, lane_min, kMin, BasicScalar)
  MPPI_RECORDED_OP(BasicScalar, lane_max, kMax, BasicScalar)
  MPPI_RECORDED_OP(Mask, operator<, kLess, BasicScalar)
  MPPI_RECORDED_OP(Mask, operator<=, kLessEqual, BasicScalar)
  MPPI_RECORDED_OP(Mask, operator==, kEqual, BasicScalar)
  friend Mask operator>(const BasicScalar& a, const BasicScalar& b) { return b < a; }
  friend Mask operator>=(const BasicScalar& a, const BasicScalar& b) { return b <= a; }
  friend BasicScalar operator-(const BasicScalar& a) { return FromNode{record(Op::kNegate, a.id)}; }
  BasicScalar& operator+=(const BasicScalar& other) { return *this = *this + other; }
  BasicScalar& operator-=(const BasicScalar& other) { return *this = *this - other; }
  BasicScalar& operator*=(const BasicScalar& other) { return *this = *this * other; }

  friend BasicScalar mul_add(const BasicScalar& a, const BasicScalar& b, const BasicScalar& c) {
    return FromNode{record(Op::kMultiplyAdd, a.id, b.id, c.id)};
  }
  friend BasicScalar lane_abs(const BasicScalar& a) { return FromNode{record(Op::kAbs, a.id)}; }
  friend BasicScalar lane_sqrt(const BasicScalar& a) { return FromNode{record(Op::kSqrt, a.id)}; }
  friend Bits to_bits(const BasicScalar& a) { return FromNode{record(Op::kToBits, a.id)}; }
  friend Bits truncate(const BasicScalar& a) { return FromNode{record(Op::kTruncate, a.id)}; }

  NodeId id = kNoNode;
};

#undef MPPI_RECORDED_OP

/// Records a function such as the sine as one node. Its derivative, and its form on a GPU, are then the
/// library's own, and a large model can call it in place of inlining it.
using Scalar = BasicScalar<false>;
using Mask = Scalar::Mask;

/// Records the arithmetic inside those functions.
using ExpandingScalar = BasicScalar<true>;

inline Scalar record_function(Op op, const Scalar& a, const Scalar& b = {}) {
  return FromNode{record(op, a.id, b.id)};
}

}  // namespace mppi::trace

namespace mppi {

template <>
inline SinCos<trace::Scalar> sincos(trace::Scalar angle) {
  return {record_function(trace::Op::kSin, angle), record_function(trace::Op::kCos, angle)};
}

template <>
inline trace::Scalar wrap_angle(trace::Scalar angle) {
  return record_function(trace::Op::kWrapAngle, angle);
}

template <>
inline auto atan2(trace::Scalar y_value, trace::Scalar x_value) {
  return record_function(trace::Op::kAtan2, y_value, x_value);
}

template <>
inline auto floor(trace::Scalar x) {
  return record_function(trace::Op::kFloor, x);
}

template <>
inline auto exp(trace::Scalar x) {
  return record_function(trace::Op::kExp, x);
}

template <>
inline auto log(trace::Scalar x) {
  return record_function(trace::Op::kLog, x);
}

template <>
inline auto tanh(trace::Scalar x) {
  return record_function(trace::Op::kTanh, x);
}

template <>
inline trace::Scalar detail::quick_tanh(const trace::Scalar& x) {
  return record_function(trace::Op::kQuickTanh, x);
}

}  // namespace mppi
