"""Finds, builds and runs the programs of a build folder."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from .results import Results

ROOT = Path(__file__).parents[2]
PUBLIC_DATA = Path(os.environ.get("MPPI_DATA_DIR", ROOT.parent / "shared/data"))
CORES = sorted(os.sched_getaffinity(0))


def find(build: Path, pattern: str) -> list[Path]:
    """The programs whose paths in `build` match, brought up to date. A pack has no build files, and is taken as is."""
    if not (build / "build.ninja").exists():
        files = sorted(build.rglob("*"))
        return [file for file in files if file.is_file() and re.fullmatch(pattern, str(file.relative_to(build)))]
    listing = subprocess.check_output(["ninja", "-C", build, "-t", "targets", "all"], text=True)
    names = sorted(re.findall(rf"^(?=(?:{pattern}):)(\S+): \w+_EXECUTABLE_LINKER", listing, re.MULTILINE))
    if names:
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(len(CORES)))
        if subprocess.call(["cmake", "--build", build, "-j", jobs, "--target", *names]) != 0:
            sys.exit("The build failed.")
    return [build / name for name in names]


def run(results: Results, title: str, command: Sequence[str | Path], limit_seconds: int) -> str | None:
    """Gives what the command printed, or None if it failed. Either way that goes to the log."""
    started = time.monotonic()
    done = subprocess.run(
        ["timeout", "--kill-after=5", str(limit_seconds), *command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    results.note(title, done.stdout)
    print(f"{title}: {time.monotonic() - started:.0f} s", flush=True)
    if done.returncode == 0:
        return done.stdout
    reason = f"stopped after {limit_seconds} s" if done.returncode == 124 else f"exit status {done.returncode}"
    failed_tests = sorted(set(re.findall(r"^\[  FAILED  \] (\S+\.[^\s,]+)", done.stdout, re.MULTILINE)))
    results.fail(", ".join([f"{title}: {reason}", *failed_tests]))
    return None


def run_benchmarks(results: Results, program: Path, wanted: str, seconds: float) -> None:
    files = [PUBLIC_DATA / "autorally/autorally_nnet_09_12_2018.npz"] if program.name.startswith("learned") else []
    if not all(file.exists() for file in files):
        results.checks[program.name] = "left out, as MPPI_DATA_DIR does not lead to its network"
        return
    with tempfile.NamedTemporaryFile("r") as out:
        flags = [f"--benchmark_filter={wanted}", f"--benchmark_min_time={seconds}", f"--benchmark_out={out.name}"]
        # The file stays empty where no benchmark matches.
        if run(results, program.name, [program, *files, *flags], 1800) is not None and (text := out.read()):
            for row in json.loads(text)["benchmarks"]:
                results.add({**row, "program": program.name})
