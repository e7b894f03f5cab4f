"""Packs the GPU report for a machine with no network and no build tools."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .programs import ROOT

# The other machine has its own C run-time, and CUDA's libraries. Its C++ run-time may be too old.
NOT_PACKED = re.compile(r"lib(c|m|dl|rt|pthread|cuda|cudart|curand)\.so")
PYTORCH_MPPI = ("pytorch-mppi", "arm-pytorch-utilities", "pytorch-seed")

SCRIPT = """#!/bin/sh
# Takes the arguments of `./run gpu-report`.
set -e
here=$(mktemp -d)
trap 'rm -rf "$here"' EXIT
tar -xJf "$(dirname "$0")/pack.tar.xz" -C "$here"
toolkit=$(dirname "$(readlink -f "$(command -v nvcc || echo /usr/local/cuda/bin/nvcc)")")/..
ln -s "$toolkit"/lib64/libcurand.so.* "$here/lib"  # only this one: JAX and PyTorch bring the others
export PATH="$PATH:$toolkit/bin" PYTHONPATH="$here/python" MPPI_SOURCE_DIR="$here/source"
export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$here/lib"
"${PYTHON:-python3}" -m report gpu --build "$here/build" --out gpu-report "$@"
"""


def pack(folder: Path, build: Path, programs: list[Path], with_peers: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(scratch)
        (stage / "lib").mkdir()
        for program in programs:
            copy = stage / "build" / program.relative_to(build)
            copy.parent.mkdir(parents=True, exist_ok=True)
            subprocess.run(["strip", "-o", copy, program], check=True)
            for name, path in re.findall(r"(\S+) => (/\S+)", subprocess.check_output(["ldd", program], text=True)):
                if not NOT_PACKED.match(name):
                    shutil.copy(path, stage / "lib" / name)
        for package in "report", "peers":
            shutil.copytree(ROOT / "bench" / package, stage / "python" / package)
        for read_by_tests in "tests", "examples/maps":
            shutil.copytree(ROOT / read_by_tests, stage / "source" / read_by_tests)
        if with_peers:
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
            subprocess.run([*pip, "--target", stage / "python", *PYTORCH_MPPI], check=True)
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "-I", "xz -2", "-cf", folder / "pack.tar.xz", "-C", stage, "."], check=True)
    (folder / "run").write_text(SCRIPT)
    (folder / "run").chmod(0o755)
    print(f"Packed {(folder / 'pack.tar.xz').stat().st_size / 1e6:.1f} MB. On the other machine: {folder}/run")
