"""What one report gathers."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Row = dict[str, Any]  # as in Google Benchmark's JSON

USUAL_SIZE = "2048x100"


def microseconds(row: Row) -> float:
    return float(row["real_time"]) * {"ns": 1e-3, "us": 1, "ms": 1e3, "s": 1e6}[row["time_unit"]]


@dataclass
class Results:
    folder: Path
    rows: dict[str, Row] = field(default_factory=dict)
    checks: dict[str, str] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log = self.folder / "log.txt"
        self.log.write_text("")

    def add(self, row: Row) -> None:
        name = re.sub(r"/(manual_time|real_time|process_time|iterations:\d+|min_time:[\d.]+)", "", row["name"])
        if row.get("error_occurred"):
            self.fail(f"{name}: {row['error_message']}")
            return
        self.rows[name] = row
        (self.folder / "results.json").write_text(json.dumps(self.rows))

    def note(self, title: str, output: str) -> None:
        with self.log.open("a") as log:
            log.write(f"\n==== {title}\n{output}")

    def fail(self, fault: str) -> None:
        print(f"FAILED: {fault}", flush=True)
        self.faults.append(fault)

    def updates(self) -> dict[tuple[str, str], dict[str, Row]]:
        """The timings of closed_loop.hpp and of the peers: who ran each problem at each size."""
        found: dict[tuple[str, str], dict[str, Row]] = {}
        for name, row in self.rows.items():
            if (parts := re.fullmatch(r"(.+)/(\d+x\d+)/([^/]+)", name)) and "p99_us" in row:
                found.setdefault((parts[1], parts[2]), {})[parts[3]] = row
        return found

    def medians(self) -> dict[tuple[str, str], dict[str, float]]:
        return {key: {who: row["median_us"] for who, row in rows.items()} for key, rows in self.updates().items()}
