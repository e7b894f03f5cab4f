"""Model Predictive Path Integral control. Models are NumPy functions, which run on SIMD lanes and on CUDA."""

from . import _core, costs, inference, models, navigation
from ._batch import Batch, BatchResult
from ._controller import Controller, Rollouts, Runner, RunnerResult, Samples
from ._core import PlanSource, Result, Snapshot, Status, TermCost
from ._device_batch import DeviceBatch
from ._errors import TracingError
from ._math import constraint_cost, wrap_angle
from ._networks import Lstm, Mlp
from ._parameter import Parameter
from ._settings import Settings, read_settings, write_settings
from ._tables import Field, Table, make_cost_to_go, make_distance_field
from ._tracing import Step
from .tuning import TuningResult, tune
from .viewer import LiveView

__version__: str = _core.VERSION

__all__ = [
    "Batch",
    "BatchResult",
    "Controller",
    "DeviceBatch",
    "Field",
    "LiveView",
    "Lstm",
    "Mlp",
    "Parameter",
    "PlanSource",
    "Result",
    "Rollouts",
    "Runner",
    "RunnerResult",
    "Samples",
    "Settings",
    "Snapshot",
    "Status",
    "Step",
    "Table",
    "TermCost",
    "TracingError",
    "TuningResult",
    "constraint_cost",
    "costs",
    "inference",
    "make_cost_to_go",
    "make_distance_field",
    "models",
    "navigation",
    "read_settings",
    "tune",
    "wrap_angle",
    "write_settings",
]
