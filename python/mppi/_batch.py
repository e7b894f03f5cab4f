from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._controller import Controller
from ._parameter import Parameter
from ._program import Problem, Program


class BatchResult(NamedTuple):
    commands: Any
    """Indexed [member, channel]. Always finite, and within the value and rate limits."""
    statuses: Any
    """Each member's Status, as an int32. OK is 0."""


def check_count(count: int) -> None:
    if not isinstance(count, int | np.integer) or not 1 <= count <= _core.MAX_BATCH:
        raise ValueError(f"count is {count!r}, but must be an integer from 1 to {_core.MAX_BATCH}")


class Batch:
    """`count` controllers that are updated in one call, and on a GPU in one launch.

    It takes the arguments of Controller, and compiles once. `batch[i]` is a whole Controller with the seed
    `seed + i`, and gives the commands that it would give alone.
    """

    def __init__(
        self, model: Any, cost: Any, terminal: Any = None, *, count: int, state_dim: int | None = None, **options: Any
    ) -> None:
        check_count(count)
        options = _core.complete_options(options, None)
        program = Program(Problem(model, cost, terminal, state_dim), options)
        code = program.compile(options)
        members: list[Controller] = []
        for index in range(count):
            member = Controller.__new__(Controller)
            member._initialize(is_member=True)
            own = options | {"seed": (options["seed"] + index) % 2**64}
            member._start(program, code, own, membership=(index, count, members[0] if members else None))
            members.append(member)
        self._members = tuple(members)

    def update(self, states: ArrayLike, seconds: float) -> BatchResult:
        """Updates each member from its row of `states`. It releases the GIL."""
        return BatchResult(*_core.update_batch(self._members, np.asarray(states, np.float32), seconds))

    def set_parameter(self, parameter: Parameter, values: ArrayLike) -> None:
        """Gives each member its own row of `values` as the parameter."""
        rows: NDArray[np.float64] = np.asarray(values, float)
        if rows.shape != (len(self), *parameter._array.shape):
            raise ValueError(f"values has the shape {rows.shape}, but must have {(len(self), *parameter._array.shape)}")
        for member, row in zip(self._members, rows, strict=True):
            member.set_parameter(parameter, row)

    def reset(self) -> None:
        for member in self._members:
            member.reset()

    def __len__(self) -> int:
        return len(self._members)

    def __getitem__(self, index: int) -> Controller:
        return self._members[index]

    def __iter__(self) -> Iterator[Controller]:
        return iter(self._members)
