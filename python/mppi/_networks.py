"""Networks, from a PyTorch `state_dict`, a dict of arrays or an `.npz` file."""

import os
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from . import _core
from ._parts import Part

Weights = Mapping[str, Any] | str | os.PathLike[str]
Activation = Literal["tanh", "relu", "sigmoid", "identity"]


def _to_array(value: Any) -> Any:
    if hasattr(value, "detach"):  # a tensor, which may be on a GPU or in a type that NumPy lacks
        value = value.detach().cpu()
        value = value.float() if value.is_floating_point() else value
    array = np.asarray(value).copy()
    array.flags.writeable = False  # only an assignment of all arrays reaches the controller
    return array


class _Network(Part):
    arrays: Weights
    activation: Activation

    def _convert_field(self, name: str, value: Any) -> Any:
        if name != "arrays":
            return super()._convert_field(name, value)
        if isinstance(value, str | os.PathLike):
            with np.load(value, allow_pickle=False) as archive:
                value = dict(archive)
        if not isinstance(value, Mapping):
            raise ValueError(
                f"arrays is a {type(value).__name__}, but must be a state_dict or the path of an .npz file"
            )
        return {key: _to_array(array) for key, array in value.items()}


class Mlp(_Network, kind="mlp"):
    """A multi-layer perceptron: `Mlp(module.state_dict(), "tanh")`. Every layer but the last has the activation.

    `network.arrays = ...` takes effect at the next update, with no compilation if the widths stay the same.
    """

    def __call__(self, inputs: Any) -> Any:
        return self._call(inputs)


class Lstm(_Network, kind="lstm"):
    """PyTorch's LSTM, followed by a perceptron with this `activation`. Keep its memory in the state."""

    @property
    def memory_dim(self) -> int:
        """The hidden state and then the cell state, for each layer in turn. It starts as zeros."""
        return _core.get_lstm_memory_dim(self._to_core({}))

    def __call__(self, inputs: Any, memory: Any) -> tuple[Any, Any]:
        """Gives the outputs and the next memory."""
        results = self._call(inputs, memory)
        return results[: -len(memory)], results[-len(memory) :]
