"""Results made from lists of per-call values, for reports whose right answer must be known."""

import json
import random
import statistics
from collections import Counter
from pathlib import Path

from harness import Json

# Names as a result file spells them, and as a report must show them.
HOSTILE_NAMES = {
    name: name
    for name in ("</script><img src=x>", "<!--<script>", "=cmd()`id`${1}$&", "__proto__", "a.b[0]'\"\\]]>&lt;", "/* insert */", "\\xff\\xc3é漢")
} | {"\x1b[31m\n\uffff": "\\x1b[31m\\x0a\\xef\\xbf\\xbf"}


def bucket_middle(value: int) -> int:
    shift = max(value.bit_length() - 6, 0)
    return (value >> shift << shift) + (1 << shift) // 2


def counter(values: list[int], **fields: object) -> Json:
    coarse = len(set(values)) > 128
    bins = sorted(Counter(map(bucket_middle, values) if coarse else values).items())
    mean = statistics.fmean(values)
    deviation = (sum((value - mean) ** 2 for value in values) / max(len(values) - 1, 1)) ** 0.5
    summary = {"sum": sum(values), "min": min(values), "max": max(values), "mean": mean, "stddev": deviation}
    return summary | {"buckets" if coarse else "values": " ".join(f"{value}:{count}" for value, count in bins)} | fields


def tally(time: list[int], counters: Json | None = None, **fields: object) -> Json:
    return {"calls": len(time), "unclosed": 0, "time": counter(time), "counters": counters or {}} | fields


def repeated(runs: list[list[int]]) -> Json:
    """The fields of a region whose runs had calls of these times."""
    return {"time": [time for run in runs for time in run], "runs": [tally(run) for run in runs]}


def made_region(path: str | list[str], time: list[int], counters: Json | None = None, **fields: object) -> Json:
    names = path.split("/") if isinstance(path, str) else path
    return {"name": names[-1], "path": names, "scope": "thread", "params": {}} | tally(time, counters) | fields


def save(name: str, regions: list[Json], **fields: object) -> Path:
    """Writes a result whose total is that of its outermost regions."""
    outer = [region for region in regions if len(region["path"]) == 1]
    events = list(regions[0]["counters"]) if regions else []
    counters = {event: {"sum": sum(region["counters"][event]["sum"] or 0 for region in outer)} for event in events}
    result = {
        "format": "perfroi",
        "version": 1,
        "source": "perf_event",
        "command": ["./solver"],
        "exit": {"code": 0},
        "events": [{"name": event} for event in events],
        "total": tally([sum(region["time"]["sum"] for region in outer)], counters),
        "regions": regions,
    }
    Path(name).write_text(json.dumps(result | fields))
    return Path(name)


def many_regions(name: str, count: int, calls: int = 200) -> Path:
    """A hundred regions to a parent, each with time and four events, and a histogram of each."""
    draw = random.Random(1)
    shapes = [counter([int(draw.lognormvariate(8 + i % 5, 0.3)) for _ in range(calls)]) for i in range(50)]
    regions = []
    for i in range(count):
        path = [f"phase {i // 100}"] + ([f"kernel {i}"] if i % 100 else [])
        counters = {event: draw.choice(shapes) for event in ("cycles", "instructions", "page-faults", "branches")}
        regions.append(made_region(path, [1], counters) | {"calls": calls, "time": draw.choice(shapes)})
    return save(name, regions)
