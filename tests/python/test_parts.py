"""The ready models, terms, tables and networks against formulas in NumPy."""

import numpy as np
import pytest

import mppi
from mppi import costs, models
from mppi.navigation import Footprint, OccupancyGrid, Path
from support import CompiledFunction, make_layers

DT = 0.05
ARM = {"rows": [[0.4, 0, 0, 0], [0.3, 0, 0, 0]]}


@pytest.mark.parametrize(
    ("model", "x", "u", "expected"),
    [
        (models.Pendulum(mass=2, length=0.5), [np.pi / 2, 0], [1], [np.pi / 2 - 17.62 * DT**2, -17.62 * DT]),
        (models.CartPole(cart_mass=2), [0, 0, 0, 0], [4], [2 * DT**2, 2 * DT, -4 * DT**2, -4 * DT]),
        (models.DifferentialDrive(), [0, 0, 0], [2, 1], [2 * np.sin(DT), 2 - 2 * np.cos(DT), DT]),
        (models.Ackermann(wheelbase=2), [0, 0, 0], [2, np.pi / 4], [2 * np.sin(DT), 2 - 2 * np.cos(DT), DT]),
        (models.Omni(max_speed=1), [0, 0, 0], [3, 0, 4], [0.6 * DT, 0.8 * DT, 0]),
        (models.SingleTrack(), [0, 0, 0, 2, 0, 0], [2, 0], [2 * DT, 0, 0, 2, 0, 0]),
        (models.Quadrotor(mass=2), models.Quadrotor.at_rest([1, 2, 3]), [19.62, 0, 0, 0], [1, 2, 3, 1, *[0] * 9]),
        (models.Arm(**ARM), [1, 2], [3, 4], [1 + 3 * DT, 2 + 4 * DT]),
    ],
)
def test_a_model_steps_as_its_closed_form(model, x, u, expected):
    assert (model.state_dim, model.control_dim) == (len(x), len(u))
    np.testing.assert_allclose(model.step(x, u, DT), expected, atol=2e-6)
    compiled = CompiledFunction(lambda z: model.step(z[: len(x)], z[len(x) :], DT), len(x) + len(u), len(x))
    np.testing.assert_allclose(compiled([*x, *u]), expected, atol=2e-6)


def test_an_arm_finds_its_tool():
    x, y = 0.4 * np.array([np.cos(0.5), np.sin(0.5)]) + 0.3 * np.array([np.cos(1.2), np.sin(1.2)])
    np.testing.assert_allclose(models.Arm(**ARM).pose([0.5, 0.7]), [x, y, 0, np.cos(0.6), 0, 0, np.sin(0.6)], atol=1e-6)


def charge_gap(gap, margin=0.02, comfort=0.2):
    return (np.maximum(margin + comfort - gap, 0) / comfort) ** 2


def make_wall_field():
    cells = np.zeros((60, 60), np.int8)
    cells[:, 30:] = 100
    return mppi.make_distance_field(OccupancyGrid(cells, 0.1))


def get_least(values):
    return np.minimum(values[1:], values[:-1])


START = np.array([2.6, 3.0, 0.3])
TIMES = DT * np.arange(1, 7)
# Each term with its cost at each step, from the states `x`, which begin with the start, and the controls `u`.
TERMS = {
    "Quadratic": (
        lambda: costs.Quadratic([1, 2, 7], [1, 2, 3], angles=[False, False, True]),
        lambda x, u: (x[1:] - [1, 2, 7 - 2 * np.pi]) ** 2 @ [1, 2, 3],
    ),
    "Effort": (lambda: costs.Effort([1, 2], target=0.5), lambda x, u: (u[:, :2] - 0.5) ** 2 @ [1, 2]),
    "Reference": (
        lambda: costs.Reference([[0], [1], [3]], interval=0.1, start=0.05),
        lambda x, u: (x[1:, 0] - np.interp(TIMES, [0.05, 0.15, 0.25], [0, 1, 3])) ** 2,
    ),
    "GoalPose": (
        lambda: costs.GoalPose([1, 2, 1], yaw_weight=0.5),
        lambda x, u: np.linalg.norm(x[1:, :2] - [1, 2], axis=1) + 0.5 * abs(x[1:, 2] - 1),
    ),
    "GoalPose3d": (
        lambda: lambda x, u, when: costs.GoalPose3d([1, 2, 3], distance_weight=2)([*x, 1, 0, 0, 0]),
        lambda x, u: 2 * np.linalg.norm(x[1:] - [1, 2, 3], axis=1),
    ),
    "Speed": (lambda: costs.Speed(1, 1, 3), lambda x, u: (np.linalg.norm(u, axis=1) - 1) ** 2),
    "PreferForward": (costs.PreferForward, lambda x, u: np.maximum(-u[:, 0], 0)),
    "Smoothness": (
        lambda: costs.Smoothness([1, 0, 2]),
        lambda x, u: (np.diff(u, axis=0, prepend=u[:1]) / DT) ** 2 @ [1, 0, 2],
    ),
    "Deadband": (lambda: costs.Deadband([0.1]), lambda x, u: np.clip(0.1 - abs(u[:, 0]), 0, abs(u[:, 0]))),
    "SpeedEllipse": (
        lambda: costs.SpeedEllipse(0.01, 0.01, 0.02),
        lambda x, u: np.maximum(np.hypot(u[:, 0] / 0.01, u[:, 2] / 0.02) - 1, 0),
    ),
    "WheelSpeed": (lambda: costs.WheelSpeed([0.1, 0.1]), lambda x, u: np.maximum(10 * abs(u[:, :2]).sum(1) - 1, 0)),
    "CostMap": (
        lambda: costs.CostMap(mppi.Field([[0, 10], [20, 30]], 10), origin=[1, 0]),
        lambda x, u: x[1:, 0] - 1 + 2 * x[1:, 1],
    ),
    "StayWithin": (lambda: costs.StayWithin(upper=[2.75, 9]), lambda x, u: charge_gap(2.75 - x[1:, 0])),
    "AvoidShapes": (
        lambda: costs.AvoidShapes(spheres=[[0, 0, 0, 1]], boxes=[[4, 3, 0, 2, 9, 9]], radius=0.25),
        lambda x, u: charge_gap(get_least(2.75 - x[:, 0])),
    ),
    "AvoidMoving": (
        lambda: costs.AvoidMoving([[[13, 3], [12, 3]]], [0.2], interval=0.5, comfort=20),
        lambda x, u: charge_gap(np.hypot(13 - 2 * TIMES - x[1:, 0], x[1:, 1] - 3) - 0.45, comfort=20),
    ),
    "Near": (lambda: costs.Near(lambda x, u, when: u[0], START[:2], 0.01), lambda x, u: u[:, 0]),
    "Beyond": (lambda: costs.Beyond(lambda x, u, when: u[0], START[:2], 0.01), lambda x, u: 0 * u[:, 0]),
    "Sum": (
        lambda: costs.Sum(off=(0, lambda x, u, when: np.inf), end=(3, costs.AtEnd(costs.Quadratic([1])))),
        lambda x, u: 3 * (x[-1:, 0] - 1) ** 2,
    ),
}


@pytest.mark.parametrize("name", TERMS)
def test_a_term_costs_its_formula(name):
    make_term, get_costs = TERMS[name]
    options = {"sigma": [0.1] * 3, "horizon": 6, "dt": DT, "samples": 50, "refinement_iterations": 0, "backend": "cpu"}
    controller = mppi.Controller(lambda x, u, dt: x + u * dt, make_term(), state_dim=3, **options)
    controller.update(START, 0)
    rollouts = controller.rollouts(50)
    expected = [get_costs(x, u).sum() for x, u in zip(rollouts.states, rollouts.controls, strict=True)]
    np.testing.assert_allclose(rollouts.costs, expected, rtol=2e-4, atol=1e-5)


@pytest.mark.parametrize("avoid", [costs.AvoidMap, costs.KeepClear])
def test_a_base_stops_before_a_wall_between_it_and_its_goal(avoid):
    model = models.DifferentialDrive()
    cost = costs.Sum(goal=costs.GoalPose([5, 3, 0]), walls=avoid(make_wall_field(), Footprint(0.4, 0.3)))
    controller = mppi.Controller(
        model, cost, sigma=[0.3, 0.3], lower=[-1, -1], upper=[1, 1], dt=DT, samples=256, horizon=20
    )
    state = np.array([2.0, 3, 0])
    for tick in range(60):
        state = model.step(state, controller.update(state, tick * DT).command, DT)
        assert state[0] + 0.2 * abs(np.cos(state[2])) + 0.15 * abs(np.sin(state[2])) < 3
    assert state[0] > 2.5


def test_a_base_reaches_a_goal_down_a_field_and_along_a_path():
    model, path = models.DifferentialDrive(), Path([[1, 1], [2, 1], [2, 2]])
    options = {"state_dim": 4, "sigma": [0.3, 1], "lower": [-1, -2], "upper": [1, 2], "dt": DT, "samples": 256}
    for cost in costs.ReachGoal(mppi.make_cost_to_go(make_wall_field(), [2, 2]), [2, 2, 0]), costs.FollowPath(path):
        controller = mppi.Controller(lambda x, u, dt: [*model(x[:3], u, dt), x[3]], cost, **options)
        pose, progress = np.array([1.0, 1, 0]), 0.0
        for tick in range(160):
            progress = path.track(progress, *pose[:2])
            pose = model(pose, controller.update([*pose, progress], tick * DT).command, DT)
        assert np.linalg.norm(pose[:2] - 2) < 0.1


def test_the_value_of_a_map_grows_away_from_the_goal():
    value, _ = mppi.inference.solve_map_value(make_wall_field(), [1.5, 1])
    assert (np.diff(value.at(1.5, np.arange(1.0, 6))) > 0).all()


def test_an_arm_is_charged_for_its_nearest_capsule():
    term = costs.ArmAvoidsShapes(models.Arm(**ARM, radii=0.1), spheres=[[0.5, 0.3, 0, 0.1]])
    assert term([0, 0]) == pytest.approx(charge_gap(0.1), rel=1e-5)


def test_fields_have_the_defaults_of_cpp_and_refuse_bad_values():
    model = models.CartPole(pole_length=2)
    assert (model.cart_mass, model.pole_mass, model.pole_length) == (1, 0.2, 2)
    for make, message in [
        (lambda: models.CartPole(lenght=1), "no field lenght"),
        (lambda: setattr(model, "gravity", np.nan), "gravity holds a NaN"),
        (lambda: setattr(model, "gravity", [1, 2]), "gravity has 2 entries"),
        (lambda: costs.Sum(goal=(-1, costs.GoalPose())), '"goal" is -1'),
        (lambda: costs.AvoidMap(np.eye(2), Footprint(1, 1)), "distance must be an mppi.Field"),
        (lambda: costs.AvoidMap(make_wall_field(), Footprint(9, 9)), "range"),
        (lambda: costs.GoalPose()([1, 2]), "entry 2 of the state"),
    ]:
        with pytest.raises(ValueError, match=message):
            make()
    assert model.gravity == 9.81


def test_a_parameter_may_be_a_field_and_a_field_may_be_read():
    mass = mppi.Parameter(1.0)
    model = models.Pendulum(mass=mass, gravity=0)
    compiled = CompiledFunction(lambda z: [model.step([0, 0], z, 1)[1], model.length], 1, 2)
    mass.value, model.length = 4, 0.5
    np.testing.assert_allclose(compiled([3]), [3, 0.5])
    model.length = mppi.Parameter(2.0)
    np.testing.assert_allclose(compiled([3]), [3 / 16, 2])


def test_lookups_interpolate_and_stay_inside():
    values = np.random.default_rng(0).normal(size=(4, 5))
    field, table = mppi.Field(values, 0.5), mppi.Table(values)
    compiled = CompiledFunction(lambda z: [field.at(z[0], z[1]), table[z[0], 2], *table[z[1]]], 2, 7)
    for x, y in [*np.random.default_rng(1).uniform(-1, 3, size=(30, 2)), (1e30, -1e30)]:
        along_rows = [np.interp(x, 0.5 * np.arange(5), row) for row in values]
        row_x, row_y = np.clip([x, y], 0, 3).astype(int)
        expected = [np.interp(y, 0.5 * np.arange(4), along_rows), values[row_x, 2], *values[row_y]]
        np.testing.assert_allclose(compiled([x, y]), expected, atol=1e-5)
        np.testing.assert_allclose([field.at(x, y), table[x, 2], *table[y]], expected, atol=1e-5)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


@pytest.mark.parametrize(
    ("name", "activate"), [("tanh", np.tanh), ("relu", lambda x: x * (x > 0)), ("sigmoid", sigmoid)]
)
def test_a_network_from_a_file_agrees_with_numpy(name, activate, tmp_path):
    layers = make_layers([3, 13, 6, 2])
    np.savez(tmp_path / "network.npz", **layers)
    network = mppi.Mlp(tmp_path / "network.npz", name)
    options = {"sigma": [1] * 3, "horizon": 1, "samples": 70, "backend": "cpu"}
    controller = mppi.Controller(
        lambda x, u, dt: network(u), lambda x, u, when: x[0] - 2 * x[1], state_dim=2, **options
    )
    controller.update([0, 0], 0)
    rollouts = controller.rollouts(70)
    x = rollouts.controls[:, 0]
    for index in 0, 2, 4:
        x = (activate(x) if index else x) @ layers[f"{index}.weight"].T + layers[f"{index}.bias"]
    np.testing.assert_allclose(rollouts.costs, x @ [1, -2], atol=3e-5)
    np.testing.assert_allclose(rollouts.states[:, 1], x, atol=1e-5)
    np.testing.assert_allclose(network(rollouts.controls[0, 0]), x[0], atol=1e-5)
    with pytest.raises(ValueError, match="norm.running_mean"):
        mppi.Mlp(layers | {"norm.running_mean": np.zeros(3)}, name)


def test_an_lstm_follows_pytorchs_equations():
    random = np.random.default_rng(0)
    shapes = {
        "weight_ih_l0": (12, 2),
        "weight_hh_l0": (12, 3),
        "bias_ih_l0": 12,
        "bias_hh_l0": 12,
        "head.weight": (1, 3),
    }
    arrays = {name: random.normal(size=shape) for name, shape in shapes.items()}
    network, z = mppi.Lstm(arrays, "identity"), random.normal(size=8)
    gates = (
        arrays["weight_ih_l0"] @ z[:2] + arrays["weight_hh_l0"] @ z[2:5] + arrays["bias_ih_l0"] + arrays["bias_hh_l0"]
    )
    entry, forget, candidate, output = gates.reshape(4, 3)
    cell = sigmoid(forget) * z[5:] + sigmoid(entry) * np.tanh(candidate)
    hidden = sigmoid(output) * np.tanh(cell)
    compiled = CompiledFunction(lambda z: np.concatenate(network(z[:2], z[2:])), 8, 1 + network.memory_dim)
    np.testing.assert_allclose(compiled(z), [*(arrays["head.weight"] @ hidden), *hidden, *cell], atol=1e-5)
