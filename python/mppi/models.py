"""The ready models of the C++ library.

Give one to a controller, or call it within a function of your own, on traced or on plain arrays. Each field takes a
number or an `mppi.Parameter`, and may be assigned between updates.
"""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._parts import DEFAULT, Part
from ._tracing import Step

__all__ = ["Ackermann", "Arm", "CartPole", "DifferentialDrive", "Model", "Omni", "Pendulum", "Quadrotor", "SingleTrack"]


class Model(Part):
    """The base of the ready models."""

    state_dim: ClassVar[int]
    control_dim: ClassVar[int]

    def step(self, x: Any, u: Any, dt: float) -> Any:
        """The state after `dt` seconds."""
        return self._call(x, u, Step(dt=dt))

    __call__ = step


class Pendulum(Model, kind="pendulum"):
    """State: the angle from hanging down and its rate. Control: torque."""

    state_dim, control_dim = 2, 1
    mass: Any = DEFAULT
    length: Any = DEFAULT
    damping: Any = DEFAULT
    gravity: Any = DEFAULT


class CartPole(Model, kind="cart_pole"):
    """State: position, speed, the pole's angle from hanging down and its rate. Control: the force on the cart."""

    state_dim, control_dim = 4, 1
    cart_mass: Any = DEFAULT
    pole_mass: Any = DEFAULT
    pole_length: Any = DEFAULT
    gravity: Any = DEFAULT


class DifferentialDrive(Model, kind="differential_drive"):
    """State: x, y and yaw. Control: speed and yaw rate. With a `turning_radius` above 0, it turns no tighter."""

    state_dim, control_dim = 3, 2
    turning_radius: Any = DEFAULT


class Omni(Model, kind="omni"):
    """State: x, y and yaw. Control: speed ahead, yaw rate and speed to the left. A limit of 0 is none."""

    state_dim, control_dim = 3, 3
    max_speed: Any = DEFAULT
    max_side_speed: Any = DEFAULT


class Ackermann(Model, kind="ackermann"):
    """State: x, y and yaw of the rear axle. Control: speed and steering angle."""

    state_dim, control_dim = 3, 2
    wheelbase: Any = DEFAULT


class SingleTrack(Model, kind="single_track"):
    """A car that slips. State: x, y, yaw, speeds ahead and to the left, yaw rate. Control: speed, steering angle."""

    state_dim, control_dim = 6, 2
    mass: Any = DEFAULT
    yaw_inertia: Any = DEFAULT
    to_front: Any = DEFAULT
    to_rear: Any = DEFAULT
    height: Any = DEFAULT
    friction: Any = DEFAULT
    front_stiffness: Any = DEFAULT
    rear_stiffness: Any = DEFAULT
    max_accel: Any = DEFAULT
    speed_lag: Any = DEFAULT


class Quadrotor(Model, kind="quadrotor"):
    """State: position, quaternion (w, x, y, z), velocity and body rates. Control: thrust and body rates."""

    state_dim, control_dim = 13, 4
    mass: Any = DEFAULT
    rate_lag: Any = DEFAULT
    drag: Any = DEFAULT
    gravity: Any = DEFAULT

    def hover_thrust(self) -> Any:
        """Give this as the thrust's `fallback`: the default of 0 would let it drop."""
        return self.mass * self.gravity

    @staticmethod
    def at_rest(position: ArrayLike) -> NDArray[np.float64]:
        """Level, at rest and facing along x."""
        return np.concatenate([np.asarray(position, float).reshape(3), np.eye(10)[0]])


class Arm(Model, kind="arm"):
    """A serial arm of up to 8 joints. State: their positions. Control: their speeds.

    `rows` is the Denavit-Hartenberg table, with the columns a, alpha, d and theta. `modified` chooses Craig's
    convention. `radii` are those of the links' capsules, and `slides` marks the prismatic joints.
    """

    rows: Any
    modified: Any = DEFAULT
    radii: Any = DEFAULT
    slides: Any = DEFAULT
    tool: Any = DEFAULT
    tool_radius: Any = DEFAULT

    @property
    def state_dim(self) -> int:  # type: ignore[override]
        return len(self._to_core({})["rows"])

    control_dim = state_dim

    def pose(self, x: Any) -> Any:
        """The tool's position and quaternion: the seven entries that `costs.GoalPose3d` reads."""
        return self._call(x, kind="arm_pose")
