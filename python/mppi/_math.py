"""The library's functions that NumPy lacks. Each takes plain and traced values, and arrays of them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._traced import has_traced, make_elementwise, to_items, wrap


def _apply(name: str, evaluate: Callable[[Any], Any], value: Any) -> Any:
    items = to_items(value)
    return wrap(make_elementwise(name, evaluate, 1)(items) if has_traced(items) else evaluate(items))


def wrap_angle(angle: Any) -> Any:
    """The same direction, from -pi to pi."""
    return _apply("wrap_angle", lambda plain: np.arctan2(np.sin(plain), np.cos(plain)), angle)


def constraint_cost(margin: Any) -> Any:
    """Add this to a running cost to require `margin >= 0`. A machine that is already outside steers back in."""
    return _apply("constraint_cost", lambda plain: np.vectorize(_core.constraint_cost, [float])(plain)[()], margin)
