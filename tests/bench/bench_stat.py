"""perfroi stat beside perf stat, with the same options."""

import json
import os
import subprocess
from pathlib import Path

from bench_core import EVENTS, FIFOS, pairs
from harness import PERFROI, execute
from timing import heading, medians, row

TOOLS = (PERFROI, "perf")


def first_count(path: str) -> float:
    return float(Path(path).read_text().splitlines()[2].split(",")[0])


def launches(options: str, runs: int) -> list[float]:
    """Milliseconds for each tool, and for `true` alone."""
    commands = [f"{tool} stat -x, -o {index}.csv {options} true" for index, tool in enumerate(TOOLS)]
    execute("hyperfine", "-N", "-w3", f"-r{runs}", "--export-json", "times.json", *commands, "true")
    assert first_count("0.csv") > 0 and first_count("1.csv") > 0
    return [1e3 * found["median"] for found in json.loads(Path("times.json").read_text())["results"]]


def region(tool: object, server: int, client: int, threads: int) -> float:
    """Nanoseconds for an enable and a disable, from a client that knows only the FIFOs."""
    options = f"stat -x, -o gated.csv -e {EVENTS} -D -1 --control fifo:ctl,ack".split()
    command = ["taskset", "-c", server, tool, *options, "taskset", "-c", client, pairs("FIFO"), 3000, 0, 0, threads]
    done = subprocess.run([str(word) for word in command], env=os.environ | FIFOS, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=True)
    assert first_count("gated.csv") > 0
    return float(done.stdout)


def main() -> None:
    heading("perfroi stat")
    us, peer, floor = launches("", 200)
    row("stat true", f"{us:.2f} ms; perf {peer:.2f} ms ({peer / us:.1f}x); true alone {floor:.2f} ms", "2x", peer / us >= 2)
    us, peer, floor = launches("-r 100", 10)
    row("stat -r 100 true, for each run", f"{us / 100:.2f} ms; perf {peer / 100:.2f} ms ({peer / us:.2f}x); true alone {floor:.2f} ms", "no slower", us <= peer)
    for fifo in FIFOS.values():
        Path(fifo).unlink(missing_ok=True)
        os.mkfifo(fifo)
    one, *_, two = 2 * sorted(os.sched_getaffinity(0))
    for name, client, threads in (("one CPU", one, 1), ("two CPUs", two, 1), ("one CPU, 64 threads", one, 64)):
        us, peer = medians(*(lambda tool=tool: region(tool, one, client, threads) for tool in TOOLS))
        row(f"--control region, {name}", f"{us / 1e3:.1f} µs; perf {peer / 1e3:.1f} µs ({peer / us:.2f}x)", "no slower", us <= peer)
