"""While a function is traced, makes `np.zeros`, `np.array([...])` and their kin give arrays that hold traced values.

NumPy has no protocol for a function whose arguments are shapes or lists. So for as long as a trace runs, the user's own
lookups in NumPy's module give wrappers. Other threads, NumPy's own code and compiled code get the originals.
"""

import contextlib
import dis
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from types import FrameType, ModuleType
from typing import Any

import numpy as np

from ._errors import is_library_namespace
from ._traced import call_array_function, has_traced, to_items, unwrap, wrap
from ._tracing import thread_state

Handler = Callable[[Callable[..., Any], tuple[Any, ...], dict[str, Any]], Any]


def _convert(function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    if not arguments or not has_traced(unwrap(arguments[0])):
        return call_array_function(function, arguments, keywords)
    items = to_items(arguments[0])
    if function.__name__ == "array":
        items = np.array(items, ndmin=keywords.get("ndmin", 0))
    dtype = np.dtype(arguments[1] if len(arguments) > 1 else keywords.get("dtype"))
    return wrap(items) if dtype.kind in "fO" else wrap(items).astype(dtype)


def _fill(function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    if len(arguments) > 1 and has_traced(unwrap(arguments[1])):
        return np.zeros(arguments[0]) + wrap(to_items(arguments[1]))
    return call_array_function(function, arguments, keywords)


def _call_ufunc(ufunc: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """NumPy dispatches on neither a list nor a plain array of objects."""
    return ufunc(*(wrap(to_items(each)) if has_traced(unwrap(each)) else each for each in arguments), **keywords)


_HANDLERS: dict[int, Handler] = {
    **dict.fromkeys((id(vars(np)[name]) for name in ("array", "asarray", "asanyarray", "ascontiguousarray")), _convert),
    **dict.fromkeys(
        (id(vars(np)[name]) for name in ("zeros", "ones", "empty", "eye", "identity")), call_array_function
    ),
    id(np.full): _fill,
}
_HANDLERS_BY_TYPE: dict[type, Handler] = {type(np.concatenate): call_array_function, np.ufunc: _call_ufunc}
_LOOKUP_OPCODES = {dis.opmap.get(name) for name in ("LOAD_ATTR", "LOAD_METHOD")}


class _Hook:
    def __init__(self, function: Callable[..., Any], handler: Handler) -> None:
        self.__wrapped__ = function
        self._handler = handler

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if thread_state.trace is None:
            return self.__wrapped__(*arguments, **keywords)
        return self._handler(self.__wrapped__, arguments, keywords)

    def __getattr__(self, name: str) -> Any:
        value = getattr(self.__wrapped__, name)
        return _Hook(value, self._handler) if name in ("reduce", "accumulate", "outer") else value

    def __eq__(self, other: object) -> bool:
        return self.__wrapped__ is (other.__wrapped__ if isinstance(other, _Hook) else other)

    def __hash__(self) -> int:
        return hash(self.__wrapped__)


def _add_hook(value: Any) -> Any:
    handler = _HANDLERS.get(id(value)) or _HANDLERS_BY_TYPE.get(type(value))
    return value if handler is None else _Hook(value, handler)


def _is_at_lookup(frame: FrameType) -> bool:
    """Compiled code has no frame, so its lookups show as the call to it."""
    opcodes = frame.f_code.co_code[frame.f_lasti :: -2]
    return next(opcode for opcode in opcodes if opcode != dis.opmap["CACHE"]) in _LOOKUP_OPCODES


class _HookedModule(ModuleType):
    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        caller = sys._getframe(1)
        is_users = (
            thread_state.trace is not None and not is_library_namespace(caller.f_globals) and _is_at_lookup(caller)
        )
        return _add_hook(value) if is_users else value


_lock = threading.RLock()


def _find_namespaces(function: Callable[..., Any]) -> list[dict[str, Any]]:
    """The globals of `function`, and of each module that is the user's own and not an installed one."""
    installed = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    namespaces = [getattr(function, "__globals__", {})]
    for module in list(sys.modules.values()):
        if type(module) is ModuleType and not str(vars(module).get("__file__", installed[0])).startswith(installed):
            namespaces.append(vars(module))
    return [namespace for namespace in namespaces if not is_library_namespace(namespace)]


@contextlib.contextmanager
def hook_numpy(function: Callable[..., Any]) -> Iterator[None]:
    """It also covers what the user's modules have imported from NumPy by name."""
    with _lock:
        classes = {module: type(module) for module in (np, np.linalg)}
        imports = [
            (namespace, name, value)
            for namespace in _find_namespaces(function)
            for name, value in list(namespace.items())
            if _add_hook(value) is not value
        ]
        try:
            for module in classes:
                module.__class__ = _HookedModule
            for namespace, name, value in imports:
                namespace[name] = _add_hook(value)
            yield
        finally:
            for namespace, name, value in imports:
                if isinstance(namespace.get(name), _Hook):
                    namespace[name] = value
            for module, original in classes.items():
                module.__class__ = original
