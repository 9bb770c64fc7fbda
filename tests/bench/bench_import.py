"""A gigabyte of gem5 statistics: perfroi import beside grep and awk, which users reach for."""

import json
import os
import subprocess
import sys
from pathlib import Path

from harness import PERFROI, ROOT, execute
from timing import heading, medians, peak_megabytes, row, seconds

sys.path.append(str(ROOT / "tests/integration"))
import simulated  # noqa: E402

SIZE = 10**9
INSTRUCTIONS = 123_456


def one_dump(lines: int) -> dict[str, object]:
    stats = simulated.gem5_core(INSTRUCTIONS)
    for name in ("commitStats0.committedControl::IsControl", "branchPred.mispredicted_0::total"):
        stats[f"system.cpu.{name}"] = 1000
    for cache in ("system.cpu.dcache", "system.cpu.icache", "system.l2"):
        stats |= {f"{cache}.demand{kind}::total": 5000 for kind in ("Accesses", "Misses")}
    for tlb in ("dtb", "itb"):
        stats |= {f"system.cpu.mmu.{tlb}.{kind}": 70 for kind in ("rdAccesses", "wrAccesses", "rdMisses", "wrMisses")}
    endings = ("missLatency::total", "avgOccs::cpu.data", "readBursts", "dist::0-3", "hits::total")
    return stats | {f"system.unit{i // 5}.part.{endings[i % 5]}": i * 977 for i in range(lines - len(stats))}


def write_file(lines: int) -> int:
    body = simulated.gem5_dump(one_dump(lines), ticks=10**6, final=-1)
    dumps = SIZE // len(body) // 2 * 2 + 1
    with open("stats.txt", "w") as file:
        for dump in range(dumps):
            file.write(body.replace(" -1 ", f" {(dump + 1) * 10**6} ", 1))
    Path("marks.log").write_text(simulated.boundaries(*["begin step", "end step"] * (dumps // 2)))
    return dumps


def compare(lines: int, *options: str) -> None:
    dumps = write_file(lines)
    size = os.path.getsize("stats.txt")
    ours = [PERFROI, "import", "-o", "result.json", *options, "stats.txt"]
    wanted = r"\.(numCycles|numInsts|IsControl|mispredicted_0::total|demand(Accesses|Misses)::total|(rd|wr)(Accesses|Misses)) "
    script = f"grep -E '{wanted}' stats.txt | awk '/numInsts/ {{ sum += $2 }} END {{ printf \"%.0f\", sum }}'"
    plain = os.environ | {"LC_ALL": "C"}

    def peer() -> None:
        assert int(execute("sh", "-c", script, env=plain).stdout) == dumps * INSTRUCTIONS

    mine, theirs, floor = medians(
        lambda: seconds(lambda: subprocess.run(ours, check=True, stderr=subprocess.DEVNULL)),
        lambda: seconds(peer),
        lambda: seconds(lambda: execute("wc", "-l", "stats.txt")),
        rounds=3,
    )
    memory = peak_megabytes(*ours)
    assert json.loads(Path("result.json").read_text())["total"]["counters"]["instructions"]["sum"] == dumps * INSTRUCTIONS
    title = f"{dumps:,} dumps, {'named by a log' if '--log' in options else 'each a region'}"
    speed = size / mine / 1e6
    figures = f"{speed:,.0f} MB/s in {memory:.0f} MB; {theirs / mine:.1f}x the speed of grep | awk, {floor / mine:.2f}x wc -l"
    row(title, figures, "300 MB/s in 50 MB", speed >= 300 and memory < 50)


def main() -> None:
    heading("Importing 1 GB of gem5 statistics")
    compare(4000, "--log", "marks.log")
    compare(1000, "--param", "cores=1")
