// The ready cost terms, fields and tables, for mppi/costs.py and mppi/_tables.py.

#include "mppi/costs/terms.hpp"

#include <nanobind/stl/vector.h>

#include "arm.hpp"
#include "mppi/costs/keep_clear.hpp"
#include "mppi/costs/swing_up.hpp"

namespace mppi::python {
namespace {

using trace::Part;
using namespace costs;

/// A term that reads the first `States` and `Controls` entries.
template <int States, int Controls, class Cost>
Part make_term_part(const Cost& term, bool depends_on_step = false) {
  detail::check_parameters(term);
  return {[term](PartCall& call) {
            return Scalars{call.run_term(term, call.get_state<States>(), call.get_control<Controls>())};
          },
          depends_on_step};
}

/// A term on a run of entries is the sum of a term on each. `ReadsState` says whose entries those are.
template <bool ReadsState, class MakeTerm>
Part make_entrywise_part(std::size_t count, const MakeTerm& make_term, bool depends_on_step = false) {
  detail::require(count > 0, "it must have at least one entry");
  std::vector<decltype(make_term(0))> terms;
  terms.reserve(count);
  for (std::size_t i = 0; i < count; ++i) terms.push_back(make_term(i));
  return {[terms](PartCall& call) {
            Scalar sum;
            for (int i = 0; i < std::ssize(terms); ++i) {
              const Vec<Scalar, 1> entry = ReadsState ? call.get_state<1>(i) : call.get_control<1>(i);
              const Scalar cost = call.run_term(terms[i], entry, entry);
              sum = i == 0 ? cost : sum + cost;
            }
            return Scalars{sum};
          },
          depends_on_step};
}

/// The length of the first of the fields that is a list.
std::size_t get_entry_count(const PartFields& fields, std::initializer_list<const char*> names) {
  for (const char* const name : names) {
    if (fields.has(name) && fields.get_array(name).ndim() > 0) return fields.get_array(name).size();
  }
  throw std::invalid_argument(detail::concat(*names.begin(), " must be a list with a number for each entry"));
}

Vec<float, 1> to_vector(float value) { return Vec<float, 1>::Constant(value); }

Clearance read_clearance(const PartFields& fields) {
  Clearance part;
  MPPI_READ(margin), MPPI_READ(comfort), MPPI_READ(contact);
  return part;
}

Field get_field(const PartFields& fields, const char* name) {
  return fields.get<Field>(name, "an mppi.Field");
}

Footprint get_footprint(const PartFields& fields) {
  return fields.get<Footprint>("footprint", "an mppi.navigation.Footprint");
}

Shapes read_shapes(const PartFields& fields) {
  std::vector<Sphere> spheres;
  for (const auto& row : fields.get_rows("spheres", 4)) spheres.push_back({{row[0], row[1], row[2]}, row[3]});
  std::vector<Box> boxes;
  for (const auto& row : fields.get_rows("boxes", 6))
    boxes.push_back({{row[0], row[1], row[2]}, {row[3], row[4], row[5]}});
  if (fields.has("box_axes")) {
    const std::vector<float> axes = fields.read_list("box_axes", 9 * boxes.size(), 0);
    for (std::size_t i = 0; i < axes.size(); ++i)
      boxes[i / 9].axes(static_cast<int>(i % 9 / 3), static_cast<int>(i % 3)) = axes[i];
  }
  return {std::move(spheres), std::move(boxes)};
}

/// The seconds between the rows of a timetable, and of its first row.
std::pair<float, float> read_times(const PartFields& fields) {
  detail::require(fields.has("interval"), "interval is required");
  return {fields.read_list("interval", 1, 0)[0], fields.read_list("start", 1, 0)[0]};
}

Part make_quadratic(const PartFields& fields) {
  const std::size_t count = get_entry_count(fields, {"target", "weights"});
  const auto target = fields.read_list("target", count, 0);
  const auto weights = fields.read_list("weights", count, 1);
  const auto angles = fields.read_list("angles", count, 0);
  return make_entrywise_part<true>(count, [&](std::size_t i) {
    return Quadratic<1>{to_vector(target[i]), to_vector(weights[i]), {angles[i] != 0}};
  });
}

Part make_reference(const PartFields& fields) {
  const InputArray<double> targets = fields.get_array("targets");
  detail::require(targets.ndim() == 2, "targets must be a matrix with a row for each time");
  const std::size_t count = targets.shape(1);
  const auto weights = fields.read_list("weights", count, 1);
  const auto angles = fields.read_list("angles", count, 0);
  const auto [interval, start] = read_times(fields);
  const auto make_term = [&](std::size_t i) {
    std::vector<Vec<float, 1>> points(targets.shape(0));
    for (std::size_t row = 0; row < points.size(); ++row)
      points[row] = to_vector(static_cast<float>(targets.data()[row * count + i]));
    return Reference<1>{{points, interval, start}, to_vector(weights[i]), {angles[i] != 0}};
  };
  return make_entrywise_part<true>(count, make_term, true);
}

Part make_effort(const PartFields& fields) {
  const std::size_t count = get_entry_count(fields, {"weights", "target"});
  const auto target = fields.read_list("target", count, 0);
  const auto weights = fields.read_list("weights", count, 1);
  return make_entrywise_part<false>(
      count, [&](std::size_t i) { return Effort<1>{to_vector(target[i]), to_vector(weights[i])}; });
}

template <class Cost>
Part make_channel_term(const PartFields& fields, const char* name, bool depends_on_step) {
  const auto values = fields.read_list(name, get_entry_count(fields, {name}), 0);
  return make_entrywise_part<false>(
      values.size(), [&](std::size_t i) { return Cost{to_vector(values[i])}; }, depends_on_step);
}

Part make_stay_within(const PartFields& fields) {
  constexpr int kMaxBounds = 8;
  return dispatch_size<1, kMaxBounds>("the number of bounds", get_entry_count(fields, {"lower", "upper"}),
                                      [&]<int Count> {
                                        StayWithin<Count> part{.clearance = read_clearance(fields)};
                                        MPPI_READ(lower), MPPI_READ(upper);
                                        return make_term_part<Count, 0>(part);
                                      });
}

/// Takes the branch of the first step in `start`, so that every step has the same code.
template <int Dimensions>
struct UnbranchedAvoidMoving {
  AvoidMoving<Dimensions> term;
  float dt;

  template <class State>
  auto start(const State& x) const {
    auto memory = term.start(x);
    term.running(x, x, {0, dt, dt}, memory);
    return memory;
  }

  template <class State, class Memory>
  Scalar running(const State& x, const State& u, Step when, Memory& memory) const {
    return term.running(x, u, {1, when.time, when.dt}, memory);
  }
};

Part make_avoid_moving(const PartFields& fields) {
  const InputArray<double> positions = fields.get_array("positions");
  detail::require(positions.ndim() == 3, "positions must be indexed [obstacle, time, coordinate]");
  const auto radii = fields.read_list("radii", positions.shape(0), 0);
  const auto growth = fields.read_list("growth", positions.shape(0), 0);
  const auto [interval, start] = read_times(fields);
  return dispatch_size<2, 3>("the number of coordinates", positions.shape(2), [&]<int Dimensions> {
    std::vector<typename Predictions<Dimensions>::Obstacle> obstacles;
    const double* next = positions.data();
    for (std::size_t i = 0; i < positions.shape(0); ++i) {
      obstacles.push_back({radii[i], std::vector<Vec<float, Dimensions>>(positions.shape(1)), growth[i]});
      for (auto& position : obstacles.back().positions) {
        for (int axis = 0; axis < Dimensions; ++axis) position[axis] = static_cast<float>(*next++);
      }
    }
    AvoidMoving<Dimensions> part{.obstacles = {obstacles, interval, start},
                                 .clearance = read_clearance(fields)};
    MPPI_READ(radius);
    return Part{[part](PartCall& call) {
                  const auto x = call.get_state<Dimensions>();
                  return Scalars{call.run_term(UnbranchedAvoidMoving{part, call.when.dt}, x, x)};
                },
                true};
  });
}

Part make_reach_goal(const PartFields& fields) {
  ReachGoal part;
  if (fields.has("cost_to_go")) part.cost_to_go = get_field(fields, "cost_to_go");
  MPPI_READ(goal), MPPI_READ(arrival), MPPI_READ(heading_weight), MPPI_READ(yaw_weight),
      MPPI_READ(reverse_weight);
  MPPI_READ(settle_weight), MPPI_READ(turn_weight), MPPI_READ(side_weight), MPPI_READ(approach),
      MPPI_READ(turning_radius);
  return {[part](PartCall& call) {
    return Scalars{call.control_dim > 2 ? call.run_term(part, call.get_state<3>(), call.get_control<3>())
                                        : call.run_term(part, call.get_state<3>(), call.get_control<2>())};
  }};
}

Part make_follow_path(const PartFields& fields) {
  FollowPath part{fields.get<Path>("path", "an mppi.navigation.Path")};
  MPPI_READ(distance_weight), MPPI_READ(heading_weight), MPPI_READ(slow_speed);
  return {[part](PartCall& call) {
    Vec<Scalar, 4> x = call.get_state<4>();
    x[3] = call.get_state<1>(call.state_dim - 1)[0];
    return Scalars{call.run_term(part, x, x)};
  }};
}

/// Its running cost is its control, so that a wrapper can take a cost that Python traced.
struct GivenCost {
  template <class State>
  Scalar start(const State& x) const {
    return x[0];
  }

  template <class State>
  Scalar running(const State& /*x*/, const Vec<Scalar, 1>& u, Step /*when*/, Scalar& /*memory*/) const {
    return u[0];
  }
};

template <bool Inside>
Part make_gate(const PartFields& fields) {
  Gated<GivenCost, Inside> part;
  MPPI_READ(centre), MPPI_READ(radius);
  return make_term_part<2, 1>(part);
}

Part make_weight(const PartFields& fields) {
  const detail::TermLabel label(fields.get<std::string>("name", "a string"),
                                fields.read_list("weight", 1, 1)[0]);
  return {[label](PartCall& call) { return Scalars{label.weigh(call.get_state<1>()[0])}; }};
}

Part make_field_lookup(const PartFields& fields) {
  return {[field = get_field(fields, "field")](PartCall& call) {
    const Vec<Scalar, 2> point = call.get_state<2>();
    const FieldSample<Scalar> sample = field.sample(point[0], point[1]);
    return Scalars{sample.value, sample.slope_x, sample.slope_y};
  }};
}

Part make_table_lookup(const PartFields& fields) {
  const InputArray<double> values = fields.get_array("values");
  detail::require(values.ndim() > 0 && values.size() > 0, "values must have at least one row");
  const std::size_t column_count = values.size() / values.shape(0);
  std::vector<Buffer<float>> columns;
  for (std::size_t column = 0; column < column_count; ++column) {
    std::vector<float> entries = detail::buffer_storage<float>(values.shape(0));
    for (std::size_t row = 0; row < entries.size(); ++row)
      entries[row] = static_cast<float>(values.data()[row * column_count + column]);
    columns.emplace_back(std::move(entries));
  }
  return {[columns](PartCall& call) {
    Scalars row;
    for (const Buffer<float>& column : columns) row.push_back(column.at(call.get_state<1>()[0]));
    return row;
  }};
}

}  // namespace

#define MPPI_DEFINE_TERM(name, states, controls, initializer, ...)          \
  define_part(module, name, []([[maybe_unused]] const PartFields& fields) { \
    auto part = initializer;                                                \
    __VA_ARGS__;                                                            \
    return make_term_part<states, controls>(part);                          \
  })

void bind_terms(nb::module_& module) {
  define_part(module, "quadratic", make_quadratic);
  define_part(module, "reference", make_reference);
  define_part(module, "effort", make_effort);
  define_part(module, "smoothness", [](const PartFields& fields) {
    return make_channel_term<Smoothness<1>>(fields, "weights", true);
  });
  define_part(module, "deadband", [](const PartFields& fields) {
    return make_channel_term<Deadband<1>>(fields, "bands", false);
  });
  define_part(module, "stay_within", make_stay_within);
  define_part(module, "avoid_moving", make_avoid_moving);
  define_part(module, "reach_goal", make_reach_goal);
  define_part(module, "follow_path", make_follow_path);
  define_part(module, "near", make_gate<true>);
  define_part(module, "beyond", make_gate<false>);
  define_part(module, "weight", make_weight);
  define_part(module, "field_lookup", make_field_lookup);
  define_part(module, "table_lookup", make_table_lookup);

  MPPI_DEFINE_TERM("goal_pose", 3, 0, GoalPose(), MPPI_READ(goal), MPPI_READ(distance_weight),
                   MPPI_READ(yaw_weight), MPPI_READ(sideways_factor), MPPI_READ(either_way));
  MPPI_DEFINE_TERM("goal_pose_3d", 7, 0, GoalPose3d(), MPPI_READ(position), MPPI_READ(orientation),
                   MPPI_READ(distance_weight), MPPI_READ(angle_weight));
  MPPI_DEFINE_TERM("prefer_forward", 0, 1, PreferForward());
  MPPI_DEFINE_TERM("speed_ellipse", 0, 3, SpeedEllipse(), MPPI_READ(ahead), MPPI_READ(astern),
                   MPPI_READ(sideways));
  MPPI_DEFINE_TERM("pendulum_upright", 2, 1, PendulumUpright(), MPPI_READ(angle_weight),
                   MPPI_READ(rate_weight));
  MPPI_DEFINE_TERM("cart_pole_upright", 4, 1, CartPoleUpright(), MPPI_READ(position_weight),
                   MPPI_READ(speed_weight), MPPI_READ(angle_weight), MPPI_READ(rate_weight));
  MPPI_DEFINE_TERM("cost_map", 2, 0, CostMap{get_field(fields, "values")}, MPPI_READ(origin));
  MPPI_DEFINE_TERM(
      "avoid_map", 3, 0,
      (AvoidMap{get_field(fields, "distance"), get_footprint(fields).cover(), read_clearance(fields)}));
  MPPI_DEFINE_TERM("keep_clear", 3, 0, (KeepClear{get_field(fields, "distance"), get_footprint(fields)}),
                   MPPI_READ(margin), MPPI_READ(comfort), MPPI_READ(weight), MPPI_READ(escape_weight));
  MPPI_DEFINE_TERM("avoid_shapes", 3, 0,
                   (AvoidShapes{.shapes = read_shapes(fields), .clearance = read_clearance(fields)}),
                   MPPI_READ(radius));

  define_part(module, "speed", [](const PartFields& fields) {
    const auto dimension_count =
        static_cast<std::size_t>(mppi::clamp(fields.read_list("dimensions", 1, 2)[0], 0.0F, 1e3F));
    return dispatch_size<2, 3>("dimensions", dimension_count, [&]<int Dimensions> {
      Speed<Dimensions> part;
      MPPI_READ(lowest), MPPI_READ(highest);
      return make_term_part<Dimensions, 0>(part);
    });
  });
  define_part(module, "wheel_speed", [](const PartFields& fields) {
    return dispatch_size<2, 3>("the number of top_speeds", get_entry_count(fields, {"top_speeds"}),
                               [&]<int Count> {
                                 WheelSpeed<Count> part;
                                 MPPI_READ(top_speeds);
                                 return make_term_part<0, Count>(part);
                               });
  });
  define_part(module, "arm_avoids_shapes", [](const PartFields& fields) {
    const ArmAvoidsShapes term{read_shapes(fields), read_clearance(fields)};
    return dispatch_arm(
        PartFields(fields.get<nb::dict>("arm", "an mppi.models.Arm")), [&]<class Arm>(const Arm& arm) {
          return Part{[term, arm](PartCall& call) {
            return Scalars{call.run_term(term, arm.pose(call.get_state<Arm::kStateDim>()), 0)};
          }};
        });
  });
}

#undef MPPI_DEFINE_TERM

}  // namespace mppi::python
