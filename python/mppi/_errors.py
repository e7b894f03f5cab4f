"""Errors that point at the user's own line."""

import dis
import inspect
import linecache
import traceback
from typing import Any

_LIBRARY_PACKAGES = frozenset({"mppi", "numpy", "scipy"})


class TracingError(TypeError, ValueError):
    """A function does something that cannot be traced. The message names the line and what to write."""


def is_library_namespace(namespace: dict[str, Any]) -> bool:
    return str(namespace.get("__name__")).partition(".")[0] in _LIBRARY_PACKAGES


def _make_error(file: str, line: int, function_name: str, message: str) -> TracingError:
    source = linecache.getline(file, line).strip()
    return TracingError(f"{file}:{line}, in {function_name}: {message}" + (f"\n    {source}" if source else ""))


def locate_error(error: Exception, function: object) -> TracingError:
    """Adds the innermost line of the user's that `error` passed through."""
    # NumPy replaces the error of a failed conversion with a vaguer one.
    cause = error.__cause__ if isinstance(error.__cause__, TracingError) else error
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if not is_library_namespace(frame.f_globals):
            return _make_error(frame.f_code.co_filename, line, frame.f_code.co_name, str(cause))
    return locate_return(function, str(cause))


def locate_return(function: object, message: str) -> TracingError:
    """Adds the line of the function's last `return`."""
    function = getattr(function, "func", function)  # of a functools.partial
    code = getattr(function if inspect.isroutine(function) else getattr(function, "__call__", None), "__code__", None)  # noqa: B004
    if code is None or str(getattr(function, "__module__", "")).partition(".")[0] in _LIBRARY_PACKAGES:
        return TracingError(message)
    returns = [each.positions for each in dis.get_instructions(code) if each.opname.startswith("RETURN_")]
    line = max((each.lineno for each in returns if each and each.lineno), default=code.co_firstlineno)
    return _make_error(code.co_filename, line, code.co_name, message)
