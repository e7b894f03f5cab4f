import math
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pytest
import rerun
from rerun.chunk import RrdReader

import mppi
from mppi import navigation

pytestmark = pytest.mark.filterwarnings("error::rerun.error_utils.RerunWarning")

SCALARS, STRIPS, POINTS = "Scalars:scalars", "LineStrips3D:strips", "Points3D:positions"


@pytest.fixture(autouse=True)
def spawn_calls(monkeypatch):
    """No test starts a viewer."""
    calls = []
    monkeypatch.setattr(rerun.RecordingStream, "spawn", lambda self, **keywords: calls.append(self))
    return calls


@pytest.fixture
def file(tmp_path):
    return tmp_path / "view.rrd"


def read_recording(file):
    """Gives the rows, by entity path and then by column."""
    entities = defaultdict(lambda: defaultdict(list))
    for chunk in RrdReader(file).stream():
        batch = chunk.to_record_batch()
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            is_time = name in ("time", "log_time")
            entities[chunk.entity_path][name] += (column.cast("int64") if is_time else column).to_pylist()
    return dict(entities)


def compute_cost(x, u, when):
    return {"goal": x @ x, "effort": 0.1 * u @ u}


def make_controller(cost=compute_cost, model=lambda x, u, dt: x + u * dt):
    return mppi.Controller(model, cost, state_dim=3, sigma=[1, 1, 1], samples=64, horizon=10, dt=0.1)


@pytest.mark.parametrize("position", [None, (2, 0), (2, 1, 0)])
def test_file_has_the_rollouts_plan_terms_and_diagnostics(file, position, spawn_calls):
    controller = make_controller()
    with mppi.LiveView(file, position=position, best=3, random=2) as view:
        for index in range(2):
            result = controller.update([1, 2, 3], 0.5 * index)
            view.log(controller, result, 0.5 * index)
    entities = read_recording(file)

    selection = np.eye(3)[:, list(position or (0, 1))] @ np.eye(3)[: len(position or (0, 1))]
    np.testing.assert_array_equal(entities["/world/plan"][STRIPS][-1], [controller.trajectory @ selection])
    np.testing.assert_array_equal(entities["/world/rollouts"][STRIPS][-1], controller.rollouts(3, 2).states @ selection)
    assert entities["/world/plan"]["update"] == [0, 1]
    assert entities["/world/plan"]["time"] == [0, 500_000_000]
    for name, term in controller.breakdown(16).items():
        assert entities[f"/cost/total/{name}"][SCALARS][-1] == [term.total]
        assert entities[f"/cost/spread/{name}"][SCALARS][-1] == [term.spread]
    assert entities["/command/2"][SCALARS][-1] == [result.command[2]]
    for name in {name for name in dir(result) if not name.startswith("_")} - {"command", "status", "source"}:
        assert entities[f"/diagnostics/{name}"][SCALARS][-1] == [getattr(result, name)]
    assert entities["/status"]["TextLog:text"] == [["OK"]]
    assert not spawn_calls


def test_term_names_are_escaped(file):
    names = ["a/b", "a b", "a\\b", "../../world/plan", "**", "größe", "a\nb"]
    controller = make_controller(lambda x, u, when: {name: (1 + index) * x @ x for index, name in enumerate(names)})
    with mppi.LiveView(file) as view:
        view.log(controller, controller.update([1, 2, 3], 0), 0)
    entities = read_recording(file)
    assert sum(path.startswith("/cost/total/") for path in entities) == len(names)
    for name in names:
        path = f"/cost/total/{rerun.escape_entity_path_part(name)}"
        assert entities[path][SCALARS] == [[controller.breakdown()[name].total]]


def test_failed_updates_are_logged(file):
    controller = make_controller(lambda x, u, when: np.where(x[0] > 50, np.inf, x @ x))
    with mppi.LiveView(file) as view:
        for state, seconds in ([math.nan, 0, 0], 0), ([1, 0, 0], math.nan), ([99, 0, 0], 0.1), ([1, 0, 0], 1.8e9):
            view.log(controller, controller.update(state, seconds), seconds)
    status = read_recording(file)["/status"]
    texts = [text for _, [text] in sorted(zip(status["update"], status["TextLog:text"], strict=True))]
    assert texts == ["INVALID_STATE", "INVALID_TIME", "INFEASIBLE", "OK"]


def test_diverged_rollouts_end_at_their_last_finite_point(file):
    controller = make_controller(model=lambda x, u, dt: np.sqrt(x + u * dt))
    with mppi.LiveView(file, best=64, random=0) as view:
        result = controller.update([0.01, 0.01, 0.01], 0)
        view.log(controller, result, 0)
    [strips] = read_recording(file)["/world/rollouts"][STRIPS]
    assert result.diverged_samples > 0
    assert min(map(len, strips)) < max(map(len, strips)) == 11
    assert np.isfinite(np.concatenate(strips)).all()


def test_navigator_and_its_map_are_in_the_map_frame(file):
    cells = np.zeros((30, 40), bool)
    cells[2, 5] = True
    grid = navigation.OccupancyGrid(cells, 0.1, origin=(10, 20, math.pi / 2))
    navigator = navigation.Navigator(grid, navigation.DriveRobot(radius=0.2), goal=(8.5, 23), samples=64)
    with mppi.LiveView(file) as view:
        view.log_map(navigator.map)
        view.log(navigator, navigator.update((8.5, 21, 1), 0), 0)
    entities = read_recording(file)
    np.testing.assert_allclose(entities["/world/map"][POINTS], [[[9.75, 20.55, 0]]], atol=1e-5)
    np.testing.assert_allclose(entities["/world/state"][POINTS], [[[8.5, 21, 0]]], atol=1e-5)
    assert np.shape(entities["/world/rollouts"][STRIPS]) == (1, 32, len(navigator.trajectory), 3)
    assert entities["/diagnostics/is_stuck"][SCALARS] == [[0]]


def test_logging_does_not_change_the_commands(file):
    logged, plain = make_controller(), make_controller()
    with mppi.LiveView(file) as view:
        for index in range(3):
            result = logged.update([1, 2, 3], 0.1 * index)
            view.log(logged, result, 0.1 * index)
            np.testing.assert_array_equal(result.command, plain.update([1, 2, 3], 0.1 * index).command)


def test_own_recording_stays_open(file, spawn_calls):
    recording = rerun.RecordingStream("test")
    recording.save(file)
    controller = make_controller()
    with mppi.LiveView(recording=recording, best=0, random=0) as view:
        view.log(controller, controller.update([1, 2, 3], 0), 0)
    recording.log("own", rerun.Scalars(1))
    recording.disconnect()
    assert {"/own", "/world/plan"} <= read_recording(file).keys()
    assert not spawn_calls


def test_default_is_to_spawn_the_viewer(spawn_calls):
    with mppi.LiveView() as view:
        assert spawn_calls == [view.recording]


def test_bad_arguments_are_refused(file):
    for keywords in (
        {"position": [0]},
        {"position": [0, -1]},
        {"best": -1},
        {"recording": rerun.RecordingStream("test")},
    ):
        with pytest.raises(ValueError, match=next(iter(keywords))):
            mppi.LiveView(file, **keywords)
    controller = make_controller()
    result = controller.update([1, 2, 3], 0)
    with mppi.LiveView(file, position=(0, 3)) as view, pytest.raises(ValueError, match="3 components"):
        view.log(controller, result, 0)
    with pytest.raises(RuntimeError, match="closed"):
        view.log(controller, result, 0)


def test_missing_rerun_names_the_extra(file, monkeypatch):
    monkeypatch.setitem(sys.modules, "rerun", None)
    with pytest.raises(ImportError, match=r"mppi\[view\]"):
        mppi.LiveView(file)


def test_importing_mppi_imports_no_extra():
    code = "import sys, mppi; mppi.tune, mppi.LiveView; assert not {'optuna', 'rerun'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)
