"""Swings up dm_control's cart-pole, which MuJoCo simulates. Needs `pip install dm-control`."""

import os
from typing import Any

import numpy as np

import mppi

os.environ.setdefault("MUJOCO_GL", "disable")  # nothing is rendered, and dm_control reads this on import

from dm_control import suite

# From the suite's cartpole.xml, in SI units.
TOTAL_MASS = 1.1
POLE_MOMENT = 0.05  # the pole's mass times the distance from the hinge to its centre
POLE_INERTIA = 0.0344  # about the hinge
GEAR = 10


def step(x: Any, u: Any, dt: float) -> Any:
    """State: the cart's position, the pole's angle from upright, and their rates. Control: the motor, from -1 to 1."""
    sin, coupling = np.sin(x[1]), POLE_MOMENT * np.cos(x[1])
    force = GEAR * u[0] + POLE_MOMENT * sin * x[3] ** 2
    torque = 9.81 * POLE_MOMENT * sin
    accelerations = np.array([POLE_INERTIA * force - coupling * torque, TOTAL_MASS * torque - coupling * force])
    rates = x[2:] + accelerations * (dt / (TOTAL_MASS * POLE_INERTIA - coupling**2))
    return np.concatenate([x[:2] + rates * dt, rates])


def compute_tolerance(distance: Any, margin: float) -> Any:
    """1 at 0, and 0.1 at `margin`."""
    return np.exp(np.log(0.1) / margin**2 * distance**2)


def compute_cost(x: Any, u: Any, when: mppi.Step) -> Any:
    """The environment's reward, negated."""
    upright = (1 + np.cos(x[1])) / 2
    centred = (1 + compute_tolerance(x[0], 2)) / 2
    slow = (1 + compute_tolerance(x[3], 5)) / 2
    return -upright * centred * slow * (1 - u[0] ** 2 / 5)


def compute_return(seed: int) -> float:
    controller = mppi.Controller(step, compute_cost, state_dim=4, horizon=75, sigma=[0.5], lower=[-1], upper=[1])
    environment = suite.load("cartpole", "swingup", task_kwargs={"random": seed})
    time_step = environment.reset()
    total = 0.0
    while not time_step.last():
        result = controller.update(environment.physics.get_state(), environment.physics.time())
        time_step = environment.step(result.command)
        total += float(time_step.reward)
    return total


def main() -> None:
    returns = [compute_return(seed) for seed in range(10)]
    print(f"Return over seeds 0 to 9: mean {np.mean(returns):.1f}, least {min(returns):.1f}")


if __name__ == "__main__":
    main()
