"""Times one peer on one problem as ../closed_loop.cpp does, and prints a row of JSON for each result.

It compiles, measures its quality, prints an empty line and waits for the end of its input before it times anything.
Many peers can so get ready at once, and be timed one by one.
"""

import argparse
import json
import math
import os
import sys
import time
from collections.abc import Iterator
from importlib.metadata import version
from itertools import islice
from typing import Protocol

import numpy as np

from .problems import PROBLEMS, TEMPERATURE, Array, Problem

EPISODE = 200
USUAL_SIZE = (2048, 100)


class Peer(Protocol):
    def command(self, state: Array) -> Array: ...

    def cost_of(self, state: Array, controls: Array) -> float: ...


def start(peer: str, kind: type[Problem], samples: int, horizon: int, device: str, is_timed: bool = True) -> Peer:
    if peer == "python":
        from .with_mppi import TracedMppi

        # As for the C++ rows, the time includes the search for a temperature.
        return TracedMppi(kind, samples, horizon, device, None if is_timed else TEMPERATURE)
    if peer.startswith("jax"):
        os.environ.update(JAX_PLATFORMS=device, XLA_PYTHON_CLIENT_PREALLOCATE="false")
        from .with_jax import JaxMppi

        return JaxMppi(kind, samples, horizon, unroll=int(peer.removeprefix("jax_unroll_")))
    from .with_torch import TorchMppi

    return TorchMppi(kind, samples, horizon, device, compiled=peer == "pytorch_mppi_compiled")


def closed_loop(peer: Peer, kind: type[Problem]) -> Iterator[tuple[float, float]]:
    """The seconds from call to command, and the cost of the state that follows, for each tick without end."""
    machine = kind(np, np.asarray)
    while True:
        state = np.zeros(kind.states, np.float32)
        for _ in range(EPISODE):
            called = time.perf_counter()
            command = peer.command(state)
            seconds = time.perf_counter() - called
            state = np.array(machine.step(list(state), list(command)), np.float32)
            yield seconds, float(machine.cost(list(state)))


def quality(peer: Peer, kind: type[Problem]) -> dict[str, float]:
    fixed = [
        [sigma * (0.3 + 0.5 * math.sin(0.3 * step + channel)) for channel, sigma in enumerate(kind.sigma)]
        for step in range(USUAL_SIZE[1])
    ]
    return {
        "fixed_cost": peer.cost_of(np.zeros(kind.states, np.float32), np.array(fixed, np.float32)),
        "loop_cost": sum(cost for _, cost in islice(closed_loop(peer, kind), EPISODE)),
    }


def timing(peer: Peer, kind: type[Problem], sample_steps: int, least_seconds: float) -> dict[str, float]:
    times = []
    deadline = time.perf_counter() + least_seconds
    for seconds, _ in islice(closed_loop(peer, kind), 1, None):
        times.append(seconds)
        if len(times) >= 3 and time.perf_counter() > deadline:
            break
    median, p99 = (float(seconds) for seconds in np.percentile(times, [50, 99], method="nearest"))
    return {"median_us": median * 1e6, "p99_us": p99 * 1e6, "ns_per_step": median * 1e9 / sample_steps}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", help="python (this library), jax_unroll_N, pytorch_mppi or pytorch_mppi_compiled")
    parser.add_argument("problem", choices=PROBLEMS)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("sizes", nargs="*", help="SAMPLESxHORIZON, besides 2048x100")
    parser.add_argument("--seconds", type=float, default=0.3, help="how long to time each size")
    given = parser.parse_args()
    kind = PROBLEMS[given.problem]

    def report(what: str, figures: dict[str, float]) -> None:
        package = "jax" if given.peer.startswith("jax") else "llvmlite" if given.peer == "python" else "pytorch-mppi"
        name = f"{given.problem}/{what}/{given.peer}{'_cuda' if given.device == 'cuda' else ''}"
        print(json.dumps({"name": name, "label": f"{package} {version(package)}", **figures}), flush=True)

    sizes = [USUAL_SIZE, *(tuple(map(int, size.split("x"))) for size in given.sizes)]
    peers = {(samples, horizon): start(given.peer, kind, samples, horizon, given.device) for samples, horizon in sizes}
    judged = start("python", kind, *USUAL_SIZE, given.device, False) if given.peer == "python" else peers[USUAL_SIZE]
    report("quality", quality(judged, kind))
    for peer in peers.values():
        next(closed_loop(peer, kind))
    print(flush=True)
    sys.stdin.read()
    for (samples, horizon), peer in peers.items():
        report(f"{samples}x{horizon}", timing(peer, kind, samples * horizon, given.seconds))


main()
