"""What the tuner searches: options and parameters as Optuna's variables."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import _core
from ._parameter import Parameter, to_float_array

if TYPE_CHECKING:
    import optuna

# Above 100, so that the optimum of a value that is wrong by 100x is not on the boundary.
_MAX_FACTOR = 300.0
_DEFAULT_SEARCHED_OPTIONS = ("sigma", "temperature")

Key = tuple[Literal["option", "parameter"], str]
Values = dict[Key, Any]


@dataclass
class Dimension:
    """The Optuna variables of one option or parameter."""

    distributions: dict[str, optuna.distributions.BaseDistribution]
    decode: Callable[[list[Any]], Any]
    """From the variables to the value."""
    initial_variables: list[Any] | None
    """None if the initial value is outside the range."""


def _name_entries(label: str, shape: tuple[int, ...]) -> list[str]:
    return [f"{label}{list(index) if index else ''}" for index in np.ndindex(shape)]


def _make_factor_dimension(label: str, initial: Any, shares_factor: bool) -> Dimension:
    """Searches factors on the initial value, so signs and zeros are preserved."""
    from optuna.distributions import FloatDistribution

    array = np.array(initial, float)
    is_searched = np.isfinite(array) & (array != 0)
    if not is_searched.any():
        raise ValueError(f"the {label} is {initial}, which no factor changes: give it an entry in ranges")
    names = [label] if shares_factor else list(itertools.compress(_name_entries(label, array.shape), is_searched.flat))

    def decode(factors: list[Any]) -> Any:
        scaled = array.copy()
        scaled[is_searched] *= factors
        return scaled.tolist()

    distribution = FloatDistribution(1 / _MAX_FACTOR, _MAX_FACTOR, log=True)
    return Dimension({f"factor on {name}": distribution for name in names}, decode, [1.0] * len(names))


def _make_choice_dimension(label: str, initial: Any, choices: list[Any]) -> Dimension:
    from optuna.distributions import CategoricalDistribution

    # Optuna takes only scalars as choices, so it gets the indices.
    indices = [index for index, choice in enumerate(choices) if np.array_equal(choice, initial)]
    return Dimension(
        {f"choice of {label}": CategoricalDistribution(range(len(choices)))},
        lambda variables: choices[variables[0]],
        indices[:1] or None,
    )


def _make_interval_dimension(key: Key, initial: Any, bounds: tuple[Any, Any]) -> Dimension:
    from optuna.distributions import FloatDistribution, IntDistribution

    kind, name = key
    is_integer = kind == "option" and isinstance(_complete_option(name, bounds[0]), int)
    low, high = (to_float_array(f"ranges[{name!r}]", bound) for bound in bounds)
    has_initial = initial is not None and np.size(initial) > 0
    shape = np.shape(initial) if has_initial else np.broadcast_shapes(low.shape, high.shape)
    if {low.shape, high.shape} - {(), shape}:
        raise ValueError(f"the bounds in ranges[{name!r}] must be numbers, or have the shape {shape}")
    low, high = np.broadcast_to(low, shape), np.broadcast_to(high, shape)
    if not np.all(np.isfinite(low) & np.isfinite(high) & (low <= high)):
        raise ValueError(f"ranges[{name!r}] is {bounds!r}, but must have finite bounds with low <= high")
    entries = zip(_name_entries(f"{kind} {name}", shape), low.ravel().tolist(), high.ravel().tolist(), strict=True)
    return Dimension(
        {
            label: IntDistribution(int(a), int(b), log=a > 0) if is_integer else FloatDistribution(a, b, log=a > 0)
            for label, a, b in entries
        },
        lambda variables: np.reshape(variables, shape).tolist(),
        np.ravel(initial).tolist() if has_initial and np.all((low <= initial) & (initial <= high)) else None,
    )


def _flatten_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """From `risk={"tail": 0.5}` to `{"risk.tail": 0.5}`."""
    flat: dict[str, Any] = {}
    for name, value in options.items():
        flat |= {f"{name}.{key}": each for key, each in value.items()} if isinstance(value, dict) else {name: value}
    return flat


def _complete_option(name: str, value: Any) -> Any:
    """Gives `value` in the option's own type. Raises ValueError for an unknown name or a wrong type."""
    return _flatten_options(_core.complete_options({name: value}, None))[name]


def get_options(values: Values) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for (kind, name), value in copy.deepcopy(values).items():
        if kind == "option":
            group, _, member = name.rpartition(".")
            (options.setdefault(group, {}) if group else options)[member] = value
    return options


def make_search_space(initial: Values, ranges: Mapping[str, Any]) -> dict[Key, Dimension]:
    defaults = _flatten_options(_core.complete_options({}, None))
    space: dict[Key, Dimension] = {}
    explicit: dict[Key, Any] = {
        ("parameter" if ("parameter", name) in initial else "option", name): each for name, each in ranges.items()
    }
    for key, value in initial.items():
        kind, name = key
        if key not in explicit and (kind == "parameter" or (name in _DEFAULT_SEARCHED_OPTIONS and np.any(value))):
            space[key] = _make_factor_dimension(f"{kind} {name}", value, shares_factor=kind == "option")
    for key, given in explicit.items():
        kind, name = key
        if kind == "option" and name not in defaults:
            raise ValueError(f"ranges has the key {name!r}, which names no option and no entry of parameters")
        value = initial.get(key, defaults.get(name))
        if isinstance(given, tuple) and len(given) == 2:
            space[key] = _make_interval_dimension(key, value, given)
        elif isinstance(given, list) and given:
            space[key] = _make_choice_dimension(f"{kind} {name}", value, given)
        elif given is not None:
            raise ValueError(
                f"ranges[{name!r}] is {given!r}, but must be a tuple (low, high), a list of choices or None"
            )
    if not space:
        raise ValueError("there is nothing to search: give parameters, ranges, or options with sigma or temperature")
    return space


def read_initial_values(options: Mapping[str, Any], parameters: Mapping[str, Parameter]) -> Values:
    values: Values = {
        ("option", name): _complete_option(name, each) for name, each in _flatten_options(options).items()
    }
    for name, parameter in parameters.items():
        if not isinstance(parameter, Parameter):
            raise TypeError(f"parameters[{name!r}] is {parameter!r}, but must be an mppi.Parameter")
        values["parameter", name] = np.asarray(parameter.value).tolist()
    if len({id(parameter) for parameter in parameters.values()}) < len(parameters):
        raise ValueError("parameters holds one Parameter under two names")
    return values
