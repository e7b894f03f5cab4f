"""The generated CUDA against the CPU."""

import numpy as np
import pytest

import mppi
from support import EveryOperation

PLAIN = {"refinement_iterations": 0}
START = np.array([0.1, -0.2, 0.3, 0], np.float32)


def make_controller(problem, **options):
    return mppi.Controller(problem, problem, **(problem.options | options))


def assert_same_update(cpu, cuda, seconds):
    expected, result = cpu.update(START, seconds), cuda.update(START, seconds)
    assert (result.status, cuda.backend) == (mppi.Status.OK, "cuda")
    np.testing.assert_allclose(cuda.samples().costs, cpu.samples().costs, rtol=1e-3)
    np.testing.assert_allclose(result.command, expected.command, atol=5e-3)


@pytest.mark.parametrize(
    "options",
    [
        {},
        PLAIN | {"samples": 3300},
        PLAIN | {"risk": {"draws": 3, "disturbance": [0.01] * 4}, "max_rate": [20, 20]},
        PLAIN | {"disturbance_bandwidth": [5] * 4, "iterations": 2},
        {"feedback": {"kind": "robust", "threshold": 1e3}},
    ],
)
def test_each_sample_costs_what_it_does_on_the_cpu(options):
    problem = EveryOperation()
    cpu, cuda = (make_controller(problem, backend=backend, **options) for backend in ("cpu", "auto"))
    for tick in range(3):
        assert_same_update(cpu, cuda, tick * 0.02)


def test_changes_reach_the_device():
    problem = EveryOperation()
    cpu, cuda = (make_controller(problem, backend=backend, risk={"draws": 2}, **PLAIN) for backend in ("cpu", "cuda"))
    assert_same_update(cpu, cuda, 0)
    problem.gain.value = [3, 2]
    assert_same_update(cpu, cuda, 0.02)
    problem.field.values = 9 * np.eye(12)
    assert_same_update(cpu, cuda, 0.04)
    for controller in cpu, cuda:
        controller.set_scenarios([{problem.gain: [9, 1]}, {problem.gain: [1, 1]}])
    assert_same_update(cpu, cuda, 0.06)


@pytest.mark.parametrize("options", [PLAIN, {}])
def test_a_device_batch_gives_the_commands_of_a_batch(options, transfers):
    upload, download = transfers
    problem, count = EveryOperation(), 3
    gains = np.array([[1, 0.5], [3, 2], [0.5, 1]], np.float32)  # both the model and the cost read them
    states = np.array([START, -START, START * np.nan])
    host = mppi.Batch(problem, problem, count=count, backend="cpu", **problem.options, **options)
    host.set_parameter(problem.gain, gains)
    batch = mppi.DeviceBatch(problem, problem, count=count, parameters=[problem.gain], **problem.options, **options)
    outputs = {}
    if type(upload(states)).__name__ == "EmulatedArray":
        outputs = {"commands": upload(np.zeros((count, 2), np.float32)), "statuses": upload(np.zeros(count, np.int32))}
    for tick in range(3):
        reset_mask = np.array([tick == 2, False, False])
        if tick == 2:
            host[0].reset()
        expected = host.update(states, tick * 0.02)
        result = batch.update(upload(states), 0.02, parameters=upload(gains), reset_mask=upload(reset_mask), **outputs)
        np.testing.assert_array_equal(download(result.statuses), expected.statuses)
        np.testing.assert_allclose(download(result.commands), expected.commands, atol=5e-3 if options else 5e-2)

    for bad_states, message in (
        (states, "CUDA device 0"),
        (upload(states[:2].copy()), "shape"),
        (upload(np.ones((3, 4), np.int32)), "float32"),
    ):
        with pytest.raises(ValueError, match=f"states must .*{message}"):
            batch.update(bad_states, 0.02, **outputs)
    problem.table.values = [1, 2]
    with pytest.raises(ValueError, match="holds fixed"):
        batch.update(upload(states), 0.02, **outputs)
