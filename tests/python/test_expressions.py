"""Traced and compiled functions against NumPy in float64."""

import numpy as np
import pytest
from numpy import array as imported_array
from numpy.linalg import solve as imported_solve

import mppi
from support import CompiledFunction

# Each maps any input to a bounded output, and has a bounded slope, so that rounding does not grow.
UNARY = [
    np.sin,
    np.cos,
    np.tanh,
    np.arctan,
    np.abs,
    np.negative,
    np.arcsinh,
    lambda a: np.exp(-np.square(a)),
    lambda a: np.log(1 + a**2),
    lambda a: np.sqrt(1 + a * a),
    lambda a: np.tan(0.8 * np.tanh(a)),
    lambda a: np.arcsin(0.9 * np.sin(a)),
    lambda a: np.arccos(0.9 * np.cos(a)),
    lambda a: np.clip(a, -0.5, 1),
    lambda a: (1.5 + np.sin(a)) ** -1.7,
    lambda a: np.sin(a) ** 3,
    lambda a: 2 ** np.cos(a),
    lambda a: np.sinh(np.sin(a)),
]
BINARY = [
    lambda a, b: 0.5 * (a + b),
    lambda a, b: 0.5 * (a - b),
    lambda a, b: np.sin(a) * np.cos(b),
    lambda a, b: a / (2 + b * b),
    np.minimum,
    np.maximum,
    lambda a, b: 0.7 * np.hypot(a, b),
    lambda a, b: np.arctan2(a, 1 + b * b),
    lambda a, b: np.where((a > b) | (a < -b), a - b * 0, a),
    lambda a, b: np.where(a >= b, a - b, 0.3 * (b - a)),
    lambda a, b: np.logaddexp(a, b) - 0.7,
]


def make_random_function(seed, node_count, output_count):
    def evaluate(x):
        random = np.random.default_rng(seed)
        values = list(x)
        for _ in range(node_count):
            a, b = (values[index] for index in random.integers(len(values), size=2))
            b = b if random.random() < 0.8 else random.normal()
            is_unary = random.random() < 0.5
            values.append(random.choice(UNARY)(a) if is_unary else random.choice(BINARY)(a, b))
        return values[-output_count:]

    return evaluate


@pytest.mark.parametrize("seed", range(30))
def test_random_expressions_agree_with_numpy(seed):
    function = make_random_function(seed, 40, 8)
    compiled = CompiledFunction(function, 5, 8)
    for x in np.random.default_rng(seed).normal(size=(10, 5)).astype(np.float32):
        np.testing.assert_allclose(compiled(x), function(x.astype(float)), rtol=2e-5, atol=2e-5)


@pytest.mark.parametrize(("simd", "node_count"), [("auto", 60), ("scalar", 60), ("auto", 1500)])
def test_every_lane_agrees_with_numpy(simd, node_count):
    function = make_random_function(node_count, node_count, node_count // 2)
    controller = mppi.Controller(
        lambda x, u, dt: u,
        lambda x, u, when: np.mean(function(x)) * (1 + when.index),
        state_dim=3,
        sigma=[1, 1, 1],
        samples=37,
        horizon=3,
        simd=simd,
        refinement_iterations=0,
        backend="cpu",
    )
    result = controller.update(np.zeros(3), 0)
    rollouts = controller.rollouts(37)
    expected = [1, 2, 3] @ np.mean(function(rollouts.controls.T.astype(float)), axis=0)
    np.testing.assert_allclose(rollouts.costs, expected, atol=1e-5)
    expected = np.mean(function(controller.plan.T.astype(float)), axis=0) @ [1, 2, 3]
    assert result.plan_cost == pytest.approx(expected, abs=1e-5)


MATRIX = np.random.default_rng(1).normal(size=(3, 6))
LARGE_MATRIX = np.random.default_rng(2).normal(size=(37, 6))


def fill_zeros(x):
    result = np.zeros((2, 3))
    result[0] = x[:3]
    result[1, 1] = x[4]
    result[:, 2] += x[5]
    return result


def change_in_place(x):
    y = x.copy()
    y[0] += 1
    y *= 2
    y[y < 0] = 0
    total = y[1]
    total += y[2]
    return [*y, total, x[0]]


def solve_mass_matrix(x):
    mass = np.array([[2 + np.cos(x[1]), 0.3 * np.cos(x[1])], [0.3 * np.cos(x[1]), 1.0]])
    return np.linalg.solve(mass, np.array([x[2], np.sin(x[3])]))


def integrate_rk4(x):
    def derive(y):
        return np.concatenate([y[3:], -np.sin(y[:3])])

    for _ in range(2):
        k1 = derive(x)
        k2 = derive(x + 0.05 * k1)
        k3 = derive(x + 0.05 * k2)
        x = x + 0.1 / 6 * (k1 + 2 * k2 + 2 * k3 + derive(x + 0.1 * k3))
    return x


def unpack(x):
    a, b, *rest = x
    return [a * b, sum(rest), len(x), x.shape[0]]


IDIOMS = {
    "slices": lambda x: x[::2] * x[-1] + x[[1, 0, 5]] - x[None, 3:].T[:, 0],
    "matmul": lambda x: [*(MATRIX @ x), *(x[:3] @ MATRIX), x @ x, MATRIX.dot(x)[0], x.dot(x), np.dot(x[:2], [1, 2])],
    "large matmul": lambda x: [*(LARGE_MATRIX @ x), *(x @ LARGE_MATRIX.T), *np.dot(LARGE_MATRIX, x)],
    "layer": lambda x: np.tanh(LARGE_MATRIX @ x + 0.1) @ LARGE_MATRIX,
    "matrices": lambda x: x.reshape(2, 3) @ x.reshape(3, 2) + np.outer(x[:2], x[2:4]).T + np.diag([x[0], 1]),
    "cross": lambda x: np.cross(x[:3], x[3:]) + np.cross([0, 0, 1], [x[0], 2, x[1]]),
    "norms": lambda x: [np.linalg.norm(x), np.linalg.norm(x, 1), np.linalg.norm(x, np.inf), np.linalg.norm([x[0], 1])],
    "norms of rows": lambda x: np.linalg.norm(MATRIX - x, axis=1),
    "solve": lambda x: np.linalg.solve(np.roll(np.eye(3), 1, 0) * 4 + np.outer(x[:3], x[3:]) * 0.3, x[:3]),
    "solve with a zero pivot": lambda x: np.linalg.solve([[0, 3 + x[0] ** 2], [2, x[1]]], [x[2], 1]),
    "solve a constant matrix": lambda x: np.linalg.solve(MATRIX[:, :3], x[:3]),
    "mass matrix": solve_mass_matrix,
    "inv and det": lambda x: [
        *np.linalg.inv(x[:4].reshape(2, 2) + 5 * np.eye(2)).ravel(),
        np.linalg.det(np.diag(x[:3]) + 1),
    ],
    "stacking": lambda x: np.hstack([x[0], x[1:3], np.stack([x[3], 2 * x[4]]), np.vstack([x[:2], [1, 2]]).flatten()]),
    "concatenate": lambda x: np.concatenate([[x[0], 1], x[2:], np.append(x[:1], x[1]), np.r_[x[0], x[2:4]]]),
    "block": lambda x: np.block([[np.eye(2), x[:2, None]], [x[3:][None]]]),
    "reductions": lambda x: [x.sum(), x.mean(), np.prod(x), x.max(), np.min(x), np.std(x), np.max([x[0], 0.1])],
    "reductions on an axis": lambda x: [*x.reshape(2, 3).sum(axis=0), *np.max(x.reshape(2, 3), axis=-1), *np.cumsum(x)],
    "conditions": lambda x: [np.sum(x > 0), np.any(x > 1), np.all(x > -1), 5 * (x[0] > 0), (x[0] > 0) + (x[1] > 0)],
    "astype": lambda x: (x > 0).astype(float) + (3 * x).astype(int) + np.asarray(x, dtype=np.float32),
    "select": lambda x: np.select([x < -0.5, x < 0.5], [-x, x**2], 7),
    "clip": lambda x: np.clip(x, [-1] * 6, 0.2) + x.clip(0, None) + np.clip(0.1, x - 1, x + 1),
    "rounding": lambda x: [
        np.floor(x),
        np.ceil(x),
        np.round(3 * x),
        np.trunc(x),
        np.sign(x),
        x // 0.7,
        np.rint(x * 0 + 2.5),
    ],
    "remainders": lambda x: [(x + np.pi) % (2 * np.pi), np.fmod(3 * x, 0.7), np.mod(x, -0.3)],
    "powers": lambda x: [x**2, x**-2 * x**4, abs(x) ** 0.5, abs(x) ** 1.5, abs(x) ** x, x**0, np.cbrt(x)],
    "logarithms": lambda x: [np.log2(x * x), np.log10(x * x), np.exp2(x), np.cosh(x), np.arccosh(2 + x * x)],
    "small arguments": lambda x: 1e6 * np.array([np.log1p(x * 1e-6), np.expm1(x * 1e-6), np.arctanh(x * 1e-6)]),
    "angles": lambda x: [mppi.wrap_angle(9 * x), np.deg2rad(x), np.degrees(x) / 60, np.sinc(x)],
    "interp": lambda x: np.interp(x, [-1, 0, 0.5], [3, 1, 2]),
    "polynomial": lambda x: np.polyval([1, -2, 0.5], x) + np.roll(x, 1) + np.diff(x, prepend=0),
    "einsum": lambda x: [np.einsum("i,ij,j", x[:3], MATRIX, x), np.trace(np.outer(x, x))],
    "traced index": lambda x: [np.argmin(x), x[np.argmax(x)], mppi.Parameter(MATRIX)[np.argmax(x[:3]), 1]],
    "zeros": fill_zeros,
    "like": lambda x: np.zeros_like(x) + np.ones_like(x) + np.full_like(x, x[0]) + np.full(6, x[1]),
    "in place": change_in_place,
    "loops and helpers": integrate_rk4,
    "unpacking": unpack,
    "array with constants": lambda x: np.sin(np.array([x[0], 1.0])) + np.maximum(np.array([0, x[1]]), 0.1),
    "imported array": lambda x: np.cos(imported_array([x[0], x[1]])) * x[2] + imported_array([x[3], 1]),
    "imported solve": lambda x: imported_solve(imported_array([[2 + x[0] ** 2, 1], [1, 3]]), imported_array([x[1], 1])),
    "lists": lambda x: (
        np.sin([x[0], 1.0]) + np.maximum(MATRIX[:2, :2] @ [x[0], x[1]], 0) + np.maximum.reduce([x[2], 0])
    ),
    "linspace": lambda x: np.linspace(x[0], x[1], 4) + np.ptp(x) + np.isclose(x[0], 0, atol=0.5),
    "isinstance": lambda x: x if isinstance(x, np.ndarray) else -x,
    "constant linear algebra": lambda x: np.linalg.cholesky(np.array([[2.0, 1], [1, 3]])) @ x[:2],
}


@pytest.mark.parametrize("name", IDIOMS)
def test_numpy_idioms(name):
    function = IDIOMS[name]
    compiled = CompiledFunction(function, 6, np.size(function(np.ones(6))))
    for x in np.random.default_rng(3).normal(size=(8, 6)).astype(np.float32):
        np.testing.assert_allclose(compiled(x), np.ravel(function(x.astype(float))), rtol=2e-5, atol=2e-5)


def test_tracing_leaves_numpy_as_it_was():
    zeros, solve = np.zeros, np.linalg.solve
    with pytest.raises(ZeroDivisionError):
        CompiledFunction(lambda x: 1 // 0, 1, 1)
    assert imported_solve is solve
    assert (np.zeros, np.linalg.solve, type(np), type(np.linalg)) == (zeros, solve, type(pytest), type(pytest))
