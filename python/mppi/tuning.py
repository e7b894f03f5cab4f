"""Searches options and cost parameters with Optuna, which `pip install mppi[tune]` adds."""

from __future__ import annotations

import math
import operator
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._parameter import Parameter
from ._search_space import Dimension, Key, Values, get_options, make_search_space, read_initial_values
from ._settings import write_settings

if TYPE_CHECKING:
    import optuna

__all__ = ["TuningResult", "tune"]

_DEFAULT_TRIAL_COUNT = 100

Episode = Callable[[dict[str, Any], int], float]


@dataclass(frozen=True, eq=False)
class TuningResult:
    """The outcome of `tune`. Unless `gain` is above 0 or NaN, it holds the initial options and parameters."""

    options: dict[str, Any]
    """Keywords for a controller."""
    parameters: dict[str, Any]
    """By name: a float or a nested list, for `Parameter.value`."""
    initial_scores: NDArray[np.float64]
    """Of the initial values, on each held-out seed. A failed episode has -inf."""
    tuned_scores: NDArray[np.float64]
    """Of the best trial, likewise. An episode that Ctrl-C prevented has NaN."""
    trial_count: int
    failed_trial_count: int
    last_error: str | None
    """The last exception that made an episode fail."""
    was_interrupted: bool
    study: optuna.Study = field(repr=False)
    """Every trial, for `optuna.importance` and `optuna.visualization`."""

    @property
    def gain(self) -> float:
        """The mean of `tuned_scores - initial_scores`, or +-inf if they differ in their number of failed episodes."""
        return _compute_gain(self.initial_scores, self.tuned_scores)[0]

    @property
    def gain_standard_error(self) -> float:
        return _compute_gain(self.initial_scores, self.tuned_scores)[1]

    def __str__(self) -> str:
        trials = f"{self.trial_count} trials, {self.failed_trial_count} failed"
        if self.last_error is not None:
            trials += f" (last error: {self.last_error})"
        if math.isnan(self.gain):
            return f"{trials}. The best trial is not validated: Ctrl-C interrupted the held-out episodes."
        summary = (
            f"{trials}. Mean score on {len(self.initial_scores)} held-out seeds: {self.initial_scores.mean():.4g} "
            f"initially, {self.tuned_scores.mean():.4g} for the best trial. "
            f"Gain: {self.gain:.4g}, standard error {self.gain_standard_error:.2g}."
        )
        return summary if self.gain > 0 else f"{summary} That is no improvement, so the initial values are kept."


def _compute_gain(initial: NDArray[np.float64], tuned: NDArray[np.float64]) -> tuple[float, float]:
    """Gives the mean paired difference and its standard error."""
    if np.isnan(tuned).any():
        return math.nan, math.nan
    if avoided_failures := int(np.isinf(initial).sum() - np.isinf(tuned).sum()):
        return math.copysign(math.inf, avoided_failures), math.nan
    is_paired = np.isfinite(initial) & np.isfinite(tuned)
    differences = tuned[is_paired] - initial[is_paired]
    if differences.size < 2:
        return float(differences.sum()), math.nan
    return float(differences.mean()), float(differences.std(ddof=1)) / math.sqrt(differences.size)


@dataclass
class _Evaluator:
    episode: Episode
    parameters: Mapping[str, Parameter]
    last_error: str | None = None

    def assign_parameters(self, values: Values) -> None:
        for name, parameter in self.parameters.items():
            parameter.value = values["parameter", name]

    def compute_score(self, values: Values, seed: int) -> float:
        """A score that is not finite becomes -inf."""
        self.assign_parameters(values)
        score = float(self.episode(get_options(values), seed))
        return score if math.isfinite(score) else -math.inf

    def compute_trial_score(self, values: Values, seed: int) -> float:
        """Values that a controller refuses, or with which the simulation overflows, score -inf too."""
        try:
            return self.compute_score(values, seed)
        except (ValueError, ArithmeticError) as error:
            self.last_error = str(error) or repr(error)
            return -math.inf


class _Search:
    """Holds the best trial outside Optuna, so that it is valid wherever Ctrl-C arrives."""

    def __init__(self, evaluator: _Evaluator, space: dict[Key, Dimension], initial: Values, seed: int) -> None:
        import optuna

        self._evaluator, self._space, self._initial = evaluator, space, initial
        self._distributions = {name: each for entry in space.values() for name, each in entry.distributions.items()}
        self.study = optuna.create_study(
            direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed), pruner=optuna.pruners.MedianPruner()
        )
        self.best_score, self.best_values = -math.inf, initial
        self.trial_count = self.failed_trial_count = 0

    def evaluate_initial_values(self, seeds: list[int]) -> None:
        import optuna

        self.best_score = float(np.mean([self._evaluator.compute_score(self._initial, seed) for seed in seeds]))
        variables: dict[str, Any] = {}
        for dimension in self._space.values():
            if dimension.initial_variables is None:
                return
            variables |= zip(dimension.distributions, dimension.initial_variables, strict=True)
        self.study.add_trial(
            optuna.trial.create_trial(params=variables, distributions=self._distributions, value=self.best_score)
        )

    def run_trial(self, seeds: list[int], deadline: float) -> None:
        from optuna.trial import TrialState

        trial = self.study.ask(self._distributions)
        values = self._initial | {
            key: dimension.decode([trial.params[name] for name in dimension.distributions])
            for key, dimension in self._space.items()
        }
        total = 0.0
        for count, seed in enumerate(seeds, 1):
            total += self._evaluator.compute_trial_score(values, seed)
            if total == -math.inf:
                # As a score, and not as TrialState.FAIL, it steers the sampler away from these values.
                self.study.tell(trial, total)
                self.failed_trial_count += 1
                break
            trial.report(total / count, count)
            if count < len(seeds) and (trial.should_prune() or time.monotonic() >= deadline):
                self.study.tell(trial, state=TrialState.PRUNED)
                break
        else:
            score = total / len(seeds)
            if score > self.best_score:
                self.best_score, self.best_values = score, values
            self.study.tell(trial, score)
        self.trial_count += 1


@contextmanager
def _silence_optuna() -> Iterator[None]:
    try:
        import optuna
    except ImportError as error:
        raise ImportError("mppi.tune needs Optuna: pip install 'mppi[tune]'") from error
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)


def tune(
    episode: Episode,
    options: Mapping[str, Any] | None = None,
    parameters: Mapping[str, Parameter] | None = None,
    *,
    ranges: Mapping[str, tuple[Any, Any] | list[Any] | None] | None = None,
    trials: int | None = None,
    timeout: float | None = None,
    file: str | os.PathLike[str] | None = None,
    search_seeds: Iterable[int] = range(4),
    held_out_seeds: Iterable[int] = range(1000, 1010),
    seed: int = 0,
    progress: bool = True,
) -> TuningResult:
    """Maximises the mean of `episode(options, seed)`, and validates the best trial on seeds that were not searched.

    Args:
        episode: Makes a controller from the options, runs it in closed loop and returns a score. Higher is better.
        options: The initial options. `sigma` and `temperature`, if given, are each searched by one factor.
        parameters: Parameters that the episode reads, by name. Each entry that is not 0 is searched by its own factor.
            A factor lies between 1/300 and 300. The parameters have their initial values again on return.
        ranges: By the name of a parameter or of any option, such as "spline.knots": a tuple `(low, high)`, which is
            logarithmic if `low > 0`; a list of choices; or None, which fixes the value.
        trials: The most trials. The default is 100, or no limit if there is a `timeout`.
        timeout: Seconds for the whole call. It is checked between episodes, and the held-out episodes always run.
        file: The settings file to write the result to.
        search_seeds: The episodes of a trial. A trial ends early if it scores below the median.
        held_out_seeds: The episodes that compare the best trial with the initial values.
        seed: The seed of the sampler.
        progress: Prints the progress and the result to stderr.

    A trial fails if a score is not finite, or the episode raises ValueError or ArithmeticError. Other exceptions, and
    all with the initial values, propagate. Ctrl-C ends the search and keeps the best trial. If that is no better on the
    held-out seeds, the result and the file have the initial values, and a RuntimeWarning says so.
    """
    start_time = time.monotonic()
    searched, held_out = ([operator.index(each) for each in seeds] for seeds in (search_seeds, held_out_seeds))
    if not searched or not held_out or set(searched) & set(held_out):
        raise ValueError(f"search_seeds {searched} and held_out_seeds {held_out} must be non-empty and disjoint")
    if trials is not None and operator.index(trials) < 1:
        raise ValueError(f"trials is {trials}, but must be at least 1")
    if timeout is not None and not timeout > 0:
        raise ValueError(f"timeout is {timeout}, but must be above 0")
    if file is not None and (Path(file).is_dir() or not os.access(Path(file).parent, os.W_OK)):
        raise ValueError(f"file is {os.fspath(file)!r}, but must name a file in a writable directory")
    if trials is None and timeout is None:
        trials = _DEFAULT_TRIAL_COUNT
    evaluator = _Evaluator(episode, parameters or {})
    initial = read_initial_values(options or {}, evaluator.parameters)
    tuned_scores = np.full(len(held_out), np.nan)
    was_interrupted = False

    def print_progress(text: str, end: str = "") -> None:
        if progress:
            print(f"\r{text:<60}", end=end, file=sys.stderr, flush=True)

    with _silence_optuna():
        search = _Search(evaluator, make_search_space(initial, ranges or {}), initial, seed)
        try:
            print_progress("Scoring the initial values")
            search.evaluate_initial_values(searched)
            validation_start = time.monotonic()
            initial_scores = np.array([evaluator.compute_score(initial, each) for each in held_out])
            # The best trial's held-out episodes are expected to take as long as these.
            deadline = start_time + (timeout or math.inf) - (time.monotonic() - validation_start)
            try:
                while search.trial_count < (trials or math.inf) and time.monotonic() < deadline:
                    search.run_trial(searched, deadline)
                    print_progress(
                        f"Trial {search.trial_count}{f'/{trials}' if trials else ''}, "
                        f"{time.monotonic() - start_time:.0f} s, best score {search.best_score:.4g}"
                    )
            except KeyboardInterrupt:
                was_interrupted = True
            if search.best_values is initial:
                tuned_scores[:] = initial_scores
            else:
                try:
                    print_progress("Scoring the best trial on the held-out seeds")
                    for index, each in enumerate(held_out):
                        tuned_scores[index] = evaluator.compute_trial_score(search.best_values, each)
                except KeyboardInterrupt:
                    was_interrupted = True
        finally:
            evaluator.assign_parameters(initial)

    values = initial if _compute_gain(initial_scores, tuned_scores)[0] <= 0 else search.best_values
    result = TuningResult(
        get_options(values),
        {name: values["parameter", name] for name in evaluator.parameters},
        initial_scores,
        tuned_scores,
        search.trial_count,
        search.failed_trial_count,
        evaluator.last_error,
        was_interrupted,
        search.study,
    )
    print_progress(str(result), end="\n")
    if file is not None:
        write_settings(file, result.options, result.parameters)
    if not result.gain > 0:
        warnings.warn(f"mppi.tune: {result}", RuntimeWarning, stacklevel=2)
    return result
