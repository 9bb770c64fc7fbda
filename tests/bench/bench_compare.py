"""What running and comparing cost."""

import shutil

from harness import PERFROI, execute
from made_results import made_region, repeated, save
from timing import heading, medians, row, seconds


def main() -> None:
    heading("Experiments and comparisons")
    peers = {"perf": ["perf", "stat", "-r", 100, "-e", "page-faults", "true"], "hyperfine": ["hyperfine", "-N", "-r", 100, "true"]}
    for name, peer in peers.items():
        if shutil.which(name):
            ours, theirs = medians(
                lambda: seconds(lambda: execute(PERFROI, "run", "-r", 100, "-e", "page-faults", "--", "true")),
                lambda: seconds(lambda: execute(*peer)),
            )
            row(f"100 runs of true, beside {name}", f"{ours * 1e3:.0f} ms against {theirs * 1e3:.0f} ms ({theirs / ours:.2f}x)")

    runs = repeated([[1000 + run * run] for run in range(10)])
    save("large.json", [made_region(f"r{i}", **runs) for i in range(10_000)])
    ours, reading = medians(
        lambda: seconds(lambda: execute(PERFROI, "compare", "--fail-above", "time=5%", "large.json", "large.json")),
        lambda: seconds(lambda: [execute(PERFROI, "report", "--only", "r1", "large.json") for _ in "ab"]),
        rounds=3,
    )
    figures = f"{ours:.2f} s, {ours / reading:.2f}x the time to read both files"
    row("compare 10,000 regions of 10 runs", figures, "within 1.5x", ours < 1.5 * reading)
