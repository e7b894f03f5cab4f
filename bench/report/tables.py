"""Writes the results as Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from .results import USUAL_SIZE, Results, Row, microseconds
from .targets import gaps

# What Google Benchmark puts in every row. The rest are a benchmark's own counters.
STANDARD = {"family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads", "iterations"}
STANDARD |= {"real_time", "cpu_time"}


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def duration(micro: float) -> str:
    scale, unit = (1e6, "s") if micro >= 1e6 else (1e3, "ms") if micro >= 1e3 else (1, "µs")
    return f"{number(micro / scale)} {unit}"


def table(title: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    if not (body := list(rows)):
        return ""
    return f"## {title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *body]) + "\n"


def side_by_side(results: Results, title: str, on_gpu: bool) -> str:
    lines = {
        key: cells
        for key, rows in results.updates().items()
        if (cells := {who: duration(row["median_us"]) for who, row in rows.items() if who.endswith("cuda") == on_gpu})
    }
    columns = list(dict.fromkeys(who for cells in lines.values() for who in cells))
    rows = ([*key, *(cells.get(who, "") for who in columns)] for key, cells in lines.items())
    return table(title, ["Problem", "Samples × steps", *columns], rows)


def in_detail(results: Results) -> str:
    head = [
        "Problem",
        "Samples × steps",
        "Who",
        "ns a sample-step",
        "Median",
        "99th percentile",
        "Construction",
        "Heap",
    ]
    rows = (
        [problem, size, who, number(row["ns_per_step"]), duration(row["median_us"]), duration(row["p99_us"])]
        + (
            [duration(row["construction_us"]), f"{row['heap_bytes'] / 1e3:,.0f} kB"]
            if "heap_bytes" in row
            else ["", ""]
        )
        for (problem, size), timed in results.updates().items()
        for who, row in timed.items()
    )
    return table("Each update in detail", head, rows)


def quality(results: Results) -> str:
    def spread(row: Row) -> str:
        seeds = row.get("iterations", 1)
        return f"{number(row['lowest_loop_cost'])} to {number(row['highest_loop_cost'])} ({seeds})" if seeds > 1 else ""

    rows = (
        [*name.split("/quality/"), f"{row['fixed_cost']:.2f}", number(row["loop_cost"]), spread(row)]
        for name, row in sorted(results.rows.items())
        if "/quality/" in name
    )
    return table("Quality", ["Problem", "Who", "Cost of fixed controls", "Cost of an episode", "Range (seeds)"], rows)


def share_of_peak(results: Results) -> str:
    def rows() -> Iterator[list[str]]:
        for (problem, size), timed in results.updates().items():
            counted = results.rows.get(f"{problem}/arithmetic")
            for who, row in timed.items():
                peaks = [peak for name, peak in results.rows.items() if name.startswith(f"peak/{who}/")]
                if counted and peaks and size == USUAL_SIZE:
                    cells = [problem, who]
                    for what in "flop", "operations":
                        limit = max(peak[f"{what}_per_s"] for peak in peaks) / 1e9
                        cells += [
                            number(counted[what]),
                            f"{counted[what] / row['ns_per_step'] / limit:.0%} of {limit:.0f} G/s",
                        ]
                    yield cells

    head = ["Problem", "Who", "Flop", "Share of the peak", "Operations of any kind", "Share of the peak"]
    return table(f"The arithmetic of a sample-step at {USUAL_SIZE}", head, rows())


def other_paths(results: Results) -> str:
    def counters(row: Row) -> str:
        own = {key: value for key, value in row.items() if key not in STANDARD and isinstance(value, int | float)}
        return ", ".join(f"{key} {number(value)}" for key, value in own.items())

    shown = {f"{problem}/{size}/{who}" for (problem, size), rows in results.updates().items() for who in rows}
    rows = (
        [f"`{name}`", duration(microseconds(row)), counters(row)]
        for name, row in results.rows.items()
        if name not in shown and not re.search("/quality/|/arithmetic$|^peak/", name)
    )
    return table("Other paths", ["Path", "Time", "Figures"], rows)


def summary(results: Results, machine: str) -> str:
    ranked = (
        [gap.path, number(gap.measured) + gap.unit, number(gap.target) + gap.unit, f"{gap.share:.0%}"]
        for gap in gaps(results)
    )
    return (
        f"# Benchmarks on {machine}\n\n"
        + table("Faults", ["Fault"], ([fault] for fault in results.faults))
        + table("Checks", ["Check", "Result"], results.checks.items())
        + table("Against the targets, worst first", ["Path", "Measured", "Target", "Reached"], ranked)
        + side_by_side(results, "An update on the GPU, from call to command (median)", on_gpu=True)
    )


def details(results: Results) -> str:
    on_cpu = side_by_side(results, "An update on the CPU (median)", on_gpu=False)
    return on_cpu + share_of_peak(results) + quality(results) + other_paths(results) + in_detail(results)
