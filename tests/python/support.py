"""Problems and probes that the tests share."""

import numpy as np

import mppi

PENDULUM_OPTIONS = {"state_dim": 2, "sigma": [2], "lower": [-5], "upper": [5], "horizon": 100, "backend": "cpu"}


def step_pendulum(x, u, dt):
    rate = x[1] + (u[0] - 9.81 * np.sin(x[0])) * dt
    return [x[0] + rate * dt, rate]


def cost_upright(x, u, when):
    return 1 + np.cos(x[0]) + 0.01 * x[1] ** 2


def make_pendulum(cost=cost_upright, **options):
    return mppi.Controller(step_pendulum, cost, **(PENDULUM_OPTIONS | options))


def run_loop(controller, step, state, tick_count, dt=0.02, first_tick=0):
    """Gives the last state and all commands."""
    commands = []
    for tick in range(first_tick, first_tick + tick_count):
        commands.append(controller.update(state, tick * dt).command)
        state = np.array(step(state, commands[-1], dt))
    return state, np.array(commands)


class CompiledFunction:
    """Evaluates `function(x)` by compiled code, as one step of a model."""

    def __init__(self, function, input_dim, output_dim, **options):
        self.input_dim, self.output_dim = input_dim, output_dim
        self.controller = mppi.Controller(
            lambda x, u, dt: np.concatenate([x[:input_dim], np.ravel(function(x[:input_dim]))]),
            lambda x, u, when: 0,
            state_dim=input_dim + output_dim,
            **({"sigma": [1], "samples": 1, "horizon": 1, "refinement_iterations": 0, "backend": "cpu"} | options),
        )

    def __call__(self, x):
        self.controller.update(np.concatenate([x, np.zeros(self.output_dim)]), 0)
        return self.controller.trajectory[1, self.input_dim :]


def compute_rollout_cost(step, running, states, controls, dt, terminal=None):
    """By plain NumPy, in float64."""
    x, total = states[0].astype(float), 0.0
    for index, u in enumerate(controls.astype(float)):
        x = np.array(step(x, u, dt))
        total += running(x, u, mppi.Step(index, (index + 1) * dt, dt))
    return total + (terminal(x) if terminal else 0)


def make_layers(widths, seed=0):
    random = np.random.default_rng(seed)
    layers = {}
    for index, (inputs, outputs) in enumerate(zip(widths, widths[1:], strict=False)):
        layers[f"{2 * index}.weight"] = random.normal(size=(outputs, inputs)) / np.sqrt(inputs)
        layers[f"{2 * index}.bias"] = 0.1 * random.normal(size=outputs)
    return layers


class EveryOperation:
    """A problem whose graph has each kind of node, for the code generators."""

    options = {"state_dim": 4, "sigma": [1, 1], "lower": [-2, -2], "upper": [2, 2], "horizon": 12, "samples": 40}

    def __init__(self):
        self.gain = mppi.Parameter([1.0, 0.5])
        self.field = mppi.Field(np.random.default_rng(0).uniform(size=(5, 7)), 0.3)
        self.table = mppi.Table([0.5, 1.0, 2.0])
        self.network = mppi.Mlp(make_layers([3, 9, 1]), "tanh")
        self.base = mppi.models.DifferentialDrive()
        self.terms = mppi.costs.Sum(
            smooth=(1e-4, mppi.costs.Smoothness([1, 2])),
            follow=mppi.costs.Reference([[0, 0], [1, 0.5]], interval=0.3),
        )

    def step(self, x, u, dt):
        return [*self.base.step(x[:3], self.gain * u, dt), x[3] + dt * self.network(x[:3])[0]]

    def running(self, x, u, when):
        smooth = (
            np.exp(-(x[0] ** 2)) + np.log(2 + np.tanh(x[1])) + np.arctan2(x[1], 3 + x[0]) + (2 + np.sin(x[3])) ** 1.3
        )
        inside = (abs(x[0]) <= 50) & ~(x[1] == 77) | (x[2] < -99)
        stepped = np.floor(x[0] * 1e-3 + 0.5) + np.copysign(1e-2, x[0] + 9) + self.table[when.index / 5]
        own = smooth + stepped + self.field.at(x[0] + 1, x[1] + 0.5) + mppi.wrap_angle(x[2]) ** 2 * self.gain[1]
        return self.terms(x, u, when) + np.where(inside, own, np.inf) + np.minimum(np.sqrt(1 + u @ u), 2) / 3

    def terminal(self, x):
        return 5 * np.maximum(x[0], -4) ** 2
