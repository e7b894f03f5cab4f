import math
import sys
from types import SimpleNamespace

import numpy as np
import optuna
import pytest

import mppi
from mppi import tuning

ONE_SEED_EACH = {"search_seeds": [0], "held_out_seeds": [1], "progress": False}


def compute_log_score(value, optimum):
    return -float(np.sum(np.log10(np.divide(value, optimum)) ** 2))


@pytest.mark.parametrize("initial", [0.01, 100.0, -100.0])
def test_default_range_recovers_a_value_that_is_wrong_by_100x(initial):
    weight = mppi.Parameter(initial)
    optimum = math.copysign(1, initial)
    result = mppi.tune(
        lambda options, seed: compute_log_score(weight.value, optimum), {}, {"w": weight}, trials=30, **ONE_SEED_EACH
    )
    assert 0.5 < result.parameters["w"] / optimum < 2
    assert result.gain == pytest.approx(4, abs=0.1)
    assert result.trial_count == 30
    assert weight.value == initial


def test_closed_loop_improves_and_the_file_has_the_result(tmp_path):
    effort = mppi.Parameter(100.0)

    def run_episode(options, seed):
        controller = mppi.Controller(
            lambda x, u, dt: x + u * dt, lambda x, u, when: x @ x + effort * u @ u, state_dim=1, seed=seed, **options
        )
        state, score = np.random.default_rng(seed).uniform(0.5, 1, 1), 0.0
        for index in range(10):
            state += 0.1 * controller.update(state, 0.1 * index).command
            score -= state @ state
        return score

    options = {"samples": 32, "horizon": 10, "dt": 0.1, "sigma": [1], "lower": [-2], "upper": [2]}
    file = tmp_path / "tuned.yaml"
    result = mppi.tune(run_episode, options, {"effort": effort}, trials=15, file=file, progress=False)
    assert result.gain > 3 * result.gain_standard_error > 0
    assert options["sigma"] == [1] != result.options["sigma"]

    settings = mppi.read_settings(file)
    effort.value = settings.parameters["effort"]
    assert effort.value == pytest.approx(result.parameters["effort"], rel=1e-6)
    assert run_episode(settings.options, 1000) == pytest.approx(result.tuned_scores[0], rel=1e-3)


def test_array_entries_are_independent_and_sigma_has_one_factor():
    weights = mppi.Parameter([[1.0, 0.0], [0.0, 1.0]])

    def run_episode(options, seed):
        assert options["sigma"][1] == pytest.approx(2 * options["sigma"][0])
        return compute_log_score(np.diag(weights.value), [0.03, 30])

    result = mppi.tune(run_episode, {"sigma": [1, 2]}, {"weights": weights}, trials=30, **ONE_SEED_EACH)
    (first, upper), (lower, second) = result.parameters["weights"]
    assert first < 1 < second
    assert upper == lower == 0


def test_explicit_ranges_keep_their_bounds_and_types():
    offset, fixed = mppi.Parameter([0.0, 0.0]), mppi.Parameter(3.0)
    calls = []

    def run_episode(options, seed):
        calls.append((options, offset.value.copy(), fixed.value))
        return len(calls)

    ranges = {
        "horizon": (10, 40),
        "temperature": (1, 2),
        "risk.tail": (0.1, 0.5),
        "weights": ["exponential", "tsallis"],
        "noise_scales": [[1], [1, 0.5]],
        "sigma": None,
        "offset": ([-1, 5], [1, 6]),
        "fixed": None,
    }
    options = {"sigma": [1], "risk": {"draws": 2}}
    mppi.tune(run_episode, options, {"offset": offset, "fixed": fixed}, ranges=ranges, trials=12, **ONE_SEED_EACH)
    assert calls[0][0] == options
    trial_calls = calls[2:]
    for options, (first, second), fixed_value in trial_calls:
        assert type(options["horizon"]) is int and 10 <= options["horizon"] <= 40
        assert type(options["temperature"]) is float and 1 <= options["temperature"] <= 2
        assert options["risk"]["draws"] == 2 and 0.1 <= options["risk"]["tail"] <= 0.5
        assert options["noise_scales"] in ranges["noise_scales"]
        assert options["sigma"] == [1] and fixed_value == 3
        assert -1 <= first <= 1 and 5 <= second <= 6
    assert {options["weights"] for options, _, _ in trial_calls} == {"exponential", "tsallis"}


def test_held_out_seeds_are_not_searched():
    seeds = []

    def run_episode(options, seed):
        seeds.append(seed)
        return options["sigma"][0]

    mppi.tune(run_episode, {"sigma": [1]}, trials=12, search_seeds=[1, 2], held_out_seeds=[8, 9], progress=False)
    assert seeds[:4] == [1, 2, 8, 9]
    assert set(seeds[4:-2]) == {1, 2}
    assert seeds[-2:] == [8, 9]


def test_equal_sampler_seeds_give_equal_results():
    def tune_sigma(seed):
        return mppi.tune(lambda options, _: options["sigma"][0], {"sigma": [1]}, trials=12, seed=seed, **ONE_SEED_EACH)

    assert tune_sigma(1).options == tune_sigma(1).options != tune_sigma(2).options


@pytest.mark.parametrize("failure", [math.nan, math.inf, OverflowError()])
def test_failed_episodes_do_not_end_the_search(failure):
    def run_episode(options, seed):
        if options["sigma"][0] <= 10:
            return options["sigma"][0]
        if isinstance(failure, Exception):
            raise failure
        return failure

    result = mppi.tune(run_episode, {"sigma": [0.5]}, trials=20, **ONE_SEED_EACH)
    assert result.trial_count == 20 > result.failed_trial_count > 0
    assert 0.5 < result.options["sigma"][0] <= 10


def test_refused_options_do_not_end_the_search():
    def run_episode(options, seed):
        mppi.Controller(lambda x, u, dt: x + u, lambda x, u, when: x @ x, state_dim=1, samples=32, **options)
        return options.get("noise_correlation", 0)

    ranges = {"noise_correlation": (0, 2), "sigma": None}
    result = mppi.tune(run_episode, {"sigma": [1]}, ranges=ranges, trials=10, **ONE_SEED_EACH)
    assert result.failed_trial_count > 0
    assert "noise_correlation" in result.last_error
    assert 0 < result.options["noise_correlation"] < 1


def test_initial_values_may_score_nan():
    result = mppi.tune(
        lambda options, _: 1 if options["sigma"][0] > 2 else math.nan, {"sigma": [1]}, trials=10, **ONE_SEED_EACH
    )
    assert result.gain == math.inf
    assert result.options["sigma"][0] > 2


@pytest.mark.parametrize(("failing_call", "error"), [(1, ValueError), (5, KeyError)])
def test_programming_errors_propagate_and_restore_the_parameters(failing_call, error):
    weight, calls = mppi.Parameter(2.0), []

    def run_episode(options, seed):
        calls.append(seed)
        if len(calls) == failing_call:
            raise error
        return weight.value

    verbosity = optuna.logging.get_verbosity()
    with pytest.raises(error):
        mppi.tune(run_episode, {}, {"weight": weight}, **ONE_SEED_EACH)
    assert weight.value == 2
    assert optuna.logging.get_verbosity() == verbosity


def test_interrupt_keeps_the_best_trial(tmp_path):
    weight, values = mppi.Parameter(2.0), []

    def run_episode(options, seed):
        if len(values) == 8 and seed == 0:
            raise KeyboardInterrupt
        values.append(weight.value)
        return weight.value

    result = mppi.tune(run_episode, {}, {"weight": weight}, file=tmp_path / "tuned.yaml", **ONE_SEED_EACH)
    assert result.was_interrupted and result.trial_count == 6
    assert result.parameters["weight"] == max(values) == 2 + result.gain
    assert mppi.read_settings(tmp_path / "tuned.yaml").parameters["weight"] == pytest.approx(max(values))
    assert weight.value == 2


def test_interrupted_validation_is_reported():
    weight = mppi.Parameter(2.0)

    def run_episode(options, seed):
        if seed == 1 and weight.value != 2:
            raise KeyboardInterrupt
        return weight.value

    with pytest.warns(RuntimeWarning, match="not validated"):
        result = mppi.tune(run_episode, {}, {"weight": weight}, trials=5, **ONE_SEED_EACH)
    assert math.isnan(result.gain)
    assert result.parameters["weight"] > weight.value == 2


@pytest.mark.parametrize("held_out_score", [-1, math.nan])
def test_overfitted_trial_is_rejected(tmp_path, held_out_score):
    weight = mppi.Parameter(2.0)

    def run_episode(options, seed):
        return weight.value if seed == 0 or weight.value == 2 else held_out_score

    file = tmp_path / "tuned.yaml"
    with pytest.warns(RuntimeWarning, match="initial values are kept"):
        result = mppi.tune(run_episode, {"sigma": [1]}, {"weight": weight}, trials=5, file=file, **ONE_SEED_EACH)
    assert result.gain < 0
    assert (result.options, result.parameters) == mppi.read_settings(file) == ({"sigma": [1]}, {"weight": 2})


def test_timeout_includes_the_held_out_episodes(monkeypatch):
    clock = SimpleNamespace(seconds=0)
    monkeypatch.setattr(tuning, "time", SimpleNamespace(monotonic=lambda: clock.seconds))

    def run_episode(options, seed):
        clock.seconds += 1
        return options["sigma"][0]

    result = mppi.tune(run_episode, {"sigma": [1]}, timeout=50, progress=False)
    assert clock.seconds == 50
    assert result.gain > 0


@pytest.mark.parametrize("progress", [False, True])
def test_progress_goes_to_stderr(capfd, progress):
    mppi.tune(lambda options, seed: options["sigma"][0], {"sigma": [1]}, trials=3, progress=progress)
    output, errors = capfd.readouterr()
    assert output == ""
    assert ("Trial 3/3" in errors and "held-out seeds" in errors) if progress else errors == ""


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"options": {}}, "nothing to search"),
        ({"options": {"sigmas": [1]}}, "no option 'sigmas'"),
        ({"parameters": {"weight": mppi.Parameter(0)}}, "no factor changes"),
        ({"parameters": dict.fromkeys("ab", mppi.Parameter(1))}, "two names"),
        ({"ranges": {"wieght": (1, 2)}}, "'wieght'"),
        ({"ranges": {"sigma": (2, 1)}}, "low <= high"),
        ({"ranges": {"sigma": (1, math.inf)}}, "finite"),
        ({"ranges": {"sigma": ([1, 1], [2, 2])}}, "shape"),
        ({"ranges": {"sigma": []}}, "list of choices"),
        ({"ranges": {"horizon": (1.5, 9)}}, "integer"),
        ({"search_seeds": [1000]}, "disjoint"),
        ({"held_out_seeds": []}, "non-empty"),
        ({"trials": 0}, "trials"),
        ({"timeout": math.nan}, "timeout"),
        ({"file": "missing_directory/tuned.yaml"}, "writable directory"),
    ],
)
def test_bad_arguments_are_refused_before_any_episode(keywords, message):
    with pytest.raises(ValueError, match=message):
        mppi.tune(lambda options, seed: pytest.fail("an episode ran"), **{"options": {"sigma": [1]}} | keywords)


def test_missing_optuna_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(ImportError, match=r"mppi\[tune\]"):
        mppi.tune(lambda options, seed: 0, {"sigma": [1]})
