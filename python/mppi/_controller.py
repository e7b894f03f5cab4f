from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import TracebackType
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._parameter import Parameter
from ._program import GraphValues, Problem, Program, StructureChangedError

Floats = NDArray[np.float32]


class Samples(NamedTuple):
    """One entry for each sample of the last iteration. A rejected sample costs infinity."""

    costs: Floats
    weights: Floats


class Rollouts(NamedTuple):
    """Some samples of the last iteration."""

    samples: NDArray[np.int32]
    costs: Floats
    weights: Floats
    controls: Floats
    """Indexed [rollout, step, channel]."""
    states: Floats
    """Indexed [rollout, step, component], from the state that was sampled from."""


class Controller(_core.ControllerBase):
    """Model Predictive Path Integral control of a model and a cost that are written in NumPy.

    Args:
        model: `step(x, u, dt)`, which gives the next state, or an object with that method.
        cost: `running(x, u, when)`, where `x` is the state that `u` led to, or an object with that method and perhaps
            `terminal`. It gives a number, or a dict of named numbers, which are added up.
        terminal: `terminal(x)`, the cost of the last state.
        state_dim: The length of `x`, unless the model has it. That of `u` is the length of `sigma`.
        snapshot: Takes up where that was taken, with its options.
        options: Any of the library's options. Only `sigma` has no default. A group is a dict: `risk={"draws": 4}`.

    Each function is called once, with traced values, and compiled. Bad options raise ValueError, and what cannot be
    traced raises TracingError.
    """

    def __init__(
        self,
        model: Any,
        cost: Any,
        terminal: Any = None,
        *,
        state_dim: int | None = None,
        snapshot: _core.Snapshot | None = None,
        **options: Any,
    ) -> None:
        self._initialize()
        self._compile(Problem(model, cost, terminal, state_dim), _core.complete_options(options, snapshot), snapshot)

    def _initialize(self, is_member: bool = False) -> None:
        super().__init__()
        self._is_member = is_member
        self._overrides: dict[Parameter, NDArray[np.float64]] = {}
        self._scenarios: list[dict[Parameter, NDArray[np.float64]]] = []

    def _compile(self, problem: Problem, options: dict[str, Any], snapshot: _core.Snapshot | None) -> None:
        program = Program(problem, options)
        self._start(program, program.compile(options), options, snapshot)

    def _start(
        self,
        program: Program,
        code: _core.CompiledProgram,
        options: dict[str, Any],
        snapshot: _core.Snapshot | None = None,
        membership: tuple[int, int, Controller | None] = (0, 1, None),
    ) -> None:
        values = GraphValues(program.model), GraphValues(program.cost)
        self._install(code, self._collect_values(program, *values), options, snapshot, *membership)
        self._program, self._values = program, values
        self._watched: list[int] = []
        self._refresh_values()

    def _collect_values(self, program: Program, model: GraphValues, cost: GraphValues) -> _core.ProblemValues:
        scenarios = [GraphValues(program.model).refresh(self._overrides | each) for each in self._scenarios]
        return _core.ProblemValues(model.refresh(self._overrides), cost.refresh(self._overrides), scenarios)

    def _refresh_values(self) -> None:
        """An update calls this when a watched array has changed."""
        if self._program.has_parts or not self._watched:
            arrays = {id(array): array for array in self._program.iterate_arrays()}
            if list(arrays) != self._watched:
                self._watch(list(arrays.values()))
                self._watched = list(arrays)
        try:
            self._set_values(self._collect_values(self._program, *self._values))
        except StructureChangedError:
            if self._is_member or self._has_runner:
                raise
            self._compile(self._program.problem, self.options, self.snapshot())

    def _convert_overrides(
        self, values: Mapping[Parameter, ArrayLike], only_model: bool
    ) -> dict[Parameter, NDArray[np.float64]]:
        known = set(self._program.get_parameters(only_model))
        for parameter in values:
            if parameter not in known:
                reader = "the model" if only_model else "the model or the cost"
                raise ValueError(f"{parameter!r} is not a Parameter that {reader} reads")
        return {parameter: parameter._convert(value) for parameter, value in values.items()}

    def _change(self, name: str, value: Any) -> None:
        """If the new value is refused, nothing changes."""
        last = getattr(self, name)
        setattr(self, name, value)
        try:
            self._refresh_values()
        except BaseException:
            setattr(self, name, last)
            raise

    @property
    def state_dim(self) -> int:
        return self._program.state_dim

    @property
    def control_dim(self) -> int:
        return self._program.control_dim

    def set_parameter(self, parameter: Parameter, value: ArrayLike | None) -> None:
        """Gives this controller its own value of a parameter that others share. None makes it shared again."""
        overrides = {key: own for key, own in self._overrides.items() if key is not parameter}
        if value is not None:
            overrides |= self._convert_overrides({parameter: value}, only_model=False)
        self._change("_overrides", overrides)

    def set_scenarios(self, scenarios: Iterable[Mapping[Parameter, ArrayLike]]) -> None:
        """Variants of the model, such as `[{mass: 0.8}, {mass: 1.2}]`. The draws of `risk` take them in turn."""
        self._change("_scenarios", [self._convert_overrides(each, only_model=True) for each in scenarios])

    def set_plan(self, controls: ArrayLike) -> None:
        """Gives the next update a starting point, indexed [step, channel] from the time of the last update."""
        self._set_plan(np.asarray(controls, np.float32), None)

    def set_candidate(self, index: int, controls: ArrayLike) -> None:
        """Makes a plan of your own, indexed as for `set_plan`, one of the `candidates` samples."""
        self._set_plan(np.asarray(controls, np.float32), index)

    def samples(self) -> Samples:
        """The cost and the weight of every sample of the last iteration."""
        return Samples(*self._read_samples())

    def rollouts(self, best: int = 8, random: int = 0) -> Rollouts:
        """The `best` cheapest rollouts of the last iteration, cheapest first, and then `random` others."""
        return Rollouts(*self._replay_rollouts(best, random))

    def breakdown(self, samples: int = 64) -> dict[str, _core.TermCost]:
        """Each named term of the cost along the plan, and across this many of the last samples."""
        return {term.name: term for term in self._compute_term_costs(samples)}

    def __reduce__(self) -> tuple[Any, ...]:
        # A function is pickled by its name, so the parameters that it reads from its module are found by position.
        parameters = self._program.get_parameters()
        values, overrides, *scenarios = (
            {index: each[parameter] for index, parameter in enumerate(parameters) if parameter in each}
            for each in ({key: key._array for key in parameters}, self._overrides, *self._scenarios)
        )
        return _unpickle_controller, (self._program.problem, self.snapshot(), values, overrides, scenarios)


def _unpickle_controller(
    problem: Problem,
    snapshot: _core.Snapshot,
    values: dict[int, Any],
    overrides: dict[int, Any],
    scenarios: list[dict[int, Any]],
) -> Controller:
    controller = Controller(
        problem.model, problem.cost, problem.terminal, state_dim=problem.state_dim, snapshot=snapshot
    )
    parameters = controller._program.get_parameters()
    for index, value in values.items():
        parameters[index].value = value
    controller._overrides = {parameters[index]: value for index, value in overrides.items()}
    controller.set_scenarios([{parameters[index]: value for index, value in each.items()} for each in scenarios])
    return controller


class RunnerResult(NamedTuple):
    command: Floats
    """Always finite, and within the value and rate limits."""
    status: _core.Status
    plan_age: float
    """Seconds since the state that the plan was made from; infinite before the first."""


class Runner(_core.RunnerBase):
    """Serves a loop that is faster than the optimiser. It plans on a thread of its own, which needs no GIL.

    Until it is closed, the controller takes only changes of its parameters and options.

    Args:
        max_plan_age: Seconds after which a plan is stale. By default, a quarter of the horizon plus `planning_period`.
        planning_period: The least time from one plan's state to the next one's. 0 plans without a pause.
    """

    def __init__(self, controller: Controller, max_plan_age: float | None = None, planning_period: float = 0) -> None:
        super().__init__(controller, max_plan_age, planning_period)

    def update(self, state: ArrayLike, seconds: float) -> RunnerResult:
        """Hands in the state and gives the command for `seconds`. The status is STALE until the first plan is ready."""
        return RunnerResult(*self._update(state, seconds))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        self.close()
