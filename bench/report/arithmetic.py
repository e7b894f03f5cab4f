"""Counts the arithmetic of a sample-step, from the instructions that a whole update executes with AVX2."""

import math
import re
import subprocess
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

from .programs import run
from .python_peers import PROBLEMS
from .results import USUAL_SIZE, Results

UPDATES = 2  # closed_loop.cpp warms up once, and is given time for one more
ONLY_MOVES = re.compile(r"v(p?(mask)?mov|p?broadcast|p?gather|zero)")
FUSED = re.compile(r"vfn?m(add|sub)")
FLOATING = re.compile(r"v(add|sub|mul|div|sqrt|min|max|rcp|rsqrt)[ps]s")


def executions(dump: str, program: Path) -> Counter[int]:
    """How often callgrind saw each of the program's own addresses."""
    counts: Counter[int] = Counter()
    is_own = False
    for line in re.sub(r"^calls=.*\n.*\n", "", dump, flags=re.MULTILINE).splitlines():
        if line.startswith("ob="):
            is_own = line[3:] == str(program)
        elif is_own and line.startswith("0x"):
            address, count = line.split()
            counts[int(address, 16)] += int(count)
    return counts


def vector_instructions(program: Path) -> dict[int, tuple[str, int]]:
    """The name and the 32-bit lanes of each one that works something out, by its address."""
    listing = subprocess.check_output(["objdump", "--disassemble", "--no-show-raw-insn", program], text=True)
    return {
        int(address, 16): (name, 8 if "%ymm" in operands else 1 if name.endswith("ss") else 4)
        for address, name, operands in re.findall(r"^ *(\w+):\t(v\w+) +(.*)", listing, re.MULTILINE)
        if not ONLY_MOVES.match(name)
    }


def profile(results: Results, program: Path, problem: str) -> str:
    with tempfile.NamedTemporaryFile() as out:
        callgrind = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={out.name}", "--dump-instr=yes"]
        callgrind += ["--dump-line=no", "--compress-pos=no", "--compress-strings=no", "--toggle-collect=*Loop::tick*"]
        flags = [f"--benchmark_filter=^{problem}/{USUAL_SIZE}/AVX2", "--benchmark_min_time=1e-9"]
        run(results, f"arithmetic of {problem}", [*callgrind, program, *flags], 300)
        return Path(out.name).read_text()


def count_arithmetic(results: Results, programs: list[Path]) -> None:
    """For the problems that were timed beside the peers."""
    sample_steps = UPDATES * math.prod(map(int, USUAL_SIZE.split("x")))
    for problem, program in product(PROBLEMS, programs):
        if results.rows.get(f"{problem}/{USUAL_SIZE}/AVX2", {}).get("program") != program.name:
            continue
        counts = executions(profile(results, program, problem), program)
        flop = operations = 0.0
        for address, (name, lanes) in vector_instructions(program).items():
            each = counts[address] * lanes / sample_steps
            operations += each
            flop += each * (2 if FUSED.match(name) else 1 if FLOATING.match(name) else 0)
        results.add({"name": f"{problem}/arithmetic", "flop": flop, "operations": operations})
