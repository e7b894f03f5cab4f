"""Flies a quadrotor through floating spheres in gusts. The cost mixes ready terms with NumPy functions.

python quadrotor.py [--view | --record flight.rrd]
"""

import argparse
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

import mppi
from mppi import costs, models

DT = 0.04
STEP_COUNT = 100
RADIUS = 0.2
SPEED_LIMIT = 3.0
START, GOAL = np.array([0, 0, 1.5]), np.array([7, 0, 1.5])
ROOM_LOWER, ROOM_UPPER = np.array([-2, -2, RADIUS]), np.array([9, 2, 3])
HOVER = [9.81, 0, 0, 0]

OPTIONS: dict[str, Any] = {
    "samples": 256,
    "horizon": 25,
    "dt": DT,
    "sigma": [2, 1, 1, 0.3],
    "lower": [0, -5, -5, -2],
    "upper": [20, 5, 5, 2],
    "fallback": HOVER,
}
# The tuner found these, from weights that already flew well.
WEIGHTS = {"goal": 1.0, "obstacles": 0.22, "room": 17.0, "speed": 2.3, "tilt": 1.5, "effort": 0.007}


def make_spheres(seed: int) -> NDArray[np.float64]:
    """Rows of a centre and a radius: one sphere near each node of a 2 x 3 lattice."""
    nodes = np.array([[x, y, 1.5, 0.5] for x in (2.5, 4.5) for y in (-1.6, 0, 1.6)])
    return np.asarray(nodes + np.random.default_rng(seed).uniform(-1, 1, nodes.shape) * [0.4, 0.3, 0.3, 0])


def compute_speed_cost(x: Any, u: Any, when: mppi.Step) -> Any:
    return np.maximum(np.linalg.norm(x[7:10]) - 0.9 * SPEED_LIMIT, 0) ** 2


def compute_tilt_cost(x: Any, u: Any, when: mppi.Step) -> Any:
    """1 - cos(tilt), from the quaternion."""
    return 2 * (x[4] ** 2 + x[5] ** 2)


def make_cost(spheres: NDArray[np.float64], weights: Mapping[str, Any]) -> costs.Sum:
    terms = {
        "goal": costs.GoalPose3d(position=GOAL, angle_weight=0.3),
        "obstacles": costs.AvoidShapes(spheres=spheres, radius=RADIUS, margin=0.05, comfort=0.3),
        "room": costs.StayWithin(lower=ROOM_LOWER, upper=ROOM_UPPER, comfort=0.5),
        "speed": compute_speed_cost,
        "tilt": compute_tilt_cost,
        "effort": costs.Effort(weights=[0.2, 1, 1, 1], target=HOVER),
    }
    return costs.Sum(**{name: (weights[name], term) for name, term in terms.items()})


def simulate_flight(
    options: Mapping[str, Any], weights: Mapping[str, Any], seed: int, view: mppi.LiveView | None = None
) -> NDArray[np.float64]:
    """Gives the state after each step. A collision ends the flight before STEP_COUNT steps."""
    spheres = make_spheres(seed)
    controller = mppi.Controller(models.Quadrotor(drag=0.1), make_cost(spheres, weights), seed=seed, **options)
    plant = models.Quadrotor(mass=1.05, drag=0.2)  # not what the controller assumes
    gusts = np.random.default_rng([seed, 1]).normal(0, 0.05, (STEP_COUNT, 3))
    state = plant.at_rest(START)
    states = []
    for index, gust in enumerate(gusts):
        result = controller.update(state, index * DT)
        if view is not None:
            view.log(controller, result, index * DT)
        state = plant.step(state, result.command, DT)
        state[7:10] += gust
        gaps = np.linalg.norm(spheres[:, :3] - state[:3], axis=1) - spheres[:, 3] - RADIUS
        if min(*gaps, *(state[:3] - ROOM_LOWER), *(ROOM_UPPER - state[:3])) < 0:
            break
        states.append(state)
    return np.reshape(states, (-1, 13))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Flies a quadrotor through floating spheres.")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--view", action="store_true", help="show the flight in Rerun's viewer")
    output.add_argument("--record", metavar="FILE", help="write the flight to an .rrd file")
    flags = parser.parse_args(arguments)

    if flags.view or flags.record:
        import rerun

        with mppi.LiveView(flags.record, position=(0, 1, 2)) as view:
            spheres = make_spheres(0)
            view.recording.log("world/spheres", rerun.Points3D(spheres[:, :3], radii=spheres[:, 3]), static=True)
            states = simulate_flight(OPTIONS, WEIGHTS, 0, view)
    else:
        states = simulate_flight(OPTIONS, WEIGHTS, 0)
    print(f"Distance to the goal after {len(states) * DT:.1f} s: {np.linalg.norm(states[-1, :3] - GOAL):.3f} m")


if __name__ == "__main__":
    main()
