"""Makes each cost weight of quadrotor.py wrong by 100x, and lets the tuner recover. Needs `pip install mppi[tune]`.

python tune_quadrotor.py [PATTERN] [--trials N] [--file tuned.yaml]
"""

import argparse
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

import mppi
from quadrotor import GOAL, OPTIONS, SPEED_LIMIT, START, STEP_COUNT, WEIGHTS, simulate_flight

HELD_OUT_SEEDS = range(1000, 1010)


def compute_score(options: Mapping[str, Any], weights: Mapping[str, Any], seed: int) -> float:
    """The mean share of the distance that is covered. A step above the speed limit or after a collision earns 0."""
    states = simulate_flight(options, weights, seed)
    progress = 1 - np.linalg.norm(states[:, :3] - GOAL, axis=1) / np.linalg.norm(START - GOAL)
    return float(np.sum(progress[np.linalg.norm(states[:, 7:10], axis=1) <= SPEED_LIMIT]) / STEP_COUNT)


def tune_weights(pattern: str, **keywords: Any) -> mppi.TuningResult:
    """`pattern` has a letter for each weight: H starts it 100x too high, and L 100x too low."""
    weights = {
        name: mppi.Parameter(weight * {"H": 100, "L": 0.01}[letter])
        for (name, weight), letter in zip(WEIGHTS.items(), pattern, strict=True)
    }
    return mppi.tune(lambda options, seed: compute_score(options, weights, seed), OPTIONS, weights, **keywords)


def main() -> None:
    parser = argparse.ArgumentParser(description="Tunes a quadrotor's cost weights from values that are wrong by 100x.")
    parser.add_argument("pattern", nargs="?", default="LHLHLH", help=f"H or L for each of {', '.join(WEIGHTS)}")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--file", help="the settings file to write")
    flags = parser.parse_args()
    if len(flags.pattern) != len(WEIGHTS) or set(flags.pattern) - set("HL"):
        parser.error(f"pattern is {flags.pattern!r}, but must be {len(WEIGHTS)} letters, each H or L")

    reference = np.mean([compute_score(OPTIONS, WEIGHTS, seed) for seed in HELD_OUT_SEEDS])
    start_time, start_cpu_time = time.monotonic(), time.process_time()
    result = tune_weights(
        flags.pattern, trials=flags.trials, timeout=290, file=flags.file, held_out_seeds=HELD_OUT_SEEDS
    )
    print(f"Elapsed: {time.monotonic() - start_time:.0f} s. CPU time: {time.process_time() - start_cpu_time:.0f} s.")
    print("Weights:", ", ".join(f"{name} {weight:.3g}" for name, weight in result.parameters.items()))
    print(
        f"Share of the reference score {reference:.3f} on the held-out seeds: "
        f"{result.initial_scores.mean() / reference:.0%} before, {result.tuned_scores.mean() / reference:.0%} after"
    )


if __name__ == "__main__":
    main()
