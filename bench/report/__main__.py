"""Behind `./run bench` and `./run gpu-report`. docs/benchmarks.md has the method."""

import argparse
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

from . import gpu_checks, tables
from .arithmetic import count_arithmetic
from .commands import time_commands
from .pack import pack
from .programs import CORES, find, run_benchmarks
from .python_peers import run_python_peers
from .results import USUAL_SIZE, Results
from .targets import check_quality

# The programs of each part, by their paths in the build folder.
PARTS = {
    "cpu": {
        "bench": r"bench/(?!\S*gpu|real_time)\S*_bench",
        "real-time": "bench/real_time_bench",
        "arithmetic": "",
        "commands": "",
        "peers": "",
    },
    "gpu": {
        "tests": r"tests/\S*_gpu",
        "sanitizer": r"tests/\S*_gpu",
        "bench": r"bench/\S*gpu\S*",
        "peers": r"bench/peers/textbook_cuda",
    },
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run")
    commands = parser.add_subparsers(required=True)
    cpu, gpu = commands.add_parser("cpu", prog="./run bench"), commands.add_parser("gpu", prog="./run gpu-report")
    cpu.set_defaults(device="cpu", parts=["bench", "arithmetic", "commands"], filter=".", pack=None)
    gpu.set_defaults(device="gpu", parts=list(PARTS["gpu"]), filter=f"cuda|^(cart_pole|drive_on_map)/{USUAL_SIZE}/")
    for command, parts in (cpu, PARTS["cpu"]), (gpu, PARTS["gpu"]):
        command.add_argument("--parts", nargs="+", choices=parts, help="default: %(default)s")
        command.add_argument("--filter", metavar="REGEX", help="the rows to time (default: %(default)s)")
        command.add_argument("--programs", metavar="REGEX", default="", help="build and run only these programs")
        command.add_argument("--seconds", type=float, default=0.1, help="least time for a row (default: %(default)s)")
        command.add_argument("--build", metavar="DIR", type=Path, help="default: build/dev")
        command.add_argument("--out", metavar="DIR", type=Path, help="where the report goes")
    gpu.add_argument("--cases", metavar="FILTER", help="the tests to run and to sanitize, as for --gtest_filter")
    gpu.add_argument("--pack", metavar="DIR", type=Path, help="run nothing, but pack it all for another machine")
    return parser.parse_args()


def processor() -> str:
    name = re.search(r"Model name:\s*(.*)", subprocess.check_output(["env", "LC_ALL=C", "lscpu"], text=True))
    return f"{name[1] if name else platform.machine()} ({len(CORES)} cores)"


def graphics_card() -> str:
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    found = subprocess.run(query, capture_output=True, text=True, check=False) if shutil.which(query[0]) else None
    if not found or found.returncode != 0:
        sys.exit("nvidia-smi finds no GPU here. `./run gpu-report --pack DIR` packs the report for another machine.")
    return found.stdout.splitlines()[0].replace(", ", " (driver ") + ")"


def main() -> None:
    given = parse()
    on_gpu = given.device == "gpu"
    machine = f"{graphics_card()} and {processor()}" if on_gpu and not given.pack else processor()
    build = given.build.resolve()
    programs = {part: find(build, rf"(?=\S*(?:{given.programs})){PARTS[given.device][part]}") for part in given.parts}
    if empty := [part for part in given.parts if part != "peers" and PARTS[given.device][part] and not programs[part]]:
        sys.exit(f"{build} has no programs for: {', '.join(empty)}" + (". They need nvcc." if on_gpu else ""))
    if given.pack:
        pack(given.pack, build, sorted({file for part in programs.values() for file in part}), "peers" in programs)
        return

    results = Results(given.out)
    if "tests" in programs:
        gpu_checks.run_tests(results, programs["tests"], given.cases or gpu_checks.CUDA_CASES)
    if "sanitizer" in programs:
        gpu_checks.run_sanitizer(results, programs["sanitizer"], given.cases or gpu_checks.SANITIZED_CASES)
    # Peers are only compared with the library once their quality is.
    wanted = f"{given.filter}|/quality/cpu" if "peers" in programs else given.filter
    for program in (program for part in ("bench", "real-time", "peers") for program in programs.get(part, [])):
        run_benchmarks(results, program, wanted, given.seconds)
    if on_gpu and "bench" in programs and not any("/cuda" in name for name in results.rows):
        results.fail("the library timed nothing on the GPU; the log says why")
    if "arithmetic" in programs:
        count_arithmetic(results, programs.get("bench", []))
    if "commands" in programs:
        time_commands(results, build, given.filter)
    if "peers" in programs:
        run_python_peers(results, "cuda" if on_gpu else "cpu", given.filter)
    check_quality(results)

    summary = tables.summary(results, machine)
    (given.out / "report.md").write_text(summary + tables.details(results), encoding="utf-8")
    print(f"\n{summary}The whole report is {given.out / 'report.md'}, beside results.json and log.txt.")
    sys.exit(1 if results.faults else 0)


main()
