"""Compiles the library's rollout kernels for a traced model and cost."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

from . import _core

INCLUDE_DIRECTORY = Path(_core.__file__).with_name("include")
KERNELS = (
    "mppi::cuda::rollout_kernel<traced::Model, traced::Cost>",
    "mppi::cuda::refinement_rollout_kernel<traced::Model, traced::Cost>",
)


class Cubin(NamedTuple):
    code: bytes
    rollout_name: str
    refinement_name: str = ""


@functools.lru_cache(maxsize=32)
def compile_kernels(source: str, architecture: int, kernel_count: int) -> Cubin:
    """Compiles the first `kernel_count` of KERNELS. It needs no GPU. Raises RuntimeError, naming the cause."""
    try:
        from cuda.bindings import nvrtc
        from cuda.pathfinder import find_nvidia_header_directory
    except ImportError as error:
        raise RuntimeError(f"NVRTC is not installed ({error}): run `pip install mppi[cuda]`") from None

    def call(function: Any, *arguments: Any) -> Any:
        status, *results = function(*arguments)
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            raise RuntimeError(f"{function.__name__} failed: {nvrtc.nvrtcGetErrorString(status)[1].decode()}")
        return results[0] if results else None

    def read_bytes(get_size: Any, get_bytes: Any) -> bytes:
        buffer = bytearray(call(get_size, program))
        call(get_bytes, program, buffer)
        return bytes(buffer)

    options = ["--std=c++20", "--device-as-default-execution-space", f"--gpu-architecture=sm_{architecture}"]
    options.append(f"-I{INCLUDE_DIRECTORY}")
    for library in "cccl", "curand":
        if (directory := find_nvidia_header_directory(library)) is None:
            raise RuntimeError(f"the headers of {library} are not installed: run `pip install mppi[cuda]`")
        options.append(f"-I{directory}")
    program = call(nvrtc.nvrtcCreateProgram, source.encode(), b"traced.cu", 0, [], [])
    try:
        kernels = [kernel.encode() for kernel in KERNELS[:kernel_count]]
        for kernel in kernels:
            call(nvrtc.nvrtcAddNameExpression, program, kernel)
        try:
            call(nvrtc.nvrtcCompileProgram, program, len(options), [option.encode() for option in options])
        except RuntimeError as error:
            log = read_bytes(nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog).rstrip(b"\0").decode()
            raise RuntimeError(f"{error}\n{log}") from None
        names = [call(nvrtc.nvrtcGetLoweredName, program, kernel).decode() for kernel in kernels]
        return Cubin(read_bytes(nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN), *names)
    finally:
        nvrtc.nvrtcDestroyProgram(program)
