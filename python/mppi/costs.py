"""The ready cost terms of the C++ library, and their sum.

A term is a function `term(x, u, when)`. It reads the first entries of `x` and `u`, so a slice points it at others. Each
field takes numbers or an `mppi.Parameter`, and may be assigned between updates.
"""

from collections.abc import Callable
from typing import Any

from ._parts import DEFAULT, Part
from ._tables import Field
from ._tracing import Step
from .models import Arm
from .navigation import Footprint, Path

__all__ = [
    "ArmAvoidsShapes",
    "AtEnd",
    "AvoidMap",
    "AvoidMoving",
    "AvoidShapes",
    "Beyond",
    "CartPoleUpright",
    "CostMap",
    "Deadband",
    "Effort",
    "FollowPath",
    "GoalPose",
    "GoalPose3d",
    "KeepClear",
    "Near",
    "PendulumUpright",
    "PreferForward",
    "Quadratic",
    "ReachGoal",
    "Reference",
    "Smoothness",
    "Speed",
    "SpeedEllipse",
    "StayWithin",
    "Sum",
    "Term",
    "WheelSpeed",
]

RunningCost = Callable[[Any, Any, Step], Any]


class Term(Part):
    """The base of the ready terms."""

    def __call__(self, x: Any, u: Any = (), when: Step | None = None) -> Any:
        """On plain arrays, it is the cost of a rollout that has just begun at `x`."""
        return self._call(x, u, when)[0]


class Quadratic(Term, kind="quadratic"):
    """The weighted squares of the state's errors. Those marked in `angles` are wrapped."""

    target: Any = DEFAULT
    weights: Any = DEFAULT
    angles: Any = DEFAULT


class Effort(Term, kind="effort"):
    """The weighted squares of the control's errors."""

    weights: Any = DEFAULT
    target: Any = DEFAULT


class Reference(Term, kind="reference"):
    """A Quadratic whose target moves: row i of `targets` is for `start + i * interval` seconds from the update."""

    targets: Any
    interval: Any
    start: Any = DEFAULT
    weights: Any = DEFAULT
    angles: Any = DEFAULT


class GoalPose(Term, kind="goal_pose"):
    """The distance and the angle to a pose in the plane. The state begins with x, y and yaw."""

    goal: Any = DEFAULT
    distance_weight: Any = DEFAULT
    yaw_weight: Any = DEFAULT
    sideways_factor: Any = DEFAULT
    either_way: Any = DEFAULT


class GoalPose3d(Term, kind="goal_pose_3d"):
    """The distance and the rotation to a pose in space. The state begins with a position and a quaternion."""

    position: Any = DEFAULT
    orientation: Any = DEFAULT
    distance_weight: Any = DEFAULT
    angle_weight: Any = DEFAULT


class ReachGoal(Term, kind="reach_goal"):
    """Leads a wheeled base down a field from `mppi.make_cost_to_go`, and brings it to rest at the goal."""

    cost_to_go: Field | None = None
    goal: Any = DEFAULT
    arrival: Any = DEFAULT
    heading_weight: Any = DEFAULT
    yaw_weight: Any = DEFAULT
    reverse_weight: Any = DEFAULT
    settle_weight: Any = DEFAULT
    turn_weight: Any = DEFAULT
    side_weight: Any = DEFAULT
    approach: Any = DEFAULT
    turning_radius: Any = DEFAULT


class FollowPath(Term, kind="follow_path"):
    """Drives along a path. The state begins with x, y and yaw, and ends with the progress from `Path.track`."""

    path: Path
    distance_weight: Any = DEFAULT
    heading_weight: Any = DEFAULT
    slow_speed: Any = DEFAULT


class Speed(Term, kind="speed"):
    """The square of how far the speed of the state's first 2 or 3 `dimensions` lies outside a range."""

    lowest: Any = DEFAULT
    highest: Any = DEFAULT
    dimensions: Any = DEFAULT


class PreferForward(Term, kind="prefer_forward"):
    """The speed backwards, which is -u[0]."""


class Smoothness(Term, kind="smoothness"):
    """The weighted squares of the control's change per second, between the steps of the plan."""

    weights: Any


class Deadband(Term, kind="deadband"):
    """How far each control lies inside a band that the drive ignores."""

    bands: Any


class SpeedEllipse(Term, kind="speed_ellipse"):
    """The share by which an omnidirectional base is outside the ellipse through these top speeds."""

    ahead: Any = DEFAULT
    astern: Any = DEFAULT
    sideways: Any = DEFAULT


class WheelSpeed(Term, kind="wheel_speed"):
    """The share by which the fastest wheel of a differential or a mecanum drive is too fast."""

    top_speeds: Any


class CostMap(Term, kind="cost_map"):
    """A field's value under the robot. `origin` is where its first node lies."""

    values: Field
    origin: Any = DEFAULT


class PendulumUpright(Term, kind="pendulum_upright"):
    """Swings `models.Pendulum` up."""

    angle_weight: Any = DEFAULT
    rate_weight: Any = DEFAULT


class CartPoleUpright(Term, kind="cart_pole_upright"):
    """Swings `models.CartPole` up."""

    position_weight: Any = DEFAULT
    speed_weight: Any = DEFAULT
    angle_weight: Any = DEFAULT
    rate_weight: Any = DEFAULT


class KeepClear(Term, kind="keep_clear"):
    """Forbids contact with a distance field's obstacles, and charges for speed close to them."""

    distance: Field
    footprint: Footprint
    margin: Any = DEFAULT
    comfort: Any = DEFAULT
    weight: Any = DEFAULT
    escape_weight: Any = DEFAULT


class AvoidMap(Term, kind="avoid_map"):
    """Keeps a footprint off a distance field's obstacles.

    Here and below, a gap under `margin` costs `contact`, which is infinite by default. Within `comfort` beyond that, a
    step costs ((margin + comfort - gap) / comfort) ** 2.
    """

    distance: Field
    footprint: Footprint
    margin: Any = DEFAULT
    comfort: Any = DEFAULT
    contact: Any = DEFAULT


class AvoidShapes(Term, kind="avoid_shapes"):
    """Keeps a ball of some `radius` off shapes, with the charges of AvoidMap.

    A row of `spheres` is a centre and a radius, and one of `boxes` is a centre and three lengths. `box_axes` has a
    rotation matrix for each box.
    """

    spheres: Any = None
    boxes: Any = None
    box_axes: Any = None
    radius: Any = DEFAULT
    margin: Any = DEFAULT
    comfort: Any = DEFAULT
    contact: Any = DEFAULT


class ArmAvoidsShapes(Term, kind="arm_avoids_shapes"):
    """Keeps an arm's capsules off shapes, which are given as for AvoidShapes."""

    arm: Arm
    spheres: Any = None
    boxes: Any = None
    box_axes: Any = None
    margin: Any = DEFAULT
    comfort: Any = DEFAULT
    contact: Any = DEFAULT


class AvoidMoving(Term, kind="avoid_moving"):
    """Keeps a disc or a ball of some `radius` off others, with the charges of AvoidMap.

    `positions[obstacle, i]` is for `start + i * interval` seconds from the update. Each of the `radii` gains its
    `growth` a second.
    """

    positions: Any
    radii: Any
    interval: Any
    start: Any = DEFAULT
    growth: Any = DEFAULT
    radius: Any = DEFAULT
    margin: Any = DEFAULT
    comfort: Any = DEFAULT
    contact: Any = DEFAULT


class StayWithin(Term, kind="stay_within"):
    """Keeps up to 8 entries of the state between bounds, with the charges of AvoidMap."""

    lower: Any = DEFAULT
    upper: Any = DEFAULT
    margin: Any = DEFAULT
    comfort: Any = DEFAULT
    contact: Any = DEFAULT


class Near(Part, kind="near"):
    """Applies a running cost while the robot is within `radius` of `centre` at the update."""

    cost: RunningCost
    centre: Any = DEFAULT
    radius: Any = DEFAULT

    def __call__(self, x: Any, u: Any, when: Step) -> Any:
        return self._call(x, [self.cost(x, u, when)])[0]


class Beyond(Near, kind="beyond"):
    """Applies a running cost while the robot is at least `radius` from `centre` at the update."""


class AtEnd:
    """Within a Sum, takes `cost(x)` once, where the rollout ends."""

    def __init__(self, cost: Callable[[Any], Any]) -> None:
        self.cost = cost

    def terminal(self, x: Any) -> Any:
        return self.cost(x)


class _Weight(Part, kind="weight"):
    name: str
    weight: Any


def _add_terms(cost: Any) -> Any:
    return sum(cost.values()) if isinstance(cost, dict) else cost


class Sum:
    """Named, weighted terms: `Sum(goal=(2, GoalPose([4, 2, 0])), own=my_function)`. A weight left out is 1.

    A weight is a number or a Parameter, finite and at least 0. At 0, its term forbids nothing either.
    """

    def __init__(self, **terms: Any) -> None:
        pairs = {name: term if isinstance(term, tuple) else (1.0, term) for name, term in terms.items()}
        for name, pair in pairs.items():
            if len(pair) != 2 or not (callable(pair[1]) or isinstance(pair[1], AtEnd)):
                raise ValueError(f"the term {name} must be a function, or a pair of a weight and a function")
        self._weights = {name: _Weight(name, weight) for name, (weight, _) in pairs.items()}
        self._terms = {name: term for name, (_, term) in pairs.items()}

    def __getitem__(self, name: str) -> Any:
        """The term of this name."""
        if name not in self._terms:
            raise KeyError(f"no cost term is named {name!r}: there are {', '.join(self._terms)}")
        return self._terms[name]

    def get_weight(self, name: str) -> Any:
        self[name]
        return self._weights[name].weight

    def set_weight(self, name: str, weight: float) -> None:
        """Takes effect at the next update."""
        self[name]
        self._weights[name].weight = weight

    def _weigh(self, costs: dict[str, Any]) -> dict[str, Any]:
        return {name: self._weights[name]._call([_add_terms(cost)])[0] for name, cost in costs.items()}

    def running(self, x: Any, u: Any, when: Step) -> dict[str, Any]:
        """Each term's weighted running cost."""
        return self._weigh({name: term(x, u, when) for name, term in self._terms.items() if callable(term)})

    def terminal(self, x: Any) -> dict[str, Any]:
        """Each term's weighted terminal cost."""
        return self._weigh({name: term.terminal(x) for name, term in self._terms.items() if hasattr(term, "terminal")})

    def __call__(self, x: Any, u: Any, when: Step) -> Any:
        return _add_terms(self.running(x, u, when))
