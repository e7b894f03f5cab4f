"""The generated CUDA compiles with no GPU."""

import pytest

import mppi
from mppi._program import Problem, Program
from support import EveryOperation


@pytest.mark.parametrize(
    ("architecture", "kernel_count"), [(75, 2), (80, 1), (86, 1), (87, 1), (89, 1), (90, 1), (100, 1), (120, 1)]
)
def test_every_operation_compiles(architecture, kernel_count):
    problem = EveryOperation()
    options = mppi._core.complete_options(
        {name: value for name, value in problem.options.items() if name != "state_dim"}, None
    )
    source = Program(Problem(problem, problem, None, 4), options).core.generate_cuda_source()
    cubin = mppi._nvrtc.compile_kernels(source, architecture, kernel_count)
    assert cubin.code.startswith(b"\x7fELF")
    assert all(name.encode() in cubin.code and name for name in cubin[1 : 1 + kernel_count])
