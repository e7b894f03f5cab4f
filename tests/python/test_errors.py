"""What cannot be traced, and bad options, raise errors that name the cause."""

import inspect
import math

import numpy as np
import pytest

import mppi
from support import PENDULUM_OPTIONS, cost_upright, make_pendulum, step_pendulum

PLAIN_ARRAY = np.zeros(2)


def branch(x, u, dt):
    if x[0] > 0:  # here
        return x
    return -x


def call_math(x, u, dt):
    return [math.sin(x[0]), x[1]]  # here


def call_builtin_max(x, u, dt):
    return [max(x[0], 0), x[1]]  # here


def fail_in_helper(x, u, dt):
    def convert(value):
        return float(value)  # here

    return [convert(x[0]), x[1]]


def return_too_many(x, u, dt):
    rate = x[1] + u[0] * dt
    return [x[0], rate, 0]  # here


def return_ragged(x, u, dt):
    return [x[0], x[1] + u * dt]  # here


def return_nothing(x, u, dt):
    x[0] += 1  # here


def add_wrong_shapes(x, u, dt):
    return x + np.ones(3)  # here


def multiply_wrong_shapes(x, u, dt):
    return np.ones((2, 3)) @ x  # here


def read_past_the_end(x, u, dt):
    return [x[0], u[1]]  # here


def index_plain_array(x, u, dt):
    return [PLAIN_ARRAY[int(x[0])], x[1]]  # here


def write_plain_array(x, u, dt):
    PLAIN_ARRAY[0] = x[0]  # here
    return PLAIN_ARRAY


def add_to_plain_array(x, u, dt):
    total = PLAIN_ARRAY
    total += x  # here
    return total


def sort_state(x, u, dt):
    return np.sort(x)  # here


def call_wrong_model(x, u, dt):
    return mppi.models.CartPole().step(x, u, dt)  # here


def remember_in_model(x, u, dt):
    return x * mppi.costs.StayWithin([0, 0])(x)  # here


@pytest.mark.parametrize(
    ("step", "advice"),
    [
        (branch, "np.where"),
        (call_math, "np.sin and not math.sin"),
        (call_builtin_max, "np.maximum"),
        (fail_in_helper, "leave out float"),
        (return_too_many, r"shape \(3,\).*state_dim = 2"),
        (return_ragged, "different shapes"),
        (return_nothing, "returned None"),
        (add_wrong_shapes, r"\(2,\) \(3,\)"),
        (multiply_wrong_shapes, r"\(2, 3\) and \(2,\)"),
        (read_past_the_end, "index 1 is out of bounds"),
        (index_plain_array, "mppi.Table"),
        (write_plain_array, "np.zeros"),
        (add_to_plain_array, r"a = a \+ b"),
        (sort_state, "np.sort cannot be traced"),
        (call_wrong_model, "CartPole: it takes a state of 4"),
        (remember_in_model, "only be part of a running cost"),
    ],
)
def test_an_error_names_the_line_and_what_to_write(step, advice):
    lines, first = inspect.getsourcelines(step)
    line = first + next(index for index, text in enumerate(lines) if "# here" in text)
    with pytest.raises(mppi.TracingError, match=advice) as error:
        mppi.Controller(step, cost_upright, **PENDULUM_OPTIONS)
    assert f"test_errors.py:{line}," in str(error.value)


def test_a_cost_must_be_one_number():
    with pytest.raises(mppi.TracingError, match=r"test_errors.py.*shape \(2,\).*np.sum"):
        make_pendulum(lambda x, u, when: x**2)


def test_a_value_from_another_call_is_refused():
    kept = []
    with pytest.raises(mppi.TracingError, match="another call"):
        mppi.Controller(lambda x, u, dt: kept.append(x[0]) or x, lambda x, u, when: kept[0], **PENDULUM_OPTIONS)


def test_a_graph_past_the_limit_is_refused_while_it_grows():
    def step(x, u, dt):
        value = x[0]
        while True:
            value = value * x[1] + 1

    with pytest.raises(ValueError, match="limit of 100000 operations"):
        mppi.Controller(step, cost_upright, **PENDULUM_OPTIONS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"samples": 0}, "samples is 0"),
        ({"samples": 2.5}, "samples is 2.5"),
        ({"samples": 10**30}, "samples is 1000"),
        ({"horizon": 10**6}, "horizon"),
        ({"dt": "fast"}, "dt is 'fast'"),
        ({"sigma": []}, "sigma"),
        ({"sigma": [np.nan]}, r"sigma\[0\]"),
        ({"lower": [1, 2]}, "lower"),
        ({"backend": "gpu"}, "backend is 'gpu'.*'cuda'"),
        ({"try_fallback": "yes"}, "try_fallback"),
        ({"risk": {"draws": 0}}, "risk.draws"),
        ({"num_samples": 5}, "num_samples.*'samples'"),
        ({"state_dim": None}, "state_dim"),
        ({"state_dim": 5000}, "state_dim"),
    ],
)
def test_a_bad_option_names_its_field(options, message):
    with pytest.raises(ValueError, match=message):
        make_pendulum(**options)


@pytest.mark.parametrize("state", [[1], np.zeros(3), np.zeros((2, 2)), 0.5])
def test_a_state_of_the_wrong_shape_is_refused(state):
    with pytest.raises(ValueError, match=r"state has the shape .* must have \(2,\)"):
        make_pendulum().update(state, 0)


def test_a_parameter_keeps_its_value_when_a_new_one_is_refused():
    goal = mppi.Parameter([1, 2])
    for value, message in ([1, 2, 3], "shape"), ([1, np.nan], "NaN"), ("far", "number"):
        with pytest.raises(ValueError, match=message):
            goal.value = value
    assert goal.value.tolist() == [1, 2]
    assert step_pendulum(goal, [0], 0) == [1, 2]
