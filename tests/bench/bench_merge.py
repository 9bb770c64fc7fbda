"""Merging rank files, beside a Python script that does the same and one that only adds up the sums."""

import json
import os
import random
import re
import sys
from pathlib import Path

from harness import PERFROI, execute
from made_results import counter, made_region, save
from timing import heading, medians, peak_megabytes, row, seconds

EVENTS = ("task-clock", "page-faults", "context-switches")
REGIONS = 10
PEER = """
import collections, json, pathlib, sys
merged = {}
for path in pathlib.Path(sys.argv[1]).iterdir():
    result = json.loads(path.read_bytes())
    who = {key: result["settings"][key] for key in ("rank", "host")}
    for region in result["regions"]:
        into = merged.setdefault(region["name"], {"counters": {}, "threads": []})
        counters = region["counters"] | {"time": region["time"]}
        for name, counter in counters.items():
            total = into["counters"].setdefault(name, {"sum": 0, "buckets": collections.defaultdict(int)})
            total["sum"] += counter["sum"]
            buckets = total["buckets"]
            for pair in (counter.pop("buckets", None) or counter.pop("values")).split():
                value, _, calls = pair.partition(":")
                buckets[value] += int(calls)
        into["threads"].append(who | {"calls": region["calls"], "counters": counters})
pathlib.Path("peer.json").write_text(json.dumps(merged))
"""
SCRIPT = """
import collections, json, pathlib, sys
sums = collections.Counter()
for path in pathlib.Path(sys.argv[1]).iterdir():
    for region in json.loads(path.read_bytes())["regions"]:
        for name, counter in region["counters"].items():
            sums[region["name"], name] += counter["sum"]
print(sums["step0", "page-faults"])
"""


def write_job(folder: str, ranks: int, calls: int) -> None:
    """Each file is in perfroi's own layout, with a histogram for time and for each event."""
    draw = random.Random(1)

    def values() -> list[int]:
        return [int(draw.lognormvariate(9, 0.3)) for _ in range(calls)]

    regions = [made_region(f"step{i}", values(), {event: counter(values()) for event in EVENTS}) for i in range(REGIONS)]
    save("model.json", regions, settings={"rank": "RANK", "ranks": ranks, "job": 1, "host": "HOST"})
    text = execute(PERFROI, "merge", "-q", "-o", "-", "model.json").stdout.replace('"host"', '"rank": RANK, "host"', 1)
    os.mkdir(folder)
    for rank in range(ranks):
        Path(folder, f"{rank}.json").write_text(re.sub(r'(?<="id": ")\w+', str(rank), text).replace("RANK", str(rank)).replace("HOST", f"node{rank // 64}"))


def main() -> None:
    heading(f"Merging rank files of {REGIONS} regions and {len(EVENTS)} events")
    for ranks in (100, 10_000):
        folder = f"job{ranks}"
        write_job(folder, ranks, 200)
        ours, peer, script = medians(
            lambda: seconds(lambda: execute(PERFROI, "merge", "-q", "-o", "all.json", folder)),
            lambda: seconds(lambda: execute(sys.executable, "-c", PEER, folder)),
            lambda: seconds(lambda: execute(sys.executable, "-c", SCRIPT, folder)),
            rounds=3 if ranks < 1000 else 1,
        )
        merged = json.loads(Path("all.json").read_text())["regions"][0]
        theirs = json.loads(Path("peer.json").read_text())["step0"]
        assert len(merged["threads"]) == len(theirs["threads"]) == ranks
        faults, their_faults = merged["counters"]["page-faults"], theirs["counters"]["page-faults"]
        assert faults["sum"] == their_faults["sum"] == int(execute(sys.executable, "-c", SCRIPT, folder).stdout)
        assert faults["buckets"] == " ".join(f"{value}:{calls}" for value, calls in their_faults["buckets"].items())
        figures = f"{ours:.2f} s, {peer / ours:.1f}x Python's speed; {script / ours:.2f}x that of adding the sums alone"
        row(f"{ranks:,} ranks", figures, "2x", peer >= 2 * ours)
        read = sum(path.stat().st_size for path in Path(folder).iterdir()) / 1e6
        written, peak = Path("all.json").stat().st_size / 1e6, peak_megabytes(PERFROI, "merge", "-q", "-o", "all.json", folder)
        figures = f"{peak:.0f} MB, for {read:.0f} MB in and {written:.0f} MB out"
        row(f"{ranks:,} ranks, peak memory", figures, "within 2x the output + 16 MB", peak < 2 * written + 16)
