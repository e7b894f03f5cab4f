"""Data that a rollout looks up by its own state."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._parameter import Overrides, Parameter
from ._parts import Part
from ._traced import to_items, wrap


def _map_points(look_up: Callable[[list[Any]], Any], row_shape: tuple[int, ...], *coordinates: Any) -> Any:
    points = np.broadcast(*(to_items(each) for each in coordinates))
    rows = to_items([look_up(list(point)) for point in points]).reshape(points.shape + row_shape)
    return rows[()] if rows.ndim == 0 else wrap(rows)


class Table(Part, kind="table_lookup"):
    """An array whose first axis takes a traced index: `table[when.index]`, or `table[x[0] / 0.1]`.

    The index is rounded down and kept within the table. `table.values = ...` takes effect at the next update, with
    no compilation, and may change the number of rows.
    """

    values: ArrayLike

    def _get_shape(self) -> tuple[int, ...]:
        values = self._fields["values"]
        return (values._array if isinstance(values, Parameter) else values).shape

    def __getitem__(self, index: Any) -> Any:
        first, *rest = index if type(index) is tuple else (index,)
        if type(first) is int and first < 0:
            raise IndexError(f"the index of a Table is {first}, but must be at least 0")
        rows = _map_points(self._call, self._get_shape()[1:], first)
        return rows[(*(slice(None),) * np.ndim(first), *rest)] if rest else rows

    __iter__ = None  # every index is valid, so a loop would never end


class Field(Part, kind="field_lookup"):
    """Values on a square lattice, read by bilinear interpolation: a cost map, a height map, a distance field.

    `values[row, column]` lies at x = column * spacing and y = row * spacing. Points outside read the nearest edge.
    `field.values = ...` takes effect at the next update, with no compilation, and may change the size.
    """

    field: Any

    def __init__(self, values: ArrayLike, spacing: float = 1.0, range: float = math.inf) -> None:
        """`range` says that greater values have been cut off at it."""
        super().__init__(_core.Field(values, spacing, range))

    @classmethod
    def _from_core(cls, field: _core.Field) -> Field:
        made = cls.__new__(cls)
        Part.__init__(made, field)
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return Field, (self.values, self.spacing, self.field.range)

    def _to_core(self, overrides: Overrides) -> Any:
        return self.field

    @property
    def values(self) -> NDArray[np.float32]:
        """Read-only: assign a whole array, or another Field."""
        return self.field.values  # type: ignore[no-any-return]

    @values.setter
    def values(self, values: ArrayLike | Field) -> None:
        is_field = isinstance(values, Field)
        self.field = values.field if is_field else _core.Field(values, self.spacing, self.field.range)  # type: ignore[union-attr, arg-type]

    @property
    def spacing(self) -> float:
        return float(self.field.spacing)

    def at(self, x: Any, y: Any) -> Any:
        """The value at a point, or at each of an array of points."""
        return _map_points(lambda point: self._call(point)[0], (), x, y)

    __call__ = at

    def sample(self, x: Any, y: Any) -> Any:
        """The value and its slopes along x and y, on the last axis."""
        return _map_points(self._call, (3,), x, y)


def make_distance_field(grid: _core.OccupancyGrid, **options: Any) -> Field:
    """The distance to the nearest blocked cell or to the map's edge, in the grid frame, up to `range` (2 m)."""
    return Field._from_core(_core.make_distance_field(grid, **options))


def solve_map_value(distance: Field, goal: ArrayLike, **options: Any) -> tuple[Field, _core.Convergence]:
    """The first-exit value of a random walk to `goal` that keeps `radius` from the obstacles of a distance field."""
    value, convergence = _core.solve_map_value(distance.field, goal, **options)
    return Field._from_core(value), convergence


def make_cost_to_go(distance: Field, goal: ArrayLike, **options: Any) -> Field:
    """The length of the best route from each node of a distance field to `goal`, for a robot of some `radius`."""
    return Field._from_core(_core.make_cost_to_go(distance.field, goal, **options))
