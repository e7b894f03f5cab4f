from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import TracingError
from ._traced import IndexedOperand, Traced, has_traced, unwrap, wrap
from ._tracing import thread_state

MAX_PARAMETER_SIZE = 100_000


def to_float_array(name: str, value: Any) -> NDArray[np.float64]:
    """A contiguous copy that holds no NaN."""
    if thread_state.trace is not None and has_traced(unwrap(value)):
        raise TracingError(f"{name} cannot be a traced value. Give it numbers or an mppi.Parameter.")
    try:
        array = np.array(value, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a number or an array of numbers: {error}") from None
    if np.count_nonzero(array != array):
        raise ValueError(f"{name} holds a NaN")
    return array


class Parameter(IndexedOperand):
    """A number or an array that traced functions read, and that may change between updates with no compilation.

    Use it as you would the array. Any other value that a function reads from outside is fixed when it is traced.
    """

    __hash__ = object.__hash__

    def __init__(self, value: ArrayLike) -> None:
        self._array = to_float_array("the value of a Parameter", value)
        if self._array.size > MAX_PARAMETER_SIZE:
            raise ValueError(
                f"a Parameter has {self._array.size} entries, but the limit is {MAX_PARAMETER_SIZE}: use a Table"
            )

    @property
    def value(self) -> Any:
        """An assignment, also to one entry, takes effect at the next update. The shape must stay as it is."""
        items = self._get_items()
        return items.item() if items.ndim == 0 else wrap(items)

    @value.setter
    def value(self, value: ArrayLike) -> None:
        self[...] = self._convert(value)

    def _convert(self, value: ArrayLike) -> NDArray[np.float64]:
        array = to_float_array("the value of a Parameter", value)
        if array.shape != self._array.shape:
            raise ValueError(f"the Parameter has the shape {self._array.shape}, but was given {array.shape}")
        return array

    def __setitem__(self, index: Any, value: ArrayLike) -> None:
        if thread_state.trace is not None:
            raise TracingError("a Parameter cannot change within a traced function. Change its .copy().")
        self._array[index] = value

    def _get_items(self) -> NDArray[Any]:
        trace = thread_state.trace
        if trace is None:
            return self._array
        if self not in trace.parameter_items:
            graph = trace.graph
            if self not in graph.first_words:
                graph.first_words[self] = graph.function.allocate_words(self._array.size)
            first = graph.first_words[self]
            items = np.empty(self._array.size, object)
            for index in range(items.size):
                items[index] = Traced(trace, graph.function.add_word(first + index))
            items.flags.writeable = False
            trace.parameter_items[self] = items.reshape(self._array.shape)
        return trace.parameter_items[self]  # type: ignore[no-any-return]

    def _read_row(self, index: Traced) -> Any:
        from ._tables import Table

        return Table(self)[index]

    def __repr__(self) -> str:
        return f"Parameter({np.array2string(self._array, separator=', ')})"


# Values that one controller or one scenario has in place of the parameters' own.
Overrides = Mapping[Parameter, NDArray[np.float64]]
