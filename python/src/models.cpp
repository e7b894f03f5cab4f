// The ready models, for mppi/models.py.

#include "arm.hpp"
#include "mppi/models/ackermann.hpp"
#include "mppi/models/cart_pole.hpp"
#include "mppi/models/omni.hpp"
#include "mppi/models/pendulum.hpp"
#include "mppi/models/quadrotor.hpp"
#include "mppi/models/single_track.hpp"

namespace mppi::python {
namespace {

template <class Model>
trace::Part make_model_part(const Model& model) {
  return {[model](PartCall& call) {
    detail::require(call.state_dim == Model::kStateDim && call.control_dim == Model::kControlDim,
                    "it takes a state of ", Model::kStateDim, " and a control of ", Model::kControlDim,
                    " entries, but was given ", call.state_dim, " and ", call.control_dim);
    return to_scalars(
        model.step(call.get_state<Model::kStateDim>(), call.get_control<Model::kControlDim>(), call.when.dt));
  }};
}

}  // namespace

#define MPPI_DEFINE_MODEL(name, Model, ...)                \
  define_part(module, name, [](const PartFields& fields) { \
    models::Model part;                                    \
    __VA_ARGS__;                                           \
    return make_model_part(part);                          \
  })

void bind_models(nb::module_& module) {
  MPPI_DEFINE_MODEL("pendulum", Pendulum, MPPI_READ(mass), MPPI_READ(length), MPPI_READ(damping),
                    MPPI_READ(gravity));
  MPPI_DEFINE_MODEL("cart_pole", CartPole, MPPI_READ(cart_mass), MPPI_READ(pole_mass), MPPI_READ(pole_length),
                    MPPI_READ(gravity));
  MPPI_DEFINE_MODEL("differential_drive", DifferentialDrive, MPPI_READ(turning_radius));
  MPPI_DEFINE_MODEL("omni", Omni, MPPI_READ(max_speed), MPPI_READ(max_side_speed));
  MPPI_DEFINE_MODEL("ackermann", Ackermann, MPPI_READ(wheelbase));
  MPPI_DEFINE_MODEL("quadrotor", Quadrotor, MPPI_READ(mass), MPPI_READ(rate_lag), MPPI_READ(drag),
                    MPPI_READ(gravity));
  MPPI_DEFINE_MODEL("single_track", SingleTrack, MPPI_READ(mass), MPPI_READ(yaw_inertia), MPPI_READ(to_front),
                    MPPI_READ(to_rear), MPPI_READ(height), MPPI_READ(friction), MPPI_READ(front_stiffness),
                    MPPI_READ(rear_stiffness), MPPI_READ(max_accel), MPPI_READ(speed_lag));
  define_part(module, "arm", [](const PartFields& fields) {
    return dispatch_arm(fields, [](const auto& arm) { return make_model_part(arm); });
  });
  // The tool's position and orientation.
  define_part(module, "arm_pose", [](const PartFields& fields) {
    return dispatch_arm(fields, []<class Arm>(const Arm& arm) {
      return trace::Part{[arm](PartCall& call) {
        const auto pose = arm.pose(call.get_state<Arm::kStateDim>());
        Scalars outputs = to_scalars(pose.tool());
        outputs.append_range(to_scalars(pose.orientation));
        return outputs;
      }};
    });
  });
}

#undef MPPI_DEFINE_MODEL

}  // namespace mppi::python
