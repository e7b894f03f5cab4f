"""Logs a controller to Rerun, which `pip install mppi[view]` adds."""

from __future__ import annotations

import math
import operator
import os
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from ._controller import Controller
from ._core import Result, Status
from .navigation import BasicNavigator, NavigationResult, OccupancyGrid, ScanMap

if TYPE_CHECKING:
    import rerun

__all__ = ["LiveView"]

_DIAGNOSTICS = (
    "plan_cost",
    "best_cost",
    "effective_samples",
    "temperature",
    "free_energy",
    "rejected_samples",
    "diverged_samples",
    "iterations",
    "refinement_iterations",
    "seconds",
    "out_of_time",
    "restarted",
    "from_nominal_state",
    "violates_constraint",
)
_NAVIGATION_DIAGNOSTICS = ("is_stuck", "seconds_without_progress")

_PLAN_COLOR = (255, 200, 40)
_MAP_COLOR = (160, 160, 160)
_REJECTED_COLOR = (220, 60, 60, 120)
_ZERO_WEIGHT_COLOR = np.array([90, 110, 140, 120])
_MAX_WEIGHT_COLOR = np.array([60, 220, 255, 255])
_MIN_OCCUPIED_VALUE = 50  # the default of mppi::Blocking
_BREAKDOWN_SAMPLE_COUNT = 16  # each is replayed on the host
_MAX_SECONDS = 9e9  # Rerun keeps nanoseconds in an int64


def _make_blueprint() -> rerun.blueprint.Blueprint:
    from rerun import blueprint

    return blueprint.Blueprint(
        blueprint.Horizontal(
            blueprint.Spatial3DView(origin="world"),
            blueprint.Vertical(
                blueprint.TimeSeriesView(origin="command"),
                blueprint.Tabs(
                    *(blueprint.TimeSeriesView(origin=f"cost/{name}") for name in ("total", "spread", "forbidden"))
                ),
                blueprint.TimeSeriesView(origin="diagnostics"),
                blueprint.TextLogView(origin="status"),
            ),
        )
    )


class LiveView:
    """Logs the rollouts, the plan, each cost term and the diagnostics of a controller or a navigator to Rerun.

    Args:
        file: The `.rrd` file to write. With neither this nor `recording`, it spawns Rerun's viewer.
        position: The indices of the two or three state components to draw. The default is the first two.
        best: How many of the cheapest rollouts are drawn.
        random: How many others are drawn.
        recording: A `rerun.RecordingStream` of your own to log to. `close` flushes it and leaves it open.
    """

    def __init__(
        self,
        file: str | os.PathLike[str] | None = None,
        *,
        position: Sequence[int] | None = None,
        best: int = 8,
        random: int = 24,
        recording: rerun.RecordingStream | None = None,
    ) -> None:
        try:
            import rerun
        except ImportError as error:
            raise ImportError("mppi.LiveView needs Rerun: pip install 'mppi[view]'") from error
        self._position = None if position is None else [operator.index(index) for index in position]
        if self._position is not None and (len(self._position) not in (2, 3) or min(self._position) < 0):
            raise ValueError(f"position is {position!r}, but must be two or three indices, each at least 0")
        if min(operator.index(best), operator.index(random)) < 0:
            raise ValueError(f"best is {best} and random is {random}, but both must be at least 0")
        if file is not None and recording is not None:
            raise ValueError("file and recording exclude each other")
        self._best, self._random = best, random
        self._owns_recording = recording is None
        self._is_closed = False
        self._update_count = 0
        self._last_status: Status | None = None
        self.recording = rerun.RecordingStream("mppi") if recording is None else recording
        """Log your own entities to this. Those under `world/` are drawn with the rollouts."""
        if file is not None:
            self.recording.save(Path(file), _make_blueprint())
        elif recording is None:
            self.recording.spawn(default_blueprint=_make_blueprint())
        self.recording.log("world", rerun.ViewCoordinates.RIGHT_HAND_Z_UP, static=True)

    def log(self, controller: Controller | BasicNavigator, result: Result, seconds: float) -> None:
        """Logs the update that gave `result`. Call it before the next update, on the same thread."""
        import rerun

        self._require_open()
        trajectory = self._select_positions(controller.trajectory)
        rollouts = controller.rollouts(self._best, self._random)
        # A navigator does not expose its cost terms.
        terms = controller.breakdown(_BREAKDOWN_SAMPLE_COUNT) if isinstance(controller, Controller) else {}

        self.recording.set_time("update", sequence=self._update_count)
        self._update_count += 1
        if abs(seconds) < _MAX_SECONDS:
            self.recording.set_time("time", duration=float(seconds))
        else:  # also NaN, which an update answers with Status.INVALID_TIME
            self.recording.disable_timeline("time")

        shares = rollouts.weights / max(rollouts.weights.max(initial=0), np.finfo(np.float32).tiny)
        colors = _ZERO_WEIGHT_COLOR + np.outer(np.nan_to_num(shares), _MAX_WEIGHT_COLOR - _ZERO_WEIGHT_COLOR)
        colors[~np.isfinite(rollouts.costs)] = _REJECTED_COLOR
        strips = [self._select_positions(states) for states in rollouts.states]
        to_radius = rerun.Radius.ui_points
        self.recording.log(
            "world/rollouts", rerun.LineStrips3D(strips, colors=colors.astype(np.uint8), radii=to_radius(0.5))
        )
        self.recording.log("world/plan", rerun.LineStrips3D([trajectory], colors=_PLAN_COLOR, radii=to_radius(2)))
        self.recording.log("world/state", rerun.Points3D(trajectory[:1], colors=_PLAN_COLOR, radii=to_radius(5)))

        for channel, value in enumerate(result.command):
            self._log_scalar(["command", channel], value)
        for name, term in terms.items():
            for quantity in "total", "spread", "forbidden":
                self._log_scalar(["cost", quantity, name], getattr(term, quantity))
        for name in _DIAGNOSTICS + (_NAVIGATION_DIAGNOSTICS if isinstance(result, NavigationResult) else ()):
            self._log_scalar(["diagnostics", name], getattr(result, name))
        self._log_scalar(["diagnostics", "source"], result.source.value)
        if result.status != self._last_status:
            self._last_status = result.status
            level = rerun.TextLogLevel.INFO if result.status == Status.OK else rerun.TextLogLevel.WARN
            self.recording.log("status", rerun.TextLog(result.status.name, level=level))

    def log_map(self, grid: OccupancyGrid | ScanMap) -> None:
        """Draws the occupied cells, such as those of `navigator.map`, in place of any earlier map."""
        import rerun

        self._require_open()
        if isinstance(grid, ScanMap):
            grid = grid.grid
        rows, columns = np.nonzero(grid.cells >= _MIN_OCCUPIED_VALUE)
        x, y, yaw = grid.origin
        rotation = complex(math.cos(yaw), math.sin(yaw))
        centres = complex(x, y) + rotation * grid.resolution * (columns + 0.5 + 1j * (rows + 0.5))
        points = np.column_stack([centres.real, centres.imag, np.zeros(len(centres))])
        self.recording.log(
            "world/map", rerun.Points3D(points, colors=_MAP_COLOR, radii=grid.resolution / 2), static=True
        )

    def close(self) -> None:
        """Flushes the data, and completes the file."""
        if not self._is_closed:
            self._is_closed = True
            self.recording.flush()
            if self._owns_recording:
                self.recording.disconnect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        self.close()

    def _require_open(self) -> None:
        if self._is_closed:
            raise RuntimeError("the LiveView is closed")

    def _log_scalar(self, path: list[object], value: Any) -> None:
        import rerun

        # Rerun escapes each part of a list, so a slash in a term's name is not a separator.
        self.recording.log(path, rerun.Scalars(float(value)))

    def _select_positions(self, states: NDArray[Any]) -> NDArray[np.float32]:
        """Gives the points up to the first that is not finite. Rerun's 2-D view has y down, so a plane is at z = 0."""
        state_dim = states.shape[1]
        indices = self._position or list(range(min(state_dim, 2)))
        if max(indices) >= state_dim:
            raise ValueError(f"position is {indices}, but the state has {state_dim} components")
        points = np.zeros((len(states), 3), np.float32)
        points[:, : len(indices)] = states[:, indices]
        return points[: np.logical_and.accumulate(np.isfinite(points).all(axis=1)).sum()]
