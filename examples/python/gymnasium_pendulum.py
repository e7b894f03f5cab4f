"""Swings up Gymnasium's Pendulum-v1. Needs `pip install gymnasium`."""

from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np

import mppi

DT = 0.05


def step(x: Any, u: Any, dt: float) -> Any:
    """State: the angle from upright and its rate. Control: torque."""
    rate = np.clip(x[1] + (15 * np.sin(x[0]) + 3 * u[0]) * dt, -8, 8)
    return [mppi.wrap_angle(x[0] + rate * dt), rate]


def compute_cost(x: Any, u: Any, when: mppi.Step) -> Any:
    """The environment's reward, negated."""
    return x[0] ** 2 + 0.1 * x[1] ** 2 + 0.001 * u[0] ** 2


def compute_returns(seeds: Iterable[int]) -> list[float]:
    controller = mppi.Controller(step, compute_cost, state_dim=2, dt=DT, sigma=[1], lower=[-2], upper=[2])
    returns = []
    with gymnasium.make("Pendulum-v1") as environment:
        for seed in seeds:
            observation, _ = environment.reset(seed=seed)
            controller.reset()
            total = 0.0
            for index in range(200):
                cos, sin, rate = observation
                result = controller.update([np.arctan2(sin, cos), rate], index * DT)
                observation, reward, *_ = environment.step(result.command)
                total += float(reward)
            returns.append(total)
    return returns


def main() -> None:
    print(f"Mean return over seeds 0 to 29: {np.mean(compute_returns(range(30))):.1f}")


if __name__ == "__main__":
    main()
