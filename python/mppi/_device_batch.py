import importlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import _core
from ._batch import BatchResult, check_count
from ._parameter import Parameter
from ._program import GraphValues, Problem, Program

_LEGACY_STREAM = 1  # how DLPack and CUDA both name the default stream


class _Framework(NamedTuple):
    get_stream: Callable[[Any], int]
    allocate: Callable[[Any, tuple[int, ...], str], Any]  # like an array, with a shape and a type
    is_stream_ordered: bool = True


def _get_framework(array: Any) -> _Framework | None:
    packages = {base.__module__.partition(".")[0] for base in type(array).__mro__}
    if "torch" in packages:
        torch = importlib.import_module("torch")
        return _Framework(
            lambda like: torch.cuda.current_stream(like.device).cuda_stream,
            lambda like, shape, dtype: like.new_empty(shape, dtype=getattr(torch, dtype)),
        )
    if "cupy" in packages:
        cupy = importlib.import_module("cupy")
        return _Framework(
            lambda like: cupy.cuda.get_current_stream(like.device.id).ptr,
            lambda _, shape, dtype: cupy.empty(shape, dtype),
        )
    if packages & {"jax", "jaxlib"}:
        jax_numpy = importlib.import_module("jax.numpy")
        return _Framework(
            lambda _: _LEGACY_STREAM,
            lambda like, shape, dtype: jax_numpy.zeros(shape, dtype, device=like.device),
            is_stream_ordered=False,  # JAX shows no stream, and takes every array to be ready
        )
    return None


class DeviceBatch(_core.DeviceBatchBase):
    """`count` controllers that live on the GPU, for simulators that hold their robots there.

    It takes the arguments of Controller, and runs on the current CUDA device. Controller i has the seed `seed + i`.
    `parameters` lists those that differ between the controllers, in the order of the columns that `update` takes. All
    other parameters, tables and ready parts keep the values that they have now.
    """

    def __init__(
        self,
        model: Any,
        cost: Any,
        terminal: Any = None,
        *,
        count: int,
        state_dim: int | None = None,
        parameters: Sequence[Parameter] = (),
        **options: Any,
    ) -> None:
        check_count(count)
        options = _core.complete_options(options, None)
        program = Program(Problem(model, cost, terminal, state_dim), options)
        graphs = program.model, program.cost
        in_parts = {each for graph in graphs for part, _, _ in graph.calls for each in part._iterate_parameters()}
        words, column_count = [], 0
        for index, parameter in enumerate(parameters):
            readers = [graph for graph in graphs if parameter in graph.first_words]
            if parameter in in_parts or not readers:
                raise ValueError(f"parameters[{index}] must be read by your own functions, and by no ready part")
            size = parameter._array.size
            for graph in readers:
                first = graph.first_words[parameter]
                words += [(graph is program.model, first + entry, column_count + entry) for entry in range(size)]
            column_count += size
        values = _core.ProblemValues(GraphValues(program.model).refresh({}), GraphValues(program.cost).refresh({}), [])
        super().__init__(program.compile(options, kernel_count=2), values, options, count, words)
        self._shape = count, program.control_dim
        listed = {id(parameter._array) for parameter in parameters}
        self._fixed_arrays = [(array, array.tobytes()) for array in program.iterate_arrays() if id(array) not in listed]

    def __len__(self) -> int:
        return self._shape[0]

    def update(
        self,
        states: Any,
        elapsed_seconds: float,
        *,
        parameters: Any = None,
        reset_mask: Any = None,
        commands: Any = None,
        statuses: Any = None,
        stream: Any = None,
    ) -> BatchResult:
        """Enqueues one update of every controller, and returns without waiting. With JAX's arrays, it waits.

        The arrays are PyTorch's, CuPy's, JAX's or any other with DLPack, on the batch's device. None is copied.

        Args:
            states: float32, [count, state_dim].
            elapsed_seconds: The time since the last update.
            parameters: float32, [count, the entries of `parameters`]. Without it, each controller keeps its values.
            reset_mask: bool or uint8, [count]. Where it is true, the controller is reset first.
            commands, statuses: float32 [count, control_dim] and int32 [count], to write to. By default they are new
                arrays of the library of `states`.
            stream: A stream, or its handle. By default it is the current one of the library of `states`.
        """
        if any(array.tobytes() != fixed for array, fixed in self._fixed_arrays):
            raise ValueError("a value that the DeviceBatch holds fixed has changed: list it in `parameters`")
        if getattr(states, "__dlpack_device__", lambda: None)() != (2, self.device):
            raise ValueError(f"states must be an array with DLPack, on CUDA device {self.device}")
        framework = _get_framework(states)
        if framework is not None:
            commands = framework.allocate(states, self._shape, "float32") if commands is None else commands
            statuses = framework.allocate(states, self._shape[:1], "int32") if statuses is None else statuses
            stream = framework.get_stream(states) if stream is None else stream
        elif commands is None:
            raise ValueError(f"commands must be given, as mppi cannot make an array like a {type(states).__name__}")
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream)) or _LEGACY_STREAM

        def export(array: Any) -> Any:
            return None if array is None else array.__dlpack__(stream=handle)

        waits = framework is not None and not framework.is_stream_ordered
        inputs = export(states), export(commands), export(statuses), export(reset_mask), export(parameters)
        self._update(*inputs, elapsed_seconds, handle, waits)
        return BatchResult(commands, statuses)
