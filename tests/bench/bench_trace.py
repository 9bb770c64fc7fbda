"""What --trace adds to a region, and that ten million calls all reach the file."""

import os
import subprocess

from bench_core import EVENTS, pairs
from harness import PERFROI, measure
from timing import heading, medians, row, seconds

CALLS = 10_000_000


def region_cost(*options: str) -> float:
    return float(measure("-q", "-e", EVENTS, *options, "--", pairs("THREAD"), CALLS - 1, 0, 0, 1)["stdout"])


def count_slices(found: list[int]) -> None:
    report = f"{PERFROI} report --format trace result.json | grep -c '\"ph\":\"X\"'"
    found.append(int(subprocess.check_output(report, shell=True)))


def main() -> None:
    heading("Traces")
    plain, traced = medians(region_cost, lambda: region_cost("--trace"), rounds=3)
    row("a traced region", f"{traced:.1f} ns; untraced {plain:.1f} ns ({traced / plain:.2f}x)", "at most 2x", traced <= 2 * plain)
    found: list[int] = []
    took = seconds(lambda: count_slices(found))
    size = os.path.getsize("result.json.trace") / CALLS
    row("ten million calls", f"{found[0]:,} in the report, in {took:.1f} s; {size:.1f} bytes a call", "none lost", found[0] == CALLS)
