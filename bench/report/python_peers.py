"""Runs ../peers: all get ready at once, and then each is timed while the others wait."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from importlib.util import find_spec
from itertools import cycle, product

from .programs import CORES
from .results import USUAL_SIZE, Results

PROBLEMS = ("cart_pole", "birotor", "drive_on_map", "network")

# Each way to set a peer up, with its sizes besides the usual one. Those that are slow to compile have none.
GPU_SIZES = ["128x100", "16384x100", "1048576x100"]
SETUPS = {
    "cpu": {
        "python": ["200x23", "16384x100"],
        "jax_unroll_1": ["200x23", "16384x100"],
        "pytorch_mppi": ["200x23"],
        "pytorch_mppi_compiled": [],
    },
    "cuda": {
        "python": GPU_SIZES,
        "jax_unroll_10": GPU_SIZES,
        "jax_unroll_100": [],
        "pytorch_mppi": GPU_SIZES,
        "pytorch_mppi_compiled": [],
    },
}
SECONDS_TO_GET_READY = {"cpu": 900, "cuda": 110}


def read_rows(results: Results, process: subprocess.Popen[str], limit_seconds: float) -> None:
    """Reads to an empty line, or to the end."""
    assert process.stdout
    watchdog = threading.Timer(limit_seconds, process.kill)
    watchdog.start()
    while (line := process.stdout.readline()).strip():
        if line.startswith("{"):
            results.add(json.loads(line))
    watchdog.cancel()


def run_python_peers(results: Results, device: str, wanted: str) -> None:
    environment = {**os.environ, "OMP_NUM_THREADS": "1", "TORCHINDUCTOR_COMPILE_THREADS": "1"}
    processes = {}
    for (peer, problem), core in zip(product(SETUPS[device], PROBLEMS), cycle(CORES)):
        who = f"{peer}_cuda" if device == "cuda" else peer
        sizes = [size for size in SETUPS[device][peer] if re.search(wanted, f"{problem}/{size}/{who}")]
        if not sizes and not re.search(wanted, f"{problem}/{USUAL_SIZE}/{who}"):
            continue
        if not find_spec(
            package := "jax" if peer.startswith("jax") else "mppi" if peer == "python" else "pytorch_mppi"
        ):
            results.checks[package] = "left out, as it is not installed"
            continue
        pin = ["taskset", "-c", str(core)] if device == "cpu" else []
        with results.log.open("a") as log:
            processes[f"{problem}, {who}"] = subprocess.Popen(
                [*pin, sys.executable, "-m", "peers", peer, problem, device, *sizes],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=environment,
                text=True,
            )

    started = time.monotonic()
    for process in processes.values():
        read_rows(results, process, max(1, started + SECONDS_TO_GET_READY[device] - time.monotonic()))
    print(f"Python peers got ready: {time.monotonic() - started:.0f} s", flush=True)
    for title, process in processes.items():
        assert process.stdin
        process.stdin.close()
        read_rows(results, process, 60)
        if process.wait() != 0:
            results.fail(f"{title}: " + ("out of time" if process.returncode == -9 else "see the log"))
    print(f"Python peers: {time.monotonic() - started:.0f} s", flush=True)
