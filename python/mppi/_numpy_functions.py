"""NumPy's functions that compare values or call LAPACK, and so do not work on arrays of objects by themselves."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import TracingError
from ._networks import Mlp
from ._traced import (
    ARRAY_FUNCTIONS,
    GENERALIZED_UFUNCS,
    Traced,
    has_traced,
    make_elementwise,
    to_items,
    to_node,
    wrap,
)
from ._tracing import thread_state

# A constant matrix with this many entries that are not 0 runs as a loop, as a network's layer does.
_MIN_DENSE_ENTRIES = 96

_select = make_elementwise("where", lambda condition, yes, no: yes if condition else no, 3)


def _implements(*functions: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(implementation: Callable[..., Any]) -> Callable[..., Any]:
        ARRAY_FUNCTIONS.update(dict.fromkeys(functions, implementation))
        return implementation

    return register


def _as_array(value: Any) -> Any:
    return wrap(to_items(value))


@_implements(np.where)
def _where(condition: Any, yes: Any = None, no: Any = None) -> Any:
    if yes is None or no is None:
        raise TracingError("np.where needs three arguments in a traced function")
    return _select(*(to_items(each).astype(object) for each in (condition, yes, no)))


@_implements(np.select)
def _select_first(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = _where(condition, choice, default)
    return default


@_implements(np.clip)
def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    clipped = _as_array(a)
    for ufunc, bound in (np.maximum, a_min), (np.maximum, min), (np.minimum, a_max), (np.minimum, max):
        clipped = clipped if bound is None else ufunc(clipped, _as_array(bound))
    return clipped


def _reduce(ufunc: np.ufunc, a: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Any:
    items = to_items(a)
    axes = sorted(np.lib.array_utils.normalize_axis_tuple(range(items.ndim) if axis is None else axis, items.ndim))
    for each in reversed(axes):
        items = to_items(ufunc.reduce(wrap(items), axis=each, keepdims=keepdims))
    return wrap(items)


for _functions, _ufunc in (
    ((np.sum,), np.add),
    ((np.prod,), np.multiply),
    ((np.min, np.amin), np.minimum),
    ((np.max, np.amax), np.maximum),
    ((np.all,), np.logical_and),
    ((np.any,), np.logical_or),
):
    _implements(*_functions)(functools.partial(_reduce, _ufunc))


@_implements(np.cumsum)
def _cumsum(a: Any, axis: int | None = None) -> Any:
    return np.add.accumulate(_as_array(a).ravel() if axis is None else _as_array(a), axis=axis or 0)


@_implements(np.count_nonzero)
def _count_nonzero(a: Any, axis: Any = None) -> Any:
    return _reduce(np.add, _as_array(a) != 0, axis)


@_implements(np.mean)
def _mean(a: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Any:
    total = _reduce(np.add, a, axis, keepdims=keepdims)
    return total / (to_items(a).size // to_items(total).size)


@_implements(np.var)
def _var(a: Any, axis: Any = None, keepdims: bool = False) -> Any:
    return _mean((_as_array(a) - _mean(a, axis, keepdims=True)) ** 2, axis, keepdims=keepdims)


_implements(np.std)(lambda a, axis=None, keepdims=False: np.sqrt(_var(a, axis, keepdims)))
_implements(np.round, np.around)(lambda a, decimals=0: np.rint(_as_array(a) * 10.0**decimals) / 10.0**decimals)
_implements(np.sinc)(lambda x: _where(_as_array(x) == 0, 1.0, np.sin(np.pi * _as_array(x)) / (np.pi * _as_array(x))))
_implements(np.zeros_like, np.empty_like)(lambda a, dtype=None, shape=None: np.zeros(shape or to_items(a).shape))
_implements(np.ones_like)(lambda a, dtype=None, shape=None: np.ones(shape or to_items(a).shape))
_implements(np.full_like)(lambda a, fill_value, dtype=None: np.zeros(to_items(a).shape) + _as_array(fill_value))


_implements(np.ptp)(lambda a, axis=None: _reduce(np.maximum, a, axis) - _reduce(np.minimum, a, axis))
_implements(np.isclose)(
    lambda a, b, rtol=1e-5, atol=1e-8: abs(_as_array(a) - _as_array(b)) <= atol + rtol * abs(_as_array(b))
)


@_implements(np.linspace)
def _linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    shares = np.linspace(0, 1, num, endpoint)
    return np.multiply.outer(1 - shares, _as_array(start)) + np.multiply.outer(shares, _as_array(stop))


@_implements(np.astype)
def _astype(x: Any, dtype: Any, copy: bool = True) -> Any:
    kind = np.dtype(dtype).kind
    return _as_array(x) != 0 if kind == "b" else np.trunc(_as_array(x)) if kind in "iu" else _as_array(x) + 0.0


@_implements(np.argmin)
def _argmin(a: Any) -> Any:
    least, *others = to_items(a).flat
    index: Any = 0
    for position, value in enumerate(others, 1):
        index, least = _where(value < least, position, index), np.minimum(least, value)
    return index


_implements(np.argmax)(lambda a: _argmin(-_as_array(a)))


@_implements(np.interp)
def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    x, knots, values = _as_array(x), to_items(xp).tolist(), to_items(fp).tolist()
    result = values[0] if left is None else left
    for start, end, first, last in zip(knots[:-1], knots[1:], values[:-1], values[1:], strict=True):
        result = _where(x >= start, first + (x - start) * np.divide(last - first, end - start), result)
    result = _where(x >= knots[-1], values[-1], result)
    return result if right is None else _where(x > knots[-1], right, result)


def _matmul(a: NDArray[Any], b: NDArray[Any]) -> Any:
    if a.ndim and b.ndim and a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise TracingError(f"the shapes {a.shape} and {b.shape} do not fit a matrix product")
    matrix, vector = (b.T, a) if has_traced(a) else (a, b)
    is_constant = matrix.ndim == 2 and vector.ndim == 1 and not has_traced(matrix) and np.isfinite(matrix).all()
    if is_constant and np.count_nonzero(matrix) >= max(_MIN_DENSE_ENTRIES, matrix.size / 2):
        return Mlp({"weight": matrix.astype(float)}, "identity")(vector)
    return np.matmul(a.astype(object), b.astype(object))


@_implements(np.dot)
def _dot(a: Any, b: Any) -> Any:
    a, b = to_items(a), to_items(b)
    return _matmul(a, b) if {a.ndim, b.ndim} <= {1, 2} else np.dot(a.astype(object), b.astype(object))


GENERALIZED_UFUNCS["matmul"] = GENERALIZED_UFUNCS["matvec"] = _matmul
GENERALIZED_UFUNCS["vecdot"] = lambda a, b, axis=-1: _reduce(np.add, _as_array(a) * _as_array(b), axis)
GENERALIZED_UFUNCS["clip"] = _clip  # what the method of a plain array calls


@_implements(np.linalg.norm, np.linalg.vector_norm)
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = _as_array(x)
    if ord not in (None, "fro") and (x.ndim if axis is None else np.size(axis)) != 1:
        raise TracingError("of a matrix, only the Frobenius norm can be traced")
    if ord in (None, "fro", 2):
        return np.sqrt(_reduce(np.add, x * x, axis, keepdims=keepdims))
    if ord in (math.inf, -math.inf):
        return _reduce(np.maximum if ord > 0 else np.minimum, abs(x), axis, keepdims=keepdims)
    return _count_nonzero(x, axis) if ord == 0 else _reduce(np.add, abs(x) ** ord, axis, keepdims=keepdims) ** (1 / ord)


@_implements(np.linalg.solve)
def _solve(a: Any, b: Any) -> Any:
    a, b = to_items(a), to_items(b)
    if a.ndim != 2 or b.ndim not in (1, 2) or a.shape != (len(b), len(b)):
        raise TracingError(f"solve needs a square matrix and as many right-hand rows, but got {a.shape} and {b.shape}")
    if not has_traced(a):
        return _matmul(np.linalg.inv(a), b)
    trace = thread_state.trace
    assert trace is not None
    solution = np.empty(b.shape, object)
    # The graph shares the elimination between the columns.
    for column, right_side in zip(solution.reshape(len(b), -1).T, b.reshape(len(b), -1).T, strict=True):
        augmented = [[to_node(entry) for entry in (*row, last)] for row, last in zip(a, right_side, strict=True)]
        column[:] = [Traced(trace, node) for node in trace.graph.function.solve(augmented)]
    return solution


_implements(np.linalg.inv)(lambda a: _solve(a, np.eye(len(a))))


@_implements(np.linalg.det)
def _det(a: Any) -> Any:
    a = to_items(a)
    if a.ndim != 2 or not len(a) == a.shape[1] <= 6:
        raise TracingError(f"det needs a square matrix of at most 6 rows, but got the shape {a.shape}")
    if len(a) == 1:
        return a[0, 0]
    return sum((-1) ** column * a[0, column] * _det(np.delete(a[1:], column, 1)) for column in range(len(a)))
