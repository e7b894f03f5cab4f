"""A traced model gives the commands of the same model in C++, under every variant."""

import os
import subprocess

import numpy as np
import pytest

import mppi


def step(x, u, dt):
    sin, cos = np.sin(x[2]), np.cos(x[2])
    acceleration = (u[0] + 0.2 * sin * (0.5 * x[3] ** 2 + 9.81 * cos)) / (1 + 0.2 * sin**2)
    speed = x[1] + acceleration * dt
    rate = x[3] - (acceleration * cos + 9.81 * sin) * dt / 0.5
    return np.array([x[0] + speed * dt, speed, x[2] + rate * dt, rate])


def running(x, u, when):
    return x[0] ** 2 + 0.1 * x[1] ** 2 + 12 * (1 + np.cos(x[2])) + 0.05 * x[3] ** 2


PLAIN = {"refinement_iterations": 0}
VARIANTS = {
    "refined": {},
    "plain": PLAIN,
    "textbook": {"temperature": 5, "control_cost": 1},
    "scalar": PLAIN | {"simd": "scalar"},
    "limits": PLAIN | {"max_rate": [200], "max_braking_rate": [400], "delay": [0.04]},
    "coloured": PLAIN | {"noise_exponent": [1], "log_normal": 0.5},
    "spline": PLAIN | {"spline": {"knots": 5}},
    "smooth": {"sample_rates": True, "change_cost": [0.01], "smoothing": 3},
    "iterated": PLAIN | {"iterations": 3, "adaptation": {"rate": 0.5}, "annealing": {"per_iteration": 0.7}},
    "tsallis": PLAIN | {"weights": "tsallis"},
    "risk": PLAIN | {"risk": {"draws": 4, "measure": "cvar", "disturbance": [0, 0.01, 0, 0.01]}},
    "tube": {"feedback": {"kind": "tube"}},
    "robust": {"feedback": {"kind": "robust", "threshold": 100}},
    "disturbance": PLAIN | {"disturbance_bandwidth": [0, 20, 0, 20]},
}


@pytest.mark.parametrize("is_ready_model", [False, True])
@pytest.mark.parametrize("name", VARIANTS)
def test_the_commands_are_those_of_cpp(name, is_ready_model, tmp_path):
    options = {"sigma": [5], "lower": [-20], "upper": [20], "horizon": 30, "backend": "cpu"} | VARIANTS[name]
    mppi.write_settings(tmp_path / "settings.yaml", options, {"angle_weight": 12})
    rows = np.loadtxt(subprocess.check_output([os.environ["MPPI_TWIN"], tmp_path / "settings.yaml"]).splitlines())
    problem = (
        (mppi.models.CartPole(), mppi.costs.CartPoleUpright(angle_weight=12)) if is_ready_model else (step, running)
    )
    controller = mppi.Controller(*problem, state_dim=4, **options)
    # Refinement takes finite differences, which magnify rounding.
    tolerance = 1e-2 if name == "refined" else 2e-4
    for tick, row in enumerate(rows):
        assert controller.update(row[:4], tick * 0.02).command[0] == pytest.approx(row[4], abs=5 * tolerance)
        assert controller.feedback_gains[0, 0, 2] == pytest.approx(row[5], rel=5 * tolerance)
