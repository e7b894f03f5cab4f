"""Traces a user's functions, compiles them, and keeps the values that they read up to date."""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from . import _core, _llvm, _numpy_functions, _nvrtc  # noqa: F401 (_numpy_functions registers its functions)
from ._errors import locate_error, locate_return
from ._numpy_hooks import hook_numpy
from ._parameter import Overrides, Parameter
from ._traced import Traced, to_items, to_node, wrap
from ._tracing import Graph, Step, Trace, thread_state

_NO_NODE = -1


class Problem(NamedTuple):
    """As the user gave it."""

    model: Any
    cost: Any
    terminal: Any
    state_dim: int | None


def _call_traced(trace: Trace, function: Callable[..., Any], arguments: list[Any], read: Callable[[Any], Any]) -> Any:
    """Gives `read(function(*arguments))`. An argument that is a list of nodes becomes an array."""
    outer, thread_state.trace = thread_state.trace, trace
    try:
        with hook_numpy(function):
            try:
                result = function(
                    *(
                        wrap(to_items([Traced(trace, node) for node in each])) if type(each) is list else each
                        for each in arguments
                    )
                )
            except (TypeError, ValueError, IndexError) as error:
                raise locate_error(error, function) from error
        try:
            return read(result)
        except (TypeError, ValueError) as error:
            raise locate_return(function, str(error)) from None
    finally:
        thread_state.trace = outer


def _read_numbers(name: str, value: Any, shape: tuple[int, ...], expected: str) -> list[int]:
    if value is None:
        raise ValueError(f"{name} returned None, but must return {expected}")
    try:
        items = to_items(value)
    except ValueError:
        raise ValueError(f"{name} returned entries of different shapes, but must return {expected}") from None
    if items.shape != shape and (shape or items.shape != (1,)):
        raise ValueError(f"{name} returned the shape {items.shape}, but must return {expected}")
    assert thread_state.trace is not None
    return [thread_state.trace.graph.function.to_number(to_node(item)) for item in items.flat]


def _read_terms(name: str, value: Any) -> dict[str, int]:
    expected = "one number, such as the np.sum of its parts, or a dict of named numbers"
    terms = value if isinstance(value, dict) else {name: value}
    return {str(key): _read_numbers(f"the {name} cost", term, (), expected)[0] for key, term in terms.items()}


def _get_function(name: str, given: Any, method: str) -> Callable[..., Any]:
    function = getattr(given, method, given)
    if not callable(function):
        raise TypeError(f"{name} must be a function, or an object with the method `{method}`, but is {given!r}")
    return function  # type: ignore[no-any-return]


def _get_state_dim(problem: Problem) -> int:
    state_dim = getattr(problem.model, "state_dim", None) if problem.state_dim is None else problem.state_dim
    if not isinstance(state_dim, int | np.integer) or not 1 <= state_dim <= _core.MAX_STATE_DIM:
        raise ValueError(f"state_dim is {state_dim!r}, but must be an integer from 1 to {_core.MAX_STATE_DIM}")
    return operator.index(state_dim)


class Program:
    """A traced model and cost. `options` is complete."""

    def __init__(self, problem: Problem, options: dict[str, Any]) -> None:
        self.problem = problem
        self.state_dim = _get_state_dim(problem)
        noise_dim = len(options["sigma"]) or math.isqrt(len(options["covariance"]))
        self.control_dim: int = getattr(problem.model, "control_dim", max(noise_dim, 1))
        _core.validate_options(options, self.control_dim)
        horizon, dt = options["horizon"], options["dt"]
        self.model, self.cost = Graph(), Graph()
        self._trace_model(horizon, dt)
        self._trace_cost(horizon, dt)
        self.has_parts = any(graph.calls or graph.read_fields for graph in (self.model, self.cost))
        self.core = _core.Program(self.model.function, self.cost.function, self.control_dim, horizon, dt)

    def _add_inputs(self, graph: Graph) -> tuple[list[int], list[int]]:
        return (
            [graph.function.add_state(index) for index in range(self.state_dim)],
            [graph.function.add_control(index) for index in range(self.control_dim)],
        )

    def _trace_model(self, horizon: int, dt: float) -> None:
        expected = f"an array or a list of state_dim = {self.state_dim} numbers"
        self.model.function.outputs = _call_traced(
            Trace(self.model, horizon),
            _get_function("the model", self.problem.model, "step"),
            [*self._add_inputs(self.model), dt],
            lambda state: _read_numbers("the model", state, (self.state_dim,), expected),
        )

    def _trace_cost(self, horizon: int, dt: float) -> None:
        function, (state, control) = self.cost.function, self._add_inputs(self.cost)

        def add_nodes(nodes: Any) -> int:
            total = function.add_constant(0)
            for node in nodes:
                total = function.apply("add", [total, node])
            return total

        trace = Trace(self.cost, horizon)
        index = function.add_step_index()
        time = function.apply("multiply", [add_nodes([index, function.add_constant(1)]), function.add_constant(dt)])
        trace.when = Step(Traced(trace, index), Traced(trace, time), dt)
        running = _call_traced(
            trace,
            _get_function("the cost", self.problem.cost, "running"),
            [state, control, trace.when],
            lambda cost: _read_terms("running", cost),
        )
        terminal: dict[str, int] = {}
        for given in getattr(self.problem.cost, "terminal", None), self.problem.terminal:
            if given is not None:
                traced = _get_function("terminal", given, "terminal")
                terms = _call_traced(Trace(self.cost, horizon), traced, [state], lambda c: _read_terms("terminal", c))
                for name, node in terms.items():
                    terminal[name] = add_nodes([terminal[name], node]) if name in terminal else node
        for name in running | terminal:
            function.add_term(name, running.get(name, _NO_NODE), terminal.get(name, _NO_NODE))
        function.outputs = [add_nodes(running.values()), add_nodes(terminal.values())]

    def compile(self, options: dict[str, Any], kernel_count: int = 1) -> _core.CompiledProgram:
        """`kernel_count` is 2 for a DeviceBatch, which refines on the GPU too."""
        kernels = _core.Kernels(self.core)
        if options["backend"] != "cpu":
            try:
                architecture = _core.get_gpu_architecture()
                kernels.load(*_nvrtc.compile_kernels(self.core.generate_cuda_source(), architecture, kernel_count))
            except RuntimeError as error:
                kernels.unavailable_reason = str(error)
        return _core.CompiledProgram.create(self.core, options["simd"], _llvm.compile_module, kernels)

    def iterate_arrays(self) -> Iterator[NDArray[np.float64]]:
        """All that tells when a value has changed."""
        for graph in self.model, self.cost:
            yield from (parameter._array for parameter in graph.first_words)
            for part, _, _ in graph.calls:
                yield from part._iterate_arrays({})
            yield from (part._version for part, _ in graph.read_fields)

    def get_parameters(self, only_model: bool = False) -> list[Parameter]:
        """Those that the functions read, also through ready parts, in the order of their first use."""
        parameters: dict[Parameter, None] = {}
        for graph in (self.model,) if only_model else (self.model, self.cost):
            parameters |= dict.fromkeys(graph.first_words)
            for part, _, _ in graph.calls:
                parameters |= dict.fromkeys(part._iterate_parameters())
        return list(parameters)


class StructureChangedError(ValueError):
    """A ready part's new fields need other code."""

    @classmethod
    def for_part(cls, part: object) -> Self:
        return cls(
            f"the new fields of {type(part).__name__} need other code, and only a Controller outside a Batch and a "
            "Runner compiles again"
        )


class GraphValues:
    """The values of one graph, for one controller or one scenario."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._values = graph.function.copy_values()
        self._written_parts: list[_core.Part | None] = [None] * len(graph.calls)

    def refresh(self, overrides: Overrides) -> _core.Values:
        for (part, name), value in self._graph.read_fields.items():
            if part._fields.get(name) is not value:
                raise StructureChangedError.for_part(part)
        for parameter, first in self._graph.first_words.items():
            self._values.write_words(first, overrides.get(parameter, parameter._array))
        for index, (part, kind, site) in enumerate(self._graph.calls):
            current = part._get_core_part(kind, overrides)
            if current is not self._written_parts[index] and not site.write_values(current, self._values):
                raise StructureChangedError.for_part(part)
            self._written_parts[index] = current
        return self._values
