"""These tests run on a GPU, or, where MPPI_EMULATOR_COMMAND is set, on a module that links the emulator."""

import ctypes
import functools
import os
import shlex
import subprocess

import numpy as np
import pytest

import mppi

IS_EMULATED = "MPPI_EMULATOR_COMMAND" in os.environ


@pytest.fixture(autouse=True, scope="session")
def compile_for_emulator(tmp_path_factory):
    @functools.cache
    def compile_source(source):
        library = tmp_path_factory.mktemp("kernels") / "kernels.so"
        for index, kernel in enumerate(mppi._nvrtc.KERNELS):
            source += f'extern "C" {{ auto* kernel{index} = &{kernel}; }}\n'
        command = [
            *shlex.split(os.environ["MPPI_EMULATOR_COMMAND"]),
            "-x",
            "c++",
            "-",
            "-x",
            "none",
            mppi._core.__file__,
        ]
        subprocess.run([*command, "-o", library], input=source, text=True, check=True)
        return mppi._nvrtc.Cubin(bytes(library), "kernel0", "kernel1")

    with pytest.MonkeyPatch.context() as patch:
        if IS_EMULATED:
            patch.setattr(mppi._nvrtc, "compile_kernels", lambda source, *_: compile_source(source))
        yield


class EmulatedArray:
    """Device memory of the emulator, with DLPack."""

    def __init__(self, values):
        self.runtime = ctypes.CDLL(mppi._core.__file__)
        self.runtime.mppi_test_upload.restype = ctypes.c_void_p
        address = self.runtime.mppi_test_upload(values.ctypes, ctypes.c_size_t(values.nbytes))
        memory = (ctypes.c_byte * values.nbytes).from_address(address)
        self.view = np.frombuffer(memory, values.dtype).reshape(values.shape)  # which the host cannot read

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream):
        capsule = self.view.__dlpack__()
        get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = get_pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_int32.from_address(tensor + 8).value = 2  # DLTensor::device, after the data pointer
        return capsule

    def download(self):
        values = np.empty(self.view.shape, self.view.dtype)
        self.runtime.mppi_test_download(values.ctypes, self.view.ctypes, ctypes.c_size_t(values.nbytes))
        return values


@pytest.fixture(params=["emulator"] if IS_EMULATED else ["torch", "cupy", "jax"])
def transfers(request):
    """The functions that copy an array to the device, and back."""
    if request.param == "emulator":
        return EmulatedArray, EmulatedArray.download
    library = pytest.importorskip(request.param)
    if request.param == "torch":
        return lambda values: library.from_numpy(values).cuda(), lambda array: array.cpu().numpy()
    return (library.asarray, library.asnumpy) if request.param == "cupy" else (library.device_put, np.asarray)
