"""The settings files that `mppi::io::read_settings` reads in C++."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._parameter import Parameter, to_float_array


class Settings(NamedTuple):
    options: dict[str, Any]
    """Those that differ from their defaults, as keywords for a controller."""
    parameters: dict[str, Any]
    """By name: a float, or a list of them."""


def read_settings(file: str | os.PathLike[str]) -> Settings:
    """Raises ValueError, naming the file, the line and the cause."""
    options, parameters = _core.read_settings(file)
    defaults = _core.complete_options({}, None)
    return Settings(
        {name: value for name, value in options.items() if value != defaults[name]},
        {name: values[0] if len(values) == 1 else values for name, values in parameters.items()},
    )


def write_settings(
    file: str | os.PathLike[str],
    options: Mapping[str, Any],
    parameters: Mapping[str, ArrayLike | Parameter] | None = None,
) -> None:
    """Replaces the file in one step. A matrix is written row by row."""
    lists = {name: np.ravel(to_float_array(name, value)).tolist() for name, value in (parameters or {}).items()}
    _core.write_settings(file, dict(options), lists)
