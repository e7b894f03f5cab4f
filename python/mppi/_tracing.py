"""The state of a trace. The graph itself is in C++."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _core

if TYPE_CHECKING:
    from ._parameter import Parameter
    from ._parts import Part


class Step(NamedTuple):
    """Where a rollout is, when its running cost is taken. In a trace, `index` and `time` are traced."""

    index: Any = 0
    """Counts the steps from 0."""
    time: Any = 0.0
    """Seconds from the update to the state that this step led to: (index + 1) * dt."""
    dt: float = 1.0


@dataclass
class Graph:
    """A model or a cost, with all that it reads that may change."""

    function: _core.TracedFunction = field(default_factory=_core.TracedFunction)
    first_words: dict[Parameter, int] = field(default_factory=dict)
    calls: list[tuple[Part, str, _core.CallSite]] = field(default_factory=list)  # with the kind of the call
    read_fields: dict[tuple[Part, str], Any] = field(default_factory=dict)  # by the user's own code, with each object


@dataclass(eq=False)
class Trace:
    """One call of one of the user's functions."""

    graph: Graph
    horizon: int
    when: Step | None = None  # set in a running cost
    parameter_items: dict[Parameter, Any] = field(default_factory=dict)


class _ThreadState(threading.local):
    trace: Trace | None = None


thread_state = _ThreadState()
