"""Reading, reporting and writing large results, beside jq and Python's json on the same file."""

import json
import random
import sys
from pathlib import Path

from harness import PERFROI, Json, execute
from timing import heading, medians, peak_megabytes, row, seconds

EVENTS = ["task-clock", "page-faults", "context-switches"]
CORRELATE = """
import json, statistics, sys
a, b = ({"/".join(r["path"]): r["counters"] | {"time": r["time"]} for r in json.load(open(f))["regions"]} for f in sys.argv[1:])
for event in next(iter(a.values())):
    pairs = {name: (a[name][event]["sum"], b[name][event]["sum"]) for name in a if name in b}
    print(event, statistics.correlation(*zip(*pairs.values())))
    for name, (x, y) in sorted(pairs.items(), key=lambda item: -abs(item[1][1] / item[1][0] - 1)):
        print(f"{name:40} {x:12,} {y:12,} {y / x:.3f} {y / x - 1:+.1%}")
"""


def tally(chance: random.Random) -> Json:
    def counter(bins: int) -> Json:
        values = sorted(chance.sample(range(100_000), bins))
        figures = {"sum": sum(values), "min": values[0], "max": values[-1], "mean": sum(values) / bins}
        return figures | {"stddev": chance.random(), "count": bins, "values": " ".join(f"{v}:1" for v in values)}

    return {"calls": 40, "time": counter(40), "counters": {event: counter(4) for event in EVENTS}}


def make(name: str, regions: int, threads: int) -> None:
    chance = random.Random(1)
    entries = [
        {"path": [f"group{index // 100}", f"region{index}"], **tally(chance)}
        | {"threads": [{"pid": 1, "tid": tid, **tally(chance)} for tid in range(threads)]}
        for index in range(regions)
    ]
    head = {"format": "perfroi", "version": 1, "events": [{"name": event} for event in EVENTS]}
    Path("made.json").write_text(json.dumps(head | {"total": tally(chance), "regions": entries}))
    execute(PERFROI, "report", "-o", name, "made.json")


def compare(label: str, regions: int, threads: int) -> None:
    make("in.json", regions, threads)
    table = [PERFROI, "report", "in.json"]
    rewrite = [*table, "-o", "out.json"]
    jq_table = ["jq", "-r", ".regions[] | [.name, .calls, .time.sum, .counters[].sum] | @tsv", "in.json"]
    python = [sys.executable, "-c", "import json; json.dump(json.load(open('in.json')), open('peer.json', 'w'))"]
    for command in (table, jq_table):
        assert f"region{regions - 1}" in execute(*command).stdout
    for path, ours, peer, name in (("table", table, jq_table, "jq"), ("read and write", rewrite, python, "Python")):
        mine, theirs = medians(lambda: seconds(lambda: execute(*ours)), lambda: seconds(lambda: execute(*peer)), rounds=3)
        memory = f"{peak_megabytes(*ours):.0f} MB against {peak_megabytes(*peer):.0f}"
        row(f"{label}: {path}", f"{mine * 1e3:.1f} ms, {theirs / mine:.1f}x {name}'s speed; {memory}", "2x", theirs >= 2 * mine)
    assert json.loads(Path("out.json").read_text()).keys() == json.loads(Path("peer.json").read_text()).keys()


def correlate(regions: int) -> None:
    make("in.json", regions, 1)
    ours, peer = [PERFROI, "correlate", "in.json", "in.json"], [sys.executable, "-c", CORRELATE, "in.json", "in.json"]
    for command in (ours, peer):
        assert f"region{regions - 1}" in execute(*command).stdout
    mine, theirs = medians(lambda: seconds(lambda: execute(*ours)), lambda: seconds(lambda: execute(*peer)), rounds=3)
    memory = f"{peak_megabytes(*ours):.0f} MB against {peak_megabytes(*peer):.0f}"
    row(f"{regions:,} regions: correlate", f"{mine * 1e3:.1f} ms, {theirs / mine:.1f}x Python's speed; {memory}", "2x", theirs >= 2 * mine)


def main() -> None:
    heading("Reports")
    compare("10 regions", 10, 1)
    compare("10,000 regions", 10_000, 1)
    compare("4,096 threads", 1, 4096)
    correlate(10_000)
