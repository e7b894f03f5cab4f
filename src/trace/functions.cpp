#include "trace/functions.hpp"

#include <algorithm>
#include <map>
#include <numbers>
#include <optional>
#include <ranges>

#include "mppi/constraint.hpp"
#include "mppi/detail/require.hpp"
#include "mppi/math/solve.hpp"
#include "trace/scalar.hpp"

namespace mppi::trace {
namespace {

/// A number or a condition.
class Argument {
 public:
  Argument(NodeId id) : id_(id) {}
  Argument(const Scalar& value) : id_(value.id) {}
  Argument(const Mask& value) : id_(value.id) {}

  NodeId id() const { return id_; }
  bool is_mask() const { return get_type(get_node().op) == Type::kMask; }
  Mask to_mask() const { return is_mask() ? Mask(FromNode{id_}) : !(to_scalar() == 0.0F); }
  Scalar to_scalar() const {
    return is_mask() ? mppi::select(Mask(FromNode{id_}), 1.0F, 0.0F) : Scalar(FromNode{id_});
  }
  std::optional<float> get_constant() const {
    if (get_node().op != Op::kConstant) return std::nullopt;
    return detail::from_bits(get_node().immediate);
  }

 private:
  const Node& get_node() const { return Recording::get_active().graph[id_]; }

  NodeId id_;
};

// The zeros and ones of a constant matrix cost nothing.

Argument add(Argument a, Argument b) {
  if (a.is_mask() && b.is_mask()) return a.to_mask() || b.to_mask();
  if (a.get_constant() == 0.0F) return b.to_scalar();
  return b.get_constant() == 0.0F ? a.to_scalar() : a.to_scalar() + b.to_scalar();
}

Argument multiply(Argument a, Argument b) {
  if (a.is_mask() && b.is_mask()) return a.to_mask() && b.to_mask();
  if (b.get_constant()) std::swap(a, b);
  if (a.get_constant() == 0.0F) return a;
  return a.get_constant() == 1.0F ? b.to_scalar() : a.to_scalar() * b.to_scalar();
}

Scalar raise_to_power(Argument base, Argument exponent) {
  const Scalar x = base.to_scalar();
  const float power = exponent.get_constant().value_or(kInfinity);
  const float halves = 2 * std::abs(power);
  if (!(halves <= 128) || halves != std::round(halves))
    return record_function(Op::kPow, x, exponent.to_scalar());
  auto count = static_cast<unsigned>(halves);
  Argument product = count % 2 == 1 ? mppi::sqrt(x) : Scalar(1.0F);
  for (Scalar factor = x; (count /= 2) > 0; factor = square(factor)) {
    if (count % 2 == 1) product = multiply(product, factor);
  }
  return power < 0 ? 1.0F / product.to_scalar() : product.to_scalar();
}

// A NaN comes through the first operand, so that one is never the constant.

Argument take_minimum(Argument a, Argument b) {
  if (a.get_constant()) std::swap(a, b);
  return mppi::min(a.to_scalar(), b.to_scalar());
}

Argument take_maximum(Argument a, Argument b) {
  if (a.get_constant()) std::swap(a, b);
  return mppi::max(a.to_scalar(), b.to_scalar());
}

Argument select_argument(Argument condition, Argument yes, Argument no) {
  const Mask mask = condition.to_mask();
  if (yes.is_mask() && no.is_mask()) return (mask && yes.to_mask()) || (!mask && no.to_mask());
  return mppi::select(mask, yes.to_scalar(), no.to_scalar());
}

Scalar copy_sign(const Scalar& magnitude, const Scalar& sign) {
  const Mask is_positive = (to_bits(sign) & detail::kSignBit) == 0U;
  return mppi::select(is_positive, mppi::abs(magnitude), -mppi::abs(magnitude));
}

Scalar round_towards_zero(const Scalar& x) { return copy_sign(mppi::floor(mppi::abs(x)), x); }

Scalar round_to_even(const Scalar& x) {
  const Scalar below = mppi::floor(x);
  const Mask is_even = mppi::floor(0.5F * below) == 0.5F * below;
  return mppi::select(x - below < 0.5F || (x - below == 0.5F && is_even), below, below + 1.0F);
}

Scalar compute_log1p(const Scalar& x) {
  const Scalar sum = 1.0F + x;
  return mppi::log(sum) + mppi::select(mppi::abs(x) < 0.5F, (x - (sum - 1.0F)) / sum, 0.0F);
}

Scalar compute_expm1(const Scalar& x) {
  const Scalar tangent = mppi::tanh(0.5F * x);
  return mppi::select(mppi::abs(x) < 1.0F, 2.0F * tangent / (1.0F - tangent), mppi::exp(x) - 1.0F);
}

Scalar compute_asinh(const Scalar& x) {
  return copy_sign(compute_log1p(mppi::abs(x) + x * (x / (1.0F + mppi::hypot(x, 1.0F)))), x);
}

struct NamedFunction {
  int argument_count;
  Argument (*apply)(std::span<const NodeId> arguments);
};

// `a`, `b` and `c` are the arguments, and `x` and `y` the first two as numbers.
#define MPPI_FUNCTION(name, count, expression)                   \
  {                                                              \
    name, {                                                      \
      count, [](std::span<const NodeId> arguments) -> Argument { \
        const Argument a = arguments[0];                         \
        const Argument b = arguments[std::min(1, (count) - 1)];  \
        [[maybe_unused]] const Argument c = arguments.back();    \
        [[maybe_unused]] const Scalar x = a.to_scalar();         \
        [[maybe_unused]] const Scalar y = b.to_scalar();         \
        return expression;                                       \
      }                                                          \
    }                                                            \
  }

const std::map<std::string_view, NamedFunction>& get_functions() {
  using std::numbers::ln10_v, std::numbers::ln2_v;
  static const std::map<std::string_view, NamedFunction> functions{
      MPPI_FUNCTION("add", 2, add(a, b)),
      MPPI_FUNCTION("subtract", 2, b.get_constant() == 0.0F ? x : x - y),
      MPPI_FUNCTION("multiply", 2, multiply(a, b)),
      MPPI_FUNCTION("divide", 2, b.get_constant() == 1.0F ? x : x / y),
      MPPI_FUNCTION("floor_divide", 2, mppi::floor(x / y)),
      MPPI_FUNCTION("remainder", 2, x - mppi::floor(x / y) * y),
      MPPI_FUNCTION("fmod", 2, x - round_towards_zero(x / y) * y),
      MPPI_FUNCTION("power", 2, raise_to_power(a, b)),
      MPPI_FUNCTION("negative", 1, -x),
      MPPI_FUNCTION("positive", 1, x),
      MPPI_FUNCTION("reciprocal", 1, 1.0F / x),
      MPPI_FUNCTION("square", 1, square(x)),
      MPPI_FUNCTION("sqrt", 1, mppi::sqrt(x)),
      MPPI_FUNCTION("cbrt", 1, copy_sign(raise_to_power(mppi::abs(x), Scalar(1.0F / 3)), x)),
      MPPI_FUNCTION("hypot", 2, mppi::hypot(x, y)),
      MPPI_FUNCTION("absolute", 1, mppi::abs(x)),
      MPPI_FUNCTION("sign", 1, mppi::sign(x)),
      MPPI_FUNCTION("copysign", 2, copy_sign(x, y)),
      MPPI_FUNCTION("heaviside", 2, mppi::select(x == 0.0F, y, mppi::max(mppi::sign(x), 0.0F))),
      MPPI_FUNCTION("minimum", 2, take_minimum(a, b)),
      MPPI_FUNCTION("maximum", 2, take_maximum(a, b)),
      MPPI_FUNCTION("fmin", 2, mppi::select(x == x, mppi::min(x, y), y)),
      MPPI_FUNCTION("fmax", 2, mppi::select(x == x, mppi::max(x, y), y)),
      MPPI_FUNCTION("floor", 1, mppi::floor(x)),
      MPPI_FUNCTION("ceil", 1, -mppi::floor(-x)),
      MPPI_FUNCTION("trunc", 1, round_towards_zero(x)),
      MPPI_FUNCTION("rint", 1, round_to_even(x)),
      MPPI_FUNCTION("sin", 1, mppi::sin(x)),
      MPPI_FUNCTION("cos", 1, mppi::cos(x)),
      MPPI_FUNCTION("tan", 1, mppi::tan(x)),
      MPPI_FUNCTION("arcsin", 1, mppi::asin(x)),
      MPPI_FUNCTION("arccos", 1, mppi::acos(x)),
      MPPI_FUNCTION("arctan", 1, mppi::atan(x)),
      MPPI_FUNCTION("arctan2", 2, mppi::atan2(x, y)),
      MPPI_FUNCTION("deg2rad", 1, (kPi / 180) * x),
      MPPI_FUNCTION("rad2deg", 1, (180 / kPi) * x),
      MPPI_FUNCTION("exp", 1, mppi::exp(x)),
      MPPI_FUNCTION("exp2", 1, mppi::exp(ln2_v<float> * x)),
      MPPI_FUNCTION("expm1", 1, compute_expm1(x)),
      MPPI_FUNCTION("log", 1, mppi::log(x)),
      MPPI_FUNCTION("log2", 1, mppi::log(x) / ln2_v<float>),
      MPPI_FUNCTION("log10", 1, mppi::log(x) / ln10_v<float>),
      MPPI_FUNCTION("log1p", 1, compute_log1p(x)),
      MPPI_FUNCTION(
          "logaddexp", 2,
          mppi::max(x, y) + compute_log1p(mppi::exp(mppi::select(x == y, 0.0F, -mppi::abs(x - y))))),
      MPPI_FUNCTION("sinh", 1, 0.5F * (compute_expm1(x) - compute_expm1(-x))),
      MPPI_FUNCTION("cosh", 1, 0.5F * (mppi::exp(x) + mppi::exp(-x))),
      MPPI_FUNCTION("tanh", 1, mppi::tanh(x)),
      MPPI_FUNCTION("quick_tanh", 1, detail::quick_tanh(x)),
      MPPI_FUNCTION("arcsinh", 1, compute_asinh(x)),
      MPPI_FUNCTION("arccosh", 1, compute_log1p(x - 1.0F + mppi::sqrt(x - 1.0F) * mppi::sqrt(x + 1.0F))),
      MPPI_FUNCTION("arctanh", 1, 0.5F * (compute_log1p(x) - compute_log1p(-x))),
      MPPI_FUNCTION("less", 2, x < y),
      MPPI_FUNCTION("less_equal", 2, x <= y),
      MPPI_FUNCTION("greater", 2, x > y),
      MPPI_FUNCTION("greater_equal", 2, x >= y),
      MPPI_FUNCTION("equal", 2, x == y),
      MPPI_FUNCTION("not_equal", 2, !(x == y)),
      MPPI_FUNCTION("logical_and", 2, a.to_mask() && b.to_mask()),
      MPPI_FUNCTION("logical_or", 2, a.to_mask() || b.to_mask()),
      MPPI_FUNCTION("logical_xor", 2, select_argument(a, !b.to_mask(), b.to_mask())),
      MPPI_FUNCTION("logical_not", 1, !a.to_mask()),
      MPPI_FUNCTION("isfinite", 1, mppi::is_finite(x)),
      MPPI_FUNCTION("isinf", 1, mppi::abs(x) == kInfinity),
      MPPI_FUNCTION("isnan", 1, !(x == x)),
      MPPI_FUNCTION("where", 3, select_argument(a, b, c)),
      MPPI_FUNCTION("wrap_angle", 1, mppi::wrap_angle(x)),
      MPPI_FUNCTION("constraint_cost", 1, mppi::constraint_cost(x)),
  };
  return functions;
}

#undef MPPI_FUNCTION

}  // namespace

const Function& get_function_body(Op op) {
  static const std::map<Op, Function> bodies = [] {
    std::map<Op, Function> traced;
    for (Op each = Op::kSin; is_function(each); each = static_cast<Op>(std::to_underlying(each) + 1)) {
      Function& body = traced[each];
      const Recording recording(body.graph);
      const ExpandingScalar a = FromNode{body.graph.add_input(Op::kState, 0)};
      const ExpandingScalar b = FromNode{body.graph.add_input(Op::kState, 1)};
      body.outputs = {evaluate_function(each, a, b).id};
    }
    return traced;
  }();
  return bodies.at(op);
}

NodeId to_number(Graph& graph, NodeId value) {
  const Recording recording(graph);
  return Argument(value).to_scalar().id;
}

std::vector<std::string_view> get_function_names() {
  return get_functions() | std::views::keys | std::ranges::to<std::vector>();
}

NodeId apply_function(Graph& graph, std::string_view name, std::span<const NodeId> arguments) {
  const NamedFunction& function = get_functions().at(name);
  detail::require(std::ssize(arguments) == function.argument_count, name, " takes ", function.argument_count,
                  " arguments, but was given ", arguments.size());
  const Recording recording(graph);
  return function.apply(arguments).id();
}

std::vector<NodeId> solve_linear_system(Graph& graph, const std::vector<std::vector<NodeId>>& augmented) {
  const Recording recording(graph);
  std::vector<std::vector<Scalar>> rows;
  for (const std::vector<NodeId>& row : augmented) {
    detail::require(row.size() == augmented.size() + 1, "solve needs a square matrix");
    rows.emplace_back();
    for (const NodeId entry : row) rows.back().push_back(Argument(entry).to_scalar());
  }
  std::vector<Scalar> solution(rows.size());
  detail::solve_augmented<Scalar>(rows, solution, static_cast<int>(rows.size()));
  return solution | std::views::transform(&Scalar::id) | std::ranges::to<std::vector>();
}

}  // namespace mppi::trace
