"""The problems of ../problems.hpp, stated once for NumPy, JAX and PyTorch.

A state or a control is a sequence of components, each a scalar or a batch.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Array = Any  # of whichever library `xp` is
Vector = Sequence[Array]

TEMPERATURE = 10.0


class Problem:
    states: int
    sigma: Sequence[float]
    limit: Sequence[float]  # to either side of zero
    dt = 0.02

    def __init__(self, xp: Any, place: Callable[[Array], Array]) -> None:
        """`xp` has the functions, and `place` makes one of its arrays from one of NumPy's."""
        self.xp = xp
        self.data = [place(array.astype(np.float32)) for array in self.make_data()]

    def make_data(self) -> list[Array]:
        return []

    def step(self, x: Vector, u: Vector) -> Vector:
        raise NotImplementedError

    def cost(self, x: Vector) -> Array:
        raise NotImplementedError


class CartPole(Problem):
    states, sigma, limit = 4, (5.0,), (20.0,)

    def step(self, x: Vector, u: Vector) -> Vector:
        sin, cos = self.xp.sin(x[2]), self.xp.cos(x[2])
        cart = (u[0] + 0.2 * sin * (0.5 * x[3] * x[3] + 9.81 * cos)) / (1 + 0.2 * sin * sin)
        speed = x[1] + cart * self.dt
        rate = x[3] - (cart * cos + 9.81 * sin) * (2 * self.dt)
        return x[0] + speed * self.dt, speed, x[2] + rate * self.dt, rate

    def cost(self, x: Vector) -> Array:
        return x[0] * x[0] + 0.1 * x[1] * x[1] + 10 * (1 + self.xp.cos(x[2])) + 0.05 * x[3] * x[3]


class Birotor(Problem):
    states, sigma, limit = 6, (0.3, 0.3), (3.0, 3.0)

    def step(self, x: Vector, u: Vector) -> Vector:
        lift = (u[0] + u[1]) / 0.8 + 9.81
        rates = x[3], x[4], x[5], -lift * self.xp.sin(x[2]), lift * self.xp.cos(x[2]) - 9.81, (u[0] - u[1]) * 10
        return tuple(x[i] + rate * self.dt for i, rate in enumerate(rates))

    def cost(self, x: Vector) -> Array:
        return (x[0] - 1) ** 2 + (x[1] - 1) ** 2 + x[2] ** 2 + 0.1 * (x[3] ** 2 + x[4] ** 2 + x[5] ** 2)


class DriveOnMap(Problem):
    states, sigma, limit, dt = 3, (1.0, 1.0), (2.0, 2.0), 0.05
    side = 400

    def make_data(self) -> list[Array]:
        nodes = np.arange(self.side)
        return [np.maximum(0, np.outer(np.sin(0.085 * nodes), np.sin(0.065 * nodes))).ravel()]

    def step(self, x: Vector, u: Vector) -> Vector:
        turn = u[1] * self.dt
        chord = u[0] * self.dt * (1 - turn * turn * (1 / 24))
        heading = x[2] + 0.5 * turn
        return x[0] + chord * self.xp.cos(heading), x[1] + chord * self.xp.sin(heading), x[2] + turn

    def get_height(self, x: Vector) -> Array:
        xp, heights = self.xp, self.data[0]
        column, row = xp.clip(x[0] * 20, 0, self.side - 1.001), xp.clip(x[1] * 20, 0, self.side - 1.001)
        left, bottom = xp.floor(column), xp.floor(row)
        at = xp.asarray(bottom * self.side + left, dtype=xp.int32)
        a, b, c, d = heights[at], heights[at + 1], heights[at + self.side], heights[at + (self.side + 1)]
        lower, upper = a + (column - left) * (b - a), c + (column - left) * (d - c)
        return lower + (row - bottom) * (upper - lower)

    def cost(self, x: Vector) -> Array:
        return self.xp.sqrt((x[0] - 15) ** 2 + (x[1] - 12) ** 2) + 10 * self.get_height(x)


class Network(Problem):
    """The state's rates come from a 6-32-32-4 tanh network with arbitrary weights."""

    states, sigma, limit = 4, (0.5, 0.5), (2.0, 2.0)

    def make_data(self) -> list[Array]:
        data = []
        for inputs, outputs in (6, 32), (32, 32), (32, 4):
            count = np.arange(1, outputs * (inputs + 1) + 1)
            numbers = np.sin(count * count) * np.sqrt(2 / inputs)
            data += [numbers[outputs:].reshape(outputs, inputs).T.copy(), 0.1 * numbers[:outputs]]
        return data

    def step(self, x: Vector, u: Vector) -> Vector:
        w1, b1, w2, b2, w3, b3 = self.data
        rates = self.xp.tanh(self.xp.tanh(self.xp.stack([*x, *u], -1) @ w1 + b1) @ w2 + b2) @ w3 + b3
        return tuple(x[i] + rates[..., i] * self.dt for i in range(4))

    def cost(self, x: Vector) -> Array:
        return 10 * ((x[0] - 1) ** 2 + (x[1] + 0.5) ** 2) + x[2] ** 2 + x[3] ** 2


PROBLEMS: dict[str, type[Problem]] = {
    "cart_pole": CartPole,
    "birotor": Birotor,
    "drive_on_map": DriveOnMap,
    "network": Network,
}
