"""This library's Python package, on the same functions as the peers."""

import itertools
from typing import Any

import numpy as np

import mppi

from .problems import Array, DriveOnMap, Problem, Vector


class _DriveOnField(DriveOnMap):
    """Reads the map through a Field, as the C++ cost does."""

    def get_height(self, x: Vector) -> Array:
        return mppi.Field(np.reshape(self.data[0], (self.side, self.side)), 0.05).at(x[0], x[1])


class TracedMppi:
    def __init__(self, kind: type[Problem], samples: int, horizon: int, device: str, temperature: float | None) -> None:
        self.problem = (_DriveOnField if kind is DriveOnMap else kind)(np, np.asarray)
        self.options: dict[str, Any] = {
            "state_dim": kind.states,
            "samples": samples,
            "horizon": horizon,
            "dt": kind.dt,
            "sigma": kind.sigma,
            "lower": np.negative(kind.limit),
            "upper": kind.limit,
            "temperature": temperature,
            "refinement_iterations": 0,
            "threads": 1,
            "backend": device,
        }
        self.controller = self.make_controller()
        self.ticks = itertools.count()

    def make_controller(self, **options: Any) -> Any:
        problem = self.problem
        return mppi.Controller(
            lambda x, u, _dt: problem.step(x, u), lambda x, _u, _when: problem.cost(x), **self.options, **options
        )

    def command(self, state: Array) -> Array:
        return self.controller.update(state, next(self.ticks) * self.problem.dt).command

    def cost_of(self, state: Array, controls: Array) -> float:
        controller = self.make_controller(candidates=1)
        controller.set_candidate(0, controls)
        controller.update(state, 0)
        return float(controller.samples().costs[0])
