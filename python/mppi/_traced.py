"""The scalar and the array that a function sees while it is traced. They forward NumPy's ufuncs to the C++ graph."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, TypeGuard

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from . import _core
from ._errors import TracingError
from ._tracing import Trace, thread_state

FUNCTION_NAMES = frozenset(_core.FUNCTION_NAMES)
_UFUNC_ALIASES = {
    "bitwise_and": "logical_and",
    "bitwise_or": "logical_or",
    "bitwise_xor": "logical_xor",
    "invert": "logical_not",
    "conjugate": "positive",
    "degrees": "rad2deg",
    "radians": "deg2rad",
    "fabs": "absolute",
    "float_power": "power",
}

# A larger array of plain numbers is data, such as a map, and stays as it is.
_MAX_WRAPPED_SIZE = 16_384

# The tanh of this many values is a network's activation, and runs as Mlp's does: within 2e-6, in a third of the time.
_MIN_LAYER_WIDTH = 16

# They take a list of arrays, which may differ in shape.
_JOINING_FUNCTIONS = {np.column_stack, np.concatenate, np.dstack, np.hstack, np.stack, np.vstack, np.linalg.multi_dot}

# _numpy_functions.py fills these in.
ARRAY_FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {}
GENERALIZED_UFUNCS: dict[str, Callable[..., Any]] = {}


def to_node(value: Any) -> int:
    """The node of a number or a condition in the active trace."""
    trace = thread_state.trace
    if type(value) is Traced:
        if value.trace is not trace:
            raise TracingError("a traced value was kept from another call. Compute it from this call's arguments.")
        return value.node
    if trace is not None and type(value) in (float, int):
        return trace.graph.function.add_constant(value)
    if trace is None or not isinstance(value, numbers.Real | np.bool_):
        raise TracingError(f"expected a real number, but got {type(value).__name__}")
    node = trace.graph.function.add_constant(float(value))
    return trace.graph.function.apply("not_equal", [node, to_node(0.0)]) if isinstance(value, bool | np.bool_) else node


def apply_function(name: str, *arguments: Any) -> Traced:
    """Records a function of scalars, of which at least one is traced."""
    nodes = [to_node(argument) for argument in arguments]
    trace = thread_state.trace
    assert trace is not None
    return Traced(trace, trace.graph.function.apply(name, nodes))


def _is_plain_array(value: Any) -> TypeGuard[NDArray[Any]]:
    return issubclass(type(value), np.ndarray)  # a TracedArray passes `isinstance`


def has_traced(value: Any) -> bool:
    """For what `unwrap` gives."""
    if _is_plain_array(value):
        return value.dtype == object and any(type(item) is Traced for item in value.flat)
    return isinstance(value, list | tuple) and any(map(has_traced, value))


def unwrap(value: Any) -> Any:
    """Replaces each of this library's values, also within lists, by a NumPy array of objects or of numbers."""
    if isinstance(value, ArrayOperand):
        return value._get_items()
    if type(value) in (list, tuple):
        return type(value)(map(unwrap, value))
    return value


def to_items(value: Any) -> NDArray[Any]:
    """An array of objects if anything in `value` is traced, and otherwise of numbers."""
    unwrapped = unwrap(value)
    items = np.asarray(unwrapped)
    if items.dtype != object:
        return items
    if type(unwrapped) in (list, tuple):  # NumPy leaves arrays with no axis whole
        items = np.frompyfunc(lambda item: item[()] if _is_plain_array(item) else item, 1, 1)(items)
    return items if has_traced(items) else to_numbers(items)


def to_numbers(value: Any) -> Any:
    """Converts arrays of objects that hold nothing traced."""
    if type(value) in (list, tuple):
        return type(value)(map(to_numbers, value))
    if not _is_plain_array(value) or value.dtype != object:
        return value
    if not all(isinstance(item, numbers.Real | np.bool_) for item in value.flat):
        return value
    is_mask = value.size > 0 and all(isinstance(item, bool | np.bool_) for item in value.flat)
    return value.astype(bool if is_mask else float)


def wrap(value: Any) -> Any:
    """In a trace, an array of floats becomes one that traced values can be assigned to."""
    if type(value) in (list, tuple):
        return type(value)(map(wrap, value))
    if not _is_plain_array(value) or thread_state.trace is None or value.dtype.kind not in "fO":
        return value
    if value.dtype != object and value.size > _MAX_WRAPPED_SIZE:
        return value
    return value[()] if value.ndim == 0 else TracedArray(value.astype(object, copy=False))


def make_elementwise(name: str, evaluate: Callable[..., Any], argument_count: int) -> Any:
    """A ufunc on objects, which calls `evaluate` where no argument is traced."""

    def apply(*arguments: Any) -> Any:
        is_traced = any(type(argument) is Traced for argument in arguments)
        return apply_function(name, *arguments) if is_traced else evaluate(*arguments)

    return np.frompyfunc(apply, argument_count, 1)


@functools.cache
def _get_object_ufunc(ufunc: np.ufunc) -> Any:
    name = _UFUNC_ALIASES.get(ufunc.__name__, ufunc.__name__)
    if name not in FUNCTION_NAMES:
        raise TracingError(f"{ufunc.__name__} cannot be traced. Write it with NumPy's elementary functions.")
    return make_elementwise(name, ufunc, ufunc.nin)


def _apply_ufunc(ufunc: np.ufunc, method: str, operands: list[NDArray[Any]], keywords: dict[str, Any]) -> Any:
    if not has_traced(operands):
        return getattr(ufunc, method)(*operands, **keywords)
    if ufunc.__name__ in GENERALIZED_UFUNCS:
        return GENERALIZED_UFUNCS[ufunc.__name__](*operands, **keywords)
    if method == "at" or "where" in keywords:
        raise TracingError(f"np.{ufunc.__name__} cannot be traced with `at` or `where`. Write np.where(...).")
    keywords.pop("dtype", None)
    if ufunc is np.tanh and operands[0].size >= _MIN_LAYER_WIDTH:
        return make_elementwise("quick_tanh", ufunc, 1)(operands[0])
    if ufunc is np.add and method in ("reduce", "accumulate"):
        operands = [operands[0] + 0.0]  # a sum counts conditions
    return getattr(_get_object_ufunc(ufunc), method)(*(operand.astype(object) for operand in operands), **keywords)


class ArrayOperand(NDArrayOperatorsMixin):
    """What NumPy's functions and operators accept in place of an array."""

    __slots__ = ()

    def _get_items(self) -> NDArray[Any]:
        raise NotImplementedError

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(to_items(self), dtype=dtype, copy=copy or None)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **keywords: Any) -> Any:
        result = _apply_ufunc(ufunc, method, [to_items(each) for each in inputs], keywords)
        if out is None:
            return wrap(result)
        if _is_plain_array(out[0]) and out[0].dtype != object and has_traced(np.asarray(result)):
            raise TracingError("a plain array cannot hold a traced value. Write `a = a + b`, and not `a += b`.")
        out[0][...] = result
        return out[0]

    def __array_function__(self, function: Callable[..., Any], _types: Any, arguments: Any, keywords: Any) -> Any:
        return call_array_function(function, arguments, keywords)

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "ndim", "size", "T", "mT"):
            return wrap(getattr(self._get_items(), name))
        if name in ("copy", "flatten", "ravel", "reshape", "squeeze", "swapaxes", "tolist", "transpose", "item"):
            return lambda *arguments, **keywords: wrap(getattr(self._get_items(), name)(*arguments, **keywords))
        if not name.startswith("_") and hasattr(np.ndarray, name) and callable(getattr(np, name, None)):
            return functools.partial(getattr(np, name), self)
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    def fill(self, value: Any) -> None:
        self[...] = value

    @property
    def dtype(self) -> np.dtype[np.float64]:
        return np.dtype(np.float64)

    def __bool__(self) -> bool:
        return bool(to_items(self))

    def __float__(self) -> float:
        return float(to_items(self))

    def __int__(self) -> int:
        return int(to_items(self))


def call_array_function(function: Callable[..., Any], arguments: Any, keywords: dict[str, Any]) -> Any:
    if function in (np.copyto, np.fill_diagonal, np.put, np.putmask, np.place):  # they write their first argument
        return function(*unwrap(arguments), **keywords)
    if (out := keywords.pop("out", None)) is not None:
        out[...] = call_array_function(function, arguments, keywords)
        return out
    arguments = unwrap(arguments)
    keywords = {name: unwrap(value) for name, value in keywords.items()}
    if not has_traced([arguments, *keywords.values()]):
        return wrap(function(*to_numbers(arguments), **{name: to_numbers(value) for name, value in keywords.items()}))
    if function in ARRAY_FUNCTIONS:
        return wrap(ARRAY_FUNCTIONS[function](*arguments, **keywords))
    if np.dtype(keywords.get("dtype", int)).kind == "f":
        del keywords["dtype"]
    if function in _JOINING_FUNCTIONS and arguments:
        arguments = [[to_items(each) for each in arguments[0]], *arguments[1:]]
    elif function is not np.block:
        arguments = [to_items(each) if has_traced(each) else each for each in arguments]
    try:
        return wrap(function(*arguments, **keywords))
    except TypeError as error:
        raise TracingError(
            f"np.{function.__name__} cannot be traced with these arguments. Write it with arithmetic, np.where, "
            "np.minimum and np.maximum."
        ) from (None if isinstance(error, TracingError) else error)


def _make_operator(ufunc: np.ufunc, is_reflected: bool = False) -> Callable[[Traced, Any], Any]:
    name = ufunc.__name__

    def apply(self: Traced, other: Any) -> Any:
        operands = (other, self) if is_reflected else (self, other)
        return apply_function(name, *operands) if type(other) in (Traced, float, int) else ufunc(*operands)

    return apply


class Traced(ArrayOperand):
    """A number or a condition whose value is not known until a rollout runs."""

    __slots__ = ("node", "trace")

    def __init__(self, trace: Trace, node: int) -> None:
        self.trace = trace
        self.node = node

    def _get_items(self) -> NDArray[Any]:
        items = np.empty(1, object)
        items[0] = self
        return items.reshape(())

    # A scalar never changes in place, and the usual operators skip NumPy's dispatch.
    __add__ = __iadd__ = _make_operator(np.add)
    __sub__ = __isub__ = _make_operator(np.subtract)
    __mul__ = __imul__ = _make_operator(np.multiply)
    __truediv__ = __itruediv__ = _make_operator(np.divide)
    __floordiv__ = __ifloordiv__ = _make_operator(np.floor_divide)
    __mod__ = __imod__ = _make_operator(np.remainder)
    __pow__ = __ipow__ = _make_operator(np.power)
    __and__ = __iand__ = _make_operator(np.logical_and)
    __or__ = __ior__ = _make_operator(np.logical_or)
    __xor__ = __ixor__ = _make_operator(np.logical_xor)
    __radd__ = _make_operator(np.add, True)
    __rsub__ = _make_operator(np.subtract, True)
    __rmul__ = _make_operator(np.multiply, True)
    __rtruediv__ = _make_operator(np.divide, True)
    __hash__ = object.__hash__

    def __getattr__(self, name: str) -> Any:
        # A ufunc on a plain array of objects calls the method of its own name.
        if _UFUNC_ALIASES.get(name, name) in FUNCTION_NAMES:
            return functools.partial(apply_function, _UFUNC_ALIASES.get(name, name), self)
        return super().__getattr__(name)

    def __bool__(self) -> NoReturn:
        raise TracingError(
            "a traced value cannot decide an `if`, `while`, `and`, `or`, `not`, `min` or `max`, as each rollout has "
            "its own. Write np.where(condition, a, b), the operators &, | and ~, or np.minimum and np.maximum."
        )

    def __float__(self) -> NoReturn:
        raise TracingError(
            "a traced value cannot become a float. Call NumPy's function (np.sin and not math.sin), leave out "
            "float(), and keep traced values in an array that is made within the function, as by np.zeros."
        )

    def __index__(self) -> NoReturn:
        raise TracingError(
            "a traced value cannot become an int, or index a list or a plain array. Write np.floor(value), or keep "
            "the array in an mppi.Table or an mppi.Parameter and index that."
        )

    __int__ = __index__

    def __round__(self, digit_count: int = 0) -> Any:
        return np.round(self, digit_count)

    def __deepcopy__(self, _memo: Any) -> Traced:
        return self

    def __repr__(self) -> str:
        return f"<traced value {self.node}>"


class IndexedOperand(ArrayOperand):
    __slots__ = ()

    def __len__(self) -> int:
        return len(self._get_items())

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def _read_row(self, index: Traced) -> Any:
        items = self._get_items()
        row = wrap(items[0])
        for position in range(1, len(items)):
            row = np.where(index >= position, wrap(items[position]), row)
        return row

    def __getitem__(self, index: Any) -> Any:
        first, *rest = index if type(index) is tuple and index else (index,)
        if type(first) is Traced:
            row = self._read_row(first)
            return row[tuple(rest)] if rest else row
        if has_traced(unwrap(index)):
            raise TracingError("only the first axis takes a traced index, and no traced mask. Write np.where(...).")
        return wrap(self._get_items()[to_numbers(unwrap(index))])


class TracedArray(IndexedOperand):
    """An array of traced values and plain numbers."""

    __slots__ = ("_items",)

    def __init__(self, items: NDArray[Any]) -> None:
        self._items = items

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that a function that checks for an array takes the same path as it does on plain ones."""
        return np.ndarray

    def __deepcopy__(self, _memo: Any = None) -> Any:
        return self.copy()

    __copy__ = __deepcopy__

    def _get_items(self) -> NDArray[Any]:
        return self._items

    def __setitem__(self, index: Any, value: Any) -> None:
        items = to_items(value)
        if not has_traced(unwrap(index)):
            is_one_entry = not _is_plain_array(self._items[unwrap(index)])
            if is_one_entry and items.size != 1:
                raise TracingError(f"one entry cannot hold an array of the shape {items.shape}")
            self._items[unwrap(index)] = items.item() if is_one_entry else items
        elif isinstance(index, TracedArray) and index.shape == self.shape and items.ndim == 0:
            self._items[...] = to_items(np.where(index, value, self))
        else:
            raise TracingError("an assignment cannot have a traced index. Write np.where(...).")

    def __repr__(self) -> str:
        return f"<traced array of the shape {self._items.shape}>"
