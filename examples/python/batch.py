"""Drives a fleet of robots, each to its own goal, with one update call for all."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import mppi

DT = 0.05
goal = mppi.Parameter([0.0, 0.0])


def compute_cost(x: Any, u: Any, when: mppi.Step) -> Any:
    return np.sum((x[:2] - goal) ** 2) + 0.01 * u @ u


def drive_fleet(count: int) -> NDArray[np.float64]:
    """Gives each robot's distance from its goal after 4 s."""
    model = mppi.models.DifferentialDrive()
    fleet = mppi.Batch(
        model, compute_cost, count=count, samples=256, dt=DT, sigma=[0.5, 1], lower=[-1, -2], upper=[1, 2]
    )
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    goals = 2 * np.column_stack([np.cos(angles), np.sin(angles)])
    fleet.set_parameter(goal, goals)

    states = np.zeros((count, 3))
    for index in range(80):
        commands = fleet.update(states, index * DT).commands
        states = np.array([model.step(state, command, DT) for state, command in zip(states, commands, strict=True)])
    return np.asarray(np.linalg.norm(states[:, :2] - goals, axis=1), np.float64)


def main() -> None:
    print(f"Largest distance of 32 robots from their goals: {drive_fleet(32).max():.3f} m")


if __name__ == "__main__":
    main()
