"""The base of the ready models, cost terms, tables and networks, whose logic and defaults are in C++."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from types import MappingProxyType
from typing import Any, ClassVar, dataclass_transform

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import TracingError
from ._parameter import Overrides, Parameter, to_float_array
from ._traced import Traced, to_items, to_node, wrap
from ._tracing import Step, thread_state

DEFAULT: Any = None
"""Marks a field whose default is that of the C++ struct."""

# Each update compares a Parameter with its last value, so a larger array is read-only in place of being watched.
_MAX_WATCHED_SIZE = 256


@dataclass_transform(eq_default=False)
class Part:
    """Each annotated name is a field. It takes numbers or a Parameter, and may be assigned between updates."""

    _kind: ClassVar[str]
    _field_names: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, kind: str = "") -> None:
        cls._kind = kind or getattr(cls, "_kind", "")
        names = [name for name, hint in inspect.get_annotations(cls).items() if "ClassVar" not in str(hint)]
        cls._field_names = (*cls._field_names, *names)
        for name in names:
            setattr(cls, name, property(lambda self, name=name: self._get_field(name)))  # type: ignore[misc]

    def __init__(self, *values: Any, **fields: Any) -> None:
        if len(values) > len(self._field_names) or fields.keys() & self._field_names[: len(values)]:
            raise TypeError(f"{type(self).__name__} takes each of these at most once: {', '.join(self._field_names)}")
        self._fields: dict[str, Any] = {}
        self._version = np.zeros(1)
        self._cache: dict[str, tuple[bytes, _core.Part]] = {}
        self._assign(dict(zip(self._field_names, values, strict=False)) | fields)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or (name not in self._field_names and hasattr(type(self), name)):
            super().__setattr__(name, value)
        else:
            self._assign({name: value})

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_cache": {}}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={self._get_field(name)!r}' for name in self._fields)})"

    def _get_field(self, name: str) -> Any:
        value = self._fields.get(name)
        if thread_state.trace is not None:
            thread_state.trace.graph.read_fields[self, name] = value
        if isinstance(value, dict):
            return MappingProxyType(value)
        return value.value if isinstance(value, Parameter) else value

    def _convert_field(self, name: str, value: Any) -> Any:
        if name not in self._field_names:
            raise ValueError(f"{type(self).__name__} has no field {name}: there are {', '.join(self._field_names)}")
        if isinstance(value, Parameter) or not (
            hasattr(value, "__array__") or isinstance(value, list | tuple | float | int)
        ):
            return value
        array = to_float_array(f"{type(self).__name__}.{name}", value)
        array.flags.writeable = False
        return array if array.size > _MAX_WATCHED_SIZE else Parameter(array)

    def _assign(self, given: dict[str, Any]) -> None:
        """Nothing changes unless C++ accepts the fields."""
        converted = {name: self._convert_field(name, value) for name, value in given.items()}
        resolved = _resolve(self._fields | converted, {})
        made = self._make(self._kind, resolved)
        for name, value in converted.items():
            last = self._fields.get(name)
            is_new_number = isinstance(value, Parameter) and value is not given[name]
            if is_new_number and isinstance(last, Parameter) and last._array.shape == value._array.shape:
                last._array[...] = value._array  # a traced function may read it
            else:
                self._fields[name] = value
        for name in self._field_names:
            if self._fields.get(name) is None and resolved.get(name) is not None:
                self._fields[name] = self._convert_field(name, resolved[name])
        self._version += 1
        self._cache = {self._kind: (self._get_key({}), made)}

    def _make(self, kind: str, fields: dict[str, Any]) -> _core.Part:
        try:
            return getattr(_core, f"make_{kind}")(fields)  # type: ignore[no-any-return]
        except ValueError as error:
            raise ValueError(f"{type(self).__name__}: {error}") from None

    def _to_core(self, overrides: Overrides) -> Any:
        """What C++ reads where this is a field of another part."""
        return _resolve(self._fields, overrides)

    def _iterate_parameters(self) -> Iterator[Parameter]:
        for value in self._fields.values():
            if isinstance(value, Parameter):
                yield value
            elif isinstance(value, Part):
                yield from value._iterate_parameters()

    def _iterate_arrays(self, overrides: Overrides) -> Iterator[NDArray[np.float64]]:
        """All that tells when the part has changed."""
        yield self._version
        for value in self._fields.values():
            if isinstance(value, Parameter):
                yield overrides.get(value, value._array)
            elif isinstance(value, Part):
                yield from value._iterate_arrays(overrides)

    def _get_key(self, overrides: Overrides) -> bytes:
        return b"".join(array.tobytes() for array in self._iterate_arrays(overrides))

    def _get_core_part(self, kind: str, overrides: Overrides) -> _core.Part:
        """The same object for as long as the fields stay the same."""
        key = self._get_key(overrides)
        cached = self._cache.get(kind)
        if cached is None or cached[0] != key:
            cached = self._cache[kind] = key, self._make(kind, _resolve(self._fields, overrides))
        return cached[1]

    def _call(self, state: Any, control: Any = (), when: Step | None = None, kind: str = "") -> Any:
        """Gives the outputs as an array: traced in a trace, and otherwise of floats."""
        kind = kind or self._kind
        arguments = to_items(state), to_items(control)
        part = self._get_core_part(kind, {})
        try:
            if any(argument.ndim != 1 for argument in arguments):
                raise ValueError(f"it takes vectors, but got the shapes {arguments[0].shape} and {arguments[1].shape}")
            if thread_state.trace is None:
                return np.array(part.evaluate(arguments[0].tolist(), arguments[1].tolist(), *(when or Step())))
            return self._record_call(kind, part, arguments, when)
        except ValueError as error:
            raise ValueError(f"{type(self).__name__}: {error}") from None

    def _record_call(self, kind: str, part: _core.Part, arguments: tuple[Any, Any], when: Step | None) -> Any:
        trace = thread_state.trace
        assert trace is not None
        if part.depends_on_step and (trace.when is None or (when or trace.when) is not trace.when):
            raise TracingError("it depends on the time, so it needs the `when` of a running cost")
        dt = (when or trace.when or Step()).dt
        if isinstance(dt, Traced | Parameter):
            raise TracingError("its dt must be a plain number")
        function = trace.graph.function
        memory_dim = function.memory_dim
        state, control = ([to_node(item) for item in argument] for argument in arguments)
        nodes, site = function.add_call(part, state, control, dt, trace.horizon)
        if trace.when is None and function.memory_dim > memory_dim:
            raise TracingError("it remembers earlier steps, so it can only be part of a running cost")
        trace.graph.calls.append((self, kind, site))
        return wrap(to_items([Traced(trace, node) for node in nodes]))


def _resolve(fields: dict[str, Any], overrides: Overrides) -> dict[str, Any]:
    def resolve(value: Any) -> Any:
        if isinstance(value, Parameter):
            return overrides.get(value, value._array)
        return value._to_core(overrides) if isinstance(value, Part) else value

    return {name: resolve(value) for name, value in fields.items()}
