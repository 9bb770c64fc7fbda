"""How often the gate is right about real programs."""

import re
from collections import Counter

from harness import PERFROI, build, execute
from timing import heading, row

TRIES = 100
STEPS = 1_000_000


def count_outcomes(regions: int, factor: float, limit: str, tries: int, *options: object) -> tuple[Counter[int], str]:
    """B's first region does `factor` times the work; all regions together take about a millisecond."""
    steps = STEPS // regions
    a = [build("busy_regions.c"), regions, steps, steps]
    gate_options = ["-e", "page-faults", "--fail-above", f"time={limit}", *options]
    command = [PERFROI, "compare", *gate_options, "--", *a, "--", *a[:-1], round(steps * factor)]
    comparisons = [execute(*command, status=None, timeout=700) for _ in range(tries)]
    statuses = Counter(done.returncode for done in comparisons)
    assert set(statuses) <= {0, 1, 2}, statuses
    runs = sorted(int(re.findall(r"\((\d+) runs\)", done.stdout)[0]) for done in comparisons)
    verdicts = f"of {tries}: {statuses[1]} fail, {statuses[2]} undecided, {statuses[0]} pass"
    return statuses, f"{verdicts}; median {runs[tries // 2]} runs, max {runs[-1]}"


def main() -> None:
    heading("A gate on wall time, with two real commands that take turns until it decides")
    for regions in (1, 100):
        statuses, figures = count_outcomes(regions, 1, "5%", TRIES)
        met = statuses[1] <= TRIES // 100 and statuses[0] >= 0.9 * TRIES
        row(f"itself, limit 5%, regions: {regions}", figures, "at most 1 fails, at least 90 pass", met)
        statuses, figures = count_outcomes(regions, 1.1, "5%", TRIES // 4)
        row(f"10% more in one region of {regions}", figures, "at most 1 passes", statuses[0] <= 1)
    statuses, figures = count_outcomes(100, 1, "0%", TRIES, "--max-runs", 80)
    row("itself, 100 regions, limit 0%, 80 runs", figures, "at most 1 fails", statuses[1] <= TRIES // 100)
