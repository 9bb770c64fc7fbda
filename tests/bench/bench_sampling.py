"""From launch to printed hot spots, beside perf record and perf report; and the shares' accuracy."""

import json
import re
from functools import partial
from pathlib import Path

from harness import PERFROI, build, execute, region
from timing import heading, medians, row, seconds

# Spares perf record its second of waiting at the end, and a pass over its file.
TUNED = ("--no-buildid", "--no-buildid-cache", "--no-bpf-event")


def compare(label: str, command: tuple[object, ...], hottest: str, ours: str, theirs: str) -> None:
    def perfroi() -> None:
        done = execute(PERFROI, "run", "-o", "result.json", *ours.split(), "--", *command)
        assert re.search(rf"\d% .* {hottest} ", done.stderr)

    def perf(*tuning: str) -> None:
        execute("perf", "--buildid-dir", "cache", "record", "-o", "perf.data", *tuning, *theirs.split(), "--", *command)
        done = execute("perf", "--buildid-dir", "cache", "report", "-i", "perf.data", "--stdio", "--no-inline")
        assert re.search(rf"\d% .* {hottest}\b", done.stdout)

    actions = (lambda: execute(*command), perfroi, perf, lambda: perf(*TUNED))
    alone, *others = medians(*(partial(seconds, action) for action in actions), rounds=3)
    mine, plain, tuned = (1e3 * (other - alone) for other in others)
    (outside,) = json.loads(Path("result.json").read_text())["total"]["profiles"]
    figures = f"{1e3 * alone:.0f} ms +{mine:.0f}, {outside['lost']} lost; perf +{plain:.0f}: {mine / plain:.2f}x"
    row(label, f"{figures}; tuned +{tuned:.0f}: {mine / tuned:.2f}x", "at most 0.5x perf", mine <= plain / 2)


def shares(program: Path) -> None:
    execute(PERFROI, "run", "-o", "result.json", "--sample", "cpu-clock", "--", program, "shares", 6000)
    (profile,) = region(json.loads(Path("result.json").read_text()), "mixed")["profiles"]
    found = [
        100 * sum(spot["events"] for spot in profile["spots"] if spot.get("function") == name) / profile["events"]
        for name in ("three_quarters", "one_quarter")
    ]
    figures = f"{found[0]:.1f}% and {found[1]:.1f}% of {profile['samples']} samples"
    row("shares of 75% and 25%", figures, "within 3 points", max(abs(found[0] - 75), abs(found[1] - 25)) <= 3)


def main() -> None:
    heading("Sampling: extra time from launch to printed hot spots")
    program = build("sampled.c", "-pthread")
    clock, faults = ("--sample cpu-clock", "-e cpu-clock -F 4000"), ("--sample faults", "-e faults -c 1")
    compare("cpu-clock, a short run", (program, "shares", 100), "three_quarters", *clock)
    compare("cpu-clock, a longer run", (program, "shares", 2000), "three_quarters", *clock)
    stacks = (f"{clock[0]} --sample-stacks", f"{clock[1]} --call-graph dwarf")
    compare("cpu-clock with DWARF stacks", (program, "shares", 2000), "three_quarters", *stacks)
    compare("100,000 page faults, each sampled", (program, "refault", 100_000), "refault", *faults)
    shares(program)
