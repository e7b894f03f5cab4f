"""What the library is held to: its speed against each target, and that the peers solved the same problems."""

from collections.abc import Iterator
from typing import NamedTuple

from .results import USUAL_SIZE, Results, microseconds

ONE_THREAD = ("AVX-512", "AVX2", "NEON", "SSE4")  # the widest first
OVER_TEXTBOOK = {
    USUAL_SIZE: {"AVX2": 18, "AVX-512": 35},
    "200x23": {"AVX2": 10, "AVX-512": 18},
    "50000x150": {"AVX2": 16, "AVX-512": 30},
}
FIXED_COST_TOLERANCE = 1e-3
LOOP_COST_MARGIN = 1.3  # one swing-up in ten, by any contender, takes an extra swing and costs this much more


class Gap(NamedTuple):
    path: str
    measured: float
    target: float
    unit: str = "×"

    @property
    def share(self) -> float:
        """Of the target's speed."""
        return self.target / self.measured if self.unit in (" µs", "× the time") else self.measured / self.target


def one_thread(times: dict[str, float]) -> float | None:
    return next((times[who] for who in ONE_THREAD if who in times), None)


def cpu_gaps(problem: str, size: str, times: dict[str, float]) -> Iterator[Gap]:
    for who, target in OVER_TEXTBOOK.get(size, {}).items():
        if who in times and "textbook" in times:
            yield Gap(f"{who} against the textbook loop", times["textbook"] / times[who], target)
    if not (ours := one_thread(times)):
        return
    for peer in "jax", "pytorch_mppi":
        if setups := [time for who, time in times.items() if who.startswith(peer) and not who.endswith("cuda")]:
            yield Gap(f"against {peer}", min(setups) / ours, 2 if problem == "network" else 10)
            if "python" in times:
                yield Gap(f"Python against {peer}", min(setups) / times["python"], 10 if peer == "jax" else 30)
    if "python" in times:
        yield Gap("Python against C++", times["python"] / ours, 1.25, "× the time")


def gpu_gaps(problem: str, size: str, times: dict[str, float]) -> Iterator[Gap]:
    if "cuda" not in times or problem not in ("cart_pole", "birotor", "drive_on_map"):
        return
    if size == USUAL_SIZE:
        yield Gap("CUDA", times["cuda"], 30, " µs")
        if "python_cuda" in times:
            yield Gap("CUDA, Python against C++", times["python_cuda"] / times["cuda"], 1.25, "× the time")
        if peers := {who: time for who, time in times.items() if who.endswith("_cuda") and who != "python_cuda"}:
            best = min(peers, key=lambda who: peers[who])
            yield Gap(f"CUDA against {best}", peers[best] / times["cuda"], 4)
    if size == "1048576x100":
        yield Gap("CUDA", 1048576 * 100 / times["cuda"] / 1e3, 100, " G steps/s")


def gpu_condition_gaps(results: Results) -> Iterator[Gap]:
    def compare(path: str, rows: tuple[str, str], figure: str, target: float) -> Iterator[Gap]:
        first, second = (results.rows.get(f"{problem}/{USUAL_SIZE}/cuda") for problem in rows)
        if first and second:
            yield Gap(path, first[figure] / second[figure], target, "× the time")

    yield from compare("CUDA, four iterations against one", ("cart_pole+4_iterations", "cart_pole"), "median_us", 3)
    paced = "drive_on_large_map+at_1_khz"
    replaced = (f"{paced}_while_maps_are_replaced", paced)
    yield from compare("CUDA, 99th percentile while maps are replaced", replaced, "p99_us", 1.5)
    if row := results.rows.get("device_batch_of_8192/256x32/cuda"):
        yield Gap("DeviceBatch, 8192 × 256 × 32", row["G_steps_per_s"], 60, " G steps/s")


def thread_gaps(results: Results) -> Iterator[Gap]:
    others = []
    for (problem, size), times in results.medians().items():
        if (ours := one_thread(times)) and "two_threads" in times:
            gap = Gap(f"{problem}, {size}, two threads against one", ours / times["two_threads"], 1)
            if size == USUAL_SIZE:
                yield gap._replace(target=1.8)
            else:
                others.append(gap)
    yield from sorted(others, key=lambda gap: gap.share)[:3]  # the rest would crowd the table


def map_change_gaps(results: Results) -> Iterator[Gap]:
    for who in (*ONE_THREAD[:3], "cuda"):
        rows = [results.rows.get(f"{problem}/{USUAL_SIZE}/{who}") for problem in ("drive_on_map", "drive_on_new_map")]
        if rows[0] and rows[1]:
            update, both = rows[0]["median_us"], rows[1]["median_us"]
            yield Gap(f"a changed 400 × 400 map, {who}, against one update", max(both - update, 1), update, " µs")


def inference_gaps(results: Results) -> Iterator[Gap]:
    for name, row in results.rows.items():
        if row.get("program") == "sampled_bench" and "speedup" in row:
            yield Gap(f"`{name}` against a scalar loop", row["speedup"], 10)
    ours, iteration = results.rows.get("first_exit_grid/unit_cost/300"), results.rows.get("value_iteration_grid/300")
    if ours and iteration:
        yield Gap("a 300 × 300 grid against value iteration", microseconds(iteration) / microseconds(ours), 5)


def gaps(results: Results) -> list[Gap]:
    """The furthest from its target first."""
    found = [*thread_gaps(results), *gpu_condition_gaps(results), *map_change_gaps(results), *inference_gaps(results)]
    for (problem, size), times in results.medians().items():
        for gap in (*cpu_gaps(problem, size, times), *gpu_gaps(problem, size, times)):
            found.append(gap._replace(path=f"{problem}, {size}, {gap.path}"))
    return sorted(found, key=lambda gap: gap.share)


def check_quality(results: Results) -> None:
    for name, row in results.rows.items():
        problem, is_quality, who = name.partition("/quality/")
        # pytorch-mppi always charges for effort, as the library does with control_cost = 1.
        like = "cpu_with_effort" if who.startswith("pytorch") or who == "cpu_with_effort" else "cpu"
        if is_quality and (ours := results.rows.get(f"{problem}/quality/{like}")):
            if not abs(row["fixed_cost"] / ours["fixed_cost"] - 1) <= FIXED_COST_TOLERANCE:
                results.fail(f"{name}: fixed controls cost {row['fixed_cost']:.6g}, not {ours['fixed_cost']:.6g}")
            low, high = ours["lowest_loop_cost"], ours["highest_loop_cost"]
            if not low / LOOP_COST_MARGIN <= row["loop_cost"] <= high * LOOP_COST_MARGIN:
                results.fail(f"{name}: an episode cost {row['loop_cost']:.5g}, not about {low:.5g} to {high:.5g}")
