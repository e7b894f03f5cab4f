"""The Python blocks of the manual run, and so does the `mppi` command."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(("page", "expected"), [("README.md", r"height (1\.00|0\.99)"), ("docs/python.md", "'effort'")])
def test_the_blocks_of_a_page_run_in_order(page, expected, capsys):
    exec("".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)), {})
    assert re.search(expected, capsys.readouterr().out)


def test_the_command_drives_and_reports_errors():
    command = [sys.executable, "-m", "mppi", "navigate", "--start", "1,1,0", "--goal", "2,1", "--csv", "-", "--map"]
    rows = subprocess.check_output([*command, ROOT / "examples/maps/workshop.yaml"], text=True).splitlines()
    assert float(rows[-1].split(",")[rows[0].split(",").index("x")]) == pytest.approx(2, abs=0.2)
    failed = subprocess.run([*command, ROOT / "README.md"], capture_output=True, text=True, check=False)
    assert failed.returncode != 0
    assert "README.md" in failed.stderr
