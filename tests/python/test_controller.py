import gc
import multiprocessing
import pickle
import platform
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import mppi
from support import (
    PENDULUM_OPTIONS,
    EveryOperation,
    compute_rollout_cost,
    cost_upright,
    make_pendulum,
    run_loop,
    step_pendulum,
)

GOAL = mppi.Parameter([0.3, 0.0])


def cost_goal(x, u, when):
    return mppi.wrap_angle(x[0] - GOAL[0]) ** 2 + 0.02 * x[1] ** 2


def test_the_pendulum_swings_up_and_stays():
    state, commands = run_loop(make_pendulum(), step_pendulum, np.zeros(2), 400)
    assert -np.cos(state[0]) > 0.999
    assert np.abs(commands).max() <= 5


def test_a_linear_system_gets_the_command_of_the_riccati_recursion():
    a, b, horizon = np.array([[1, 0.1], [0, 1]]), np.array([[0.005], [0.1]]), 30
    controller = mppi.Controller(
        lambda x, u, dt: a @ x + b @ u,
        lambda x, u, when: x @ x + 0.1 * u @ u,
        lambda x: 4 * x @ x,
        state_dim=2,
        sigma=[1],
        horizon=horizon,
    )
    value = 5 * np.eye(2)
    for _ in range(horizon):
        gain = np.linalg.solve(0.1 + b.T @ value @ b, b.T @ value @ a)
        value = np.eye(2) + a.T @ value @ (a - b @ gain)
    np.testing.assert_allclose(controller.update([1, -0.5], 0).command, -gain @ [1, -0.5], rtol=2e-3)
    np.testing.assert_allclose(controller.feedback_gains[0], -gain, rtol=2e-2)


def test_rollouts_cost_what_numpy_finds():
    def running(x, u, when):
        return cost_upright(x, u, when) * (1 + when.time) + np.where(when.index == 3, u[0], 0) * when.dt

    controller = mppi.Controller(step_pendulum, running, lambda x: x[1] ** 2, **(PENDULUM_OPTIONS | {"horizon": 13}))
    controller.update([0.5, 0], 0)
    rollouts = controller.rollouts(3, 20)
    assert rollouts.states.shape == (23, 14, 2)
    assert rollouts.costs[0] == controller.samples().costs.min()
    for cost, states, controls in zip(rollouts.costs, rollouts.states, rollouts.controls, strict=True):
        expected = compute_rollout_cost(step_pendulum, running, states, controls, 0.02, lambda x: x[1] ** 2)
        assert cost == pytest.approx(expected, rel=1e-5)


def test_values_change_with_no_compilation(monkeypatch):
    problem = EveryOperation()
    controller = mppi.Controller(problem, problem, **problem.options, backend="cpu")
    monkeypatch.setattr(mppi._llvm, "compile_module", None)
    changes = [
        lambda: setattr(problem.gain, "value", [0.4, 0.9]),
        lambda: problem.gain.value.__setitem__(0, 2.0),
        lambda: setattr(problem.field, "values", np.arange(6.0).reshape(3, 2)),
        lambda: setattr(problem.table, "values", [3.0, 1.0]),
        lambda: setattr(problem.network, "arrays", {name: -2 * each for name, each in problem.network.arrays.items()}),
        lambda: setattr(problem.terms["follow"], "targets", [[1, 1], [2, 0], [0, 0]]),
        lambda: problem.terms.set_weight("follow", 3),
    ]
    problem.terms.set_weight("smooth", 0)  # a term that remembers has no plain counterpart
    for tick, change in enumerate(changes):
        change()
        result = controller.update(np.zeros(4), tick * 0.02)
        expected = compute_rollout_cost(
            problem.step, problem.running, controller.trajectory, controller.plan, 0.02, problem.terminal
        )
        assert result.plan_cost == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("simd", ["auto", "neon" if platform.machine() == "aarch64" else "sse4"])
def test_every_operation_costs_the_same_on_lanes_as_on_plain_floats(simd):
    problem, costs = EveryOperation(), []
    for each in simd, "scalar":
        controller = mppi.Controller(problem, problem, **problem.options, simd=each, backend="cpu")
        controller.update([0.1, 0.2, 0.3, 0], 0)
        costs.append(controller.samples().costs)
    np.testing.assert_allclose(*costs, rtol=1e-5)


def test_a_field_that_needs_other_code_compiles_again_and_keeps_the_clock():
    model = mppi.models.DifferentialDrive()
    options = {"sigma": [0.3, 1], "lower": [-1, -2], "upper": [1, 2], "max_rate": [1, 5], "backend": "cpu"}
    controller = mppi.Controller(model, mppi.costs.GoalPose([1, 2, 0]), **options)
    state, commands = run_loop(controller, model, np.zeros(3), 20)
    model.turning_radius = 4
    assert np.abs(controller.update(state, 0.4).command - commands[-1])[0] <= 0.0201
    turns = np.abs(np.diff(controller.trajectory[:, 2]))
    assert (turns <= np.abs(controller.plan[:, 0]) * 0.02 / 4 + 1e-6).all()

    batch = mppi.Batch(model, mppi.costs.GoalPose([1, 2, 0]), count=2, **options)
    model.turning_radius = 0
    for _ in range(2):
        with pytest.raises(ValueError, match="DifferentialDrive need other code"):
            batch.update(np.zeros((2, 3)), 0)


def test_the_breakdown_adds_up_to_the_plan_cost():
    controller = mppi.Controller(
        step_pendulum,
        lambda x, u, when: {"height": 1 + np.cos(x[0]), "effort": 0.01 * u @ u},
        lambda x: x[1] ** 2,
        **PENDULUM_OPTIONS,
    )
    result = controller.update([1, 0], 0)
    terms = controller.breakdown()
    assert list(terms) == ["height", "effort", "terminal"]
    assert sum(term.total for term in terms.values()) == pytest.approx(result.plan_cost, rel=1e-5)
    np.testing.assert_allclose(terms["effort"].steps, 0.01 * controller.plan[:, 0] ** 2, rtol=1e-5)
    assert terms["height"].spread > 0


def test_scenarios_average_their_costs():
    gain = mppi.Parameter(1.0)
    options = {"state_dim": 1, "sigma": [1], "horizon": 1, "risk": {"draws": 2}, "backend": "cpu"}
    controller = mppi.Controller(lambda x, u, dt: x + gain * u, lambda x, u, when: x[0] ** 2, **options)
    controller.set_scenarios([{gain: 2}, {}])
    gain.value = 3
    controller.update([1], 0)
    rollouts = controller.rollouts(10)
    u = rollouts.controls[:, 0, 0]
    np.testing.assert_allclose(rollouts.costs, ((1 + 2 * u) ** 2 + (1 + 3 * u) ** 2) / 2, rtol=1e-4)
    with pytest.raises(ValueError, match="not a Parameter that the model reads"):
        controller.set_scenarios([{GOAL: [0, 0]}])


def test_faults_give_a_status_and_a_safe_command():
    assert make_pendulum().update([np.nan, 0], 0).status == mppi.Status.INVALID_STATE
    result = make_pendulum(lambda x, u, when: np.inf, fallback=[1]).update([0, 0], 0)
    assert (result.status, result.command.tolist()) == (mppi.Status.INFEASIBLE, [1])
    assert make_pendulum(lambda x, u, when: mppi.constraint_cost(x[0] - 1)).update([0, 0], 0).violates_constraint


@pytest.mark.parametrize("state", [[1, 0], (1.0, 0.0), np.array([1, 0]), np.float32([1, 0]), np.eye(2)[:, 0]])
def test_a_state_may_be_any_sequence(state):
    assert make_pendulum().update(state, 0).command == make_pendulum().update(np.array([1.0, 0.0]), 0).command


def test_reset_and_snapshots_repeat_the_commands(tmp_path):
    controller = make_pendulum(seed=7)
    state, first = run_loop(controller, step_pendulum, np.zeros(2), 5)
    controller.snapshot().save(tmp_path / "at.snapshot")
    restored = mppi.Controller(
        step_pendulum, cost_upright, state_dim=2, snapshot=mppi.Snapshot.load(tmp_path / "at.snapshot")
    )
    later = [run_loop(each, step_pendulum, state, 5, first_tick=5)[1] for each in (controller, restored)]
    np.testing.assert_array_equal(*later)
    controller.reset()
    np.testing.assert_array_equal(run_loop(controller, step_pendulum, np.zeros(2), 5)[1], first)


def test_options_and_plans_can_be_set():
    controller = make_pendulum(candidates=1)
    with pytest.raises(ValueError, match="horizon"):
        controller.set_options(horizon=5, upper=[0.1])
    assert controller.options["upper"] == [5]
    controller.set_options(lower=[-0.5], upper=[0.5])
    plan = np.linspace(-0.4, 0.4, 100)[:, None]
    controller.set_candidate(0, plan)
    assert abs(controller.update([1, 0], 0).command[0]) <= 0.5
    expected = compute_rollout_cost(step_pendulum, cost_upright, np.array([[1, 0]]), plan, 0.02)
    assert controller.samples().costs[0] == pytest.approx(expected, rel=1e-5)
    with pytest.raises(ValueError, match=r"\(100, 1\)"):
        controller.set_plan(plan.T)


def test_settings_files_hold_options_and_parameters(tmp_path):
    options = {"sigma": [0.1, 2], "upper": [np.inf, 3], "risk": {"draws": 3}, "backend": "cpu", "seed": 2**63 + 1}
    parameters = {"goal": [0.25, 3], "a: b # c": 1e-7}
    mppi.write_settings(tmp_path / "settings.yaml", options, parameters)
    read = mppi.read_settings(tmp_path / "settings.yaml")
    assert read.options | {"risk": {"draws": read.options["risk"]["draws"]}} == options
    assert read.parameters == parameters


def test_a_batch_member_gives_the_commands_that_it_would_alone():
    batch = mppi.Batch(step_pendulum, cost_goal, count=3, seed=4, **PENDULUM_OPTIONS)
    goals, states = np.array([[0.1, 0], [0.2, 0], [-0.3, 0]]), np.array([[0, 0], [1, 0], [np.nan, 0]])
    batch.set_parameter(GOAL, goals)
    commands, statuses = batch.update(states, 0)
    assert statuses.tolist() == [mppi.Status.OK, mppi.Status.OK, mppi.Status.INVALID_STATE]
    for index in range(3):
        alone = make_pendulum(cost_goal, seed=4 + index)
        alone.set_parameter(GOAL, goals[index])
        np.testing.assert_array_equal(commands[index], alone.update(states[index], 0).command)
        np.testing.assert_array_equal(batch[index].plan, alone.plan)
    with pytest.raises(ValueError, match=r"\(3, 2\)"):
        batch.update(states[:2], 0)


def test_a_runner_follows_a_parameter():
    goal = mppi.Parameter(1.0)
    options = {"state_dim": 1, "sigma": [1], "lower": [-2], "upper": [2], "backend": "cpu"}
    controller = mppi.Controller(lambda x, u, dt: x, lambda x, u, when: (u[0] - goal) ** 2, **options)
    with mppi.Runner(controller) as runner:
        with pytest.raises(RuntimeError, match="Runner"):
            controller.update([0], 0)
        ticks = iter(range(20_000))
        for goal.value in 1.0, -0.5:
            while abs(runner.update([0], next(ticks) * 1e-3).command[0] - goal.value) > 1e-2:
                time.sleep(1e-3)
    assert controller.update([0], 30).command[0] == pytest.approx(-0.5, abs=1e-2)
    with pytest.raises(RuntimeError, match="closed"):
        runner.update([0], 0)


def test_update_releases_the_gil():
    controller, ticks, is_done = make_pendulum(samples=100_000, threads=1), [], threading.Event()

    def count():
        while not is_done.wait(1e-4):
            ticks.append(0)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)  # so that only a release lets the other thread run
    thread = threading.Thread(target=count)
    try:
        thread.start()
        before = len(ticks)
        controller.update([0, 0], 0)
        assert len(ticks) > before
    finally:
        sys.setswitchinterval(interval)
        is_done.set()
        thread.join()


def test_threads_may_trace_and_share_controllers():
    shared = make_pendulum()
    expected = make_pendulum().update([1, 0], 0).command

    def work(_):
        assert shared.update([1, 0], 0).status == mppi.Status.OK
        return make_pendulum().update([1, 0], 0).command

    with ThreadPoolExecutor(4) as pool:
        assert all(command == expected for command in pool.map(work, range(16)))


def update_once(controller):
    return controller.update([1, 0], 0.02)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_another_process_takes_up_a_controller(method, monkeypatch):
    monkeypatch.setattr(GOAL, "value", [-0.2, 0])
    controller = make_pendulum(cost_goal, threads=2)
    controller.update([1, 0], 0)
    with multiprocessing.get_context(method).Pool(1) as pool:
        result = pool.apply_async(update_once, [controller]).get(60)
    assert result.command == update_once(controller).command


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_updates_an_inherited_controller():
    controller = make_pendulum(threads=2, samples=8192)
    controller.update([1, 0], 0)
    context = multiprocessing.get_context("fork")
    queue = context.Queue()
    process = context.Process(target=lambda: queue.put(update_once(controller)), daemon=True)
    process.start()
    assert queue.get(timeout=60).command == update_once(controller).command
    process.join()


def test_ready_parts_pickle():
    cost = mppi.costs.Sum(up=(2, mppi.costs.PendulumUpright()), map=mppi.costs.CostMap(mppi.Field(np.eye(3))))
    controller = mppi.Controller(mppi.models.Pendulum(mass=0.5), cost, sigma=[1], backend="cpu")
    assert update_once(pickle.loads(pickle.dumps(controller))).command == update_once(controller).command


def test_ctrl_c_ends_a_loop_and_a_runner():
    script = """
import signal, mppi, support
signal.signal(signal.SIGINT, signal.default_int_handler)
runner, controller = mppi.Runner(support.make_pendulum()), support.make_pendulum()
print(flush=True)
while True:
    runner.update([1, 0], controller.update([1, 0], 0).seconds)
"""
    command = [sys.executable, "-c", f"import sys; sys.path[:0] = {sys.path!r}\n{script}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].endswith(b"KeyboardInterrupt\n")


def test_code_outlives_the_cache():
    controller = make_pendulum(lambda x, u, when: (u[0] - 0.123) ** 2)
    mppi._llvm.compile_module.cache_clear()
    gc.collect()
    assert controller.update([0, 0], 0).command[0] == pytest.approx(0.123, abs=1e-3)


def test_without_a_gpu_it_runs_on_the_cpu_and_says_why():
    script = """
import mppi, pytest
problem = mppi.models.Pendulum(), mppi.costs.PendulumUpright()
print(mppi.Controller(*problem, sigma=[1]).backend_description)
pytest.raises(ValueError, mppi.Controller, *problem, sigma=[1], backend="cuda").match("backend")
pytest.raises(ValueError, mppi.DeviceBatch, *problem, sigma=[1], count=2).match("needs a GPU")
"""
    command = [sys.executable, "-c", f"import os, sys; os.environ['CUDA_VISIBLE_DEVICES'] = ''\n{script}"]
    description = subprocess.check_output(command, text=True)
    assert description.startswith("cpu (")
    assert "because cudaGetDevice failed" in description or "no nvcc" in description
