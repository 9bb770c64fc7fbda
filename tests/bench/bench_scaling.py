"""Every subcommand that reads or writes results, at a usual size and at ten times that."""

import json
import os
import re
import resource
import sys
from collections.abc import Callable
from pathlib import Path

from harness import PERFROI, ROOT, build, execute
from timing import heading, peak_megabytes, row

sys.path.append(str(ROOT / "tests/integration"))
import simulated  # noqa: E402

# Ten times the input may cost a little over ten times as much: sorting does, and so do caches.
MOST_TIME, MOST_MEMORY = 15, 10
FORMATS = ("table", "csv", "markdown", "latex", "folded", "json", "html", "svg")
VIEWS = ("--self", "--net", "--sort=time", "--stats")

Words = list[object]


def cost(words: Words) -> tuple[float, float]:
    """CPU seconds, which a busy machine changes little, and peak megabytes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    memory = peak_megabytes(PERFROI, *words)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, memory


def scale(label: str, usual: int, words_for: Callable[[int], Words]) -> None:
    small, large = words_for(usual), words_for(10 * usual)
    (time, memory), (more_time, more_memory) = min(cost(small), cost(small)), cost(large)
    if more_time > MOST_TIME * time:
        more_time = min(more_time, cost(large)[0])
    figures = f"{more_time / time:4.1f}x the time ({more_time:.2f} s), {more_memory / memory:3.1f}x the memory ({more_memory:.0f} MB)"
    met = more_time < MOST_TIME * time and more_memory < MOST_MEMORY * memory
    row(label.format(f"{10 * usual:,}"), figures, f"within {MOST_TIME}x and {MOST_MEMORY}x", met)


def with_run_id(text: str, run_id: object) -> str:
    """The result as another measurement, so that `merge` does not leave it out as a copy."""
    return re.sub(r'(?<="id": ")\w+', str(run_id), text, count=1)


def results_of(axis: str, usual: int, run: Callable[[int], Words], reports: list[str]) -> None:
    """Measures a real program that grows along one axis, and gives its results to each reader."""
    scale(f"{{}} {axis}: run", usual, lambda n: ["run", "-o", f"{n}.json", *run(n)])
    result = json.loads(Path(f"{10 * usual}.json").read_text())
    assert len(result.get(axis) or result["regions"][0][axis]) >= 10 * usual
    for options in reports:
        scale(f"{{}} {axis}: report {options}", usual, lambda n: ["report", *options.split(), "-o", "out", f"{n}.json"])
    for n in (usual, 10 * usual):
        Path(f"{n}-again.json").write_text(with_run_id(Path(f"{n}.json").read_text(), "again"))
    for command in ("merge -o out", "compare", "correlate"):
        scale(f"{{}} {axis}: {command.split()[0]}", usual, lambda n: [*command.split(), f"{n}.json", f"{n}-again.json"])


def copies(count: int, text_for: Callable[[int], str]) -> str:
    folder = Path(f"folder{len(os.listdir())}")
    folder.mkdir()
    for index in range(count):
        (folder / f"{index}.json").write_text(with_run_id(text_for(index), index))
    return str(folder)


def files(program: Path) -> None:
    execute(PERFROI, "run", "-o", "one.json", "--param", "n=NUMBER", "--", program, 3, 1)
    one = Path("one.json").read_text()
    plain = one.replace("NUMBER", "1")

    def of_rank(rank: int, job: int) -> str:
        return plain.replace('"settings": {', f'"settings": {{"rank": {rank}, "job": {job}, ')

    def profile(rank: int) -> object:
        return {"event": "page-faults", "pages": [{"address": hex(100 * rank + page), "samples": 1} for page in range(100)]}

    kinds: dict[str, Callable[[int], str]] = {
        "ranks": lambda index: of_rank(index, 1),
        "sampled ranks": lambda index: of_rank(index, 1).replace('"total": {', f'"total": {{"profiles": [{json.dumps(profile(index))}], '),
        "jobs": lambda index: of_rank(0, index),
        "ranks' commands": lambda index: of_rank(index // 2, 1).replace('"command": [', f'"command": ["{index % 2}", '),
        "runs": lambda index: plain,
        "points": lambda index: one.replace("NUMBER", str(index)),
    }
    for kind, text_for in kinds.items():
        scale(f"files of {{}} {kind}: merge", 400, lambda n: ["merge", "-o", "out", copies(n, text_for)])
    scale("files of {} benchmarks: correlate", 100, lambda n: ["correlate", *[copies(n, kinds["runs"])] * 2])


def wide_results() -> None:
    def write_result(count: int, fields: dict[str, object]) -> str:
        Path(f"wide{count}.json").write_text(json.dumps({"format": "perfroi", "version": 1} | fields))
        return f"wide{count}.json"

    def with_parameters(count: int) -> str:
        return write_result(count, {"regions": [{"params": {f"p{i % 256}": i}, "time": {"sum": i}} for i in range(count)]})

    def with_settings(count: int) -> str:
        return write_result(count, {"settings": {f"s{count - i}": i for i in range(count)}})

    scale("{} regions of 256 parameters: report", 1000, lambda n: ["report", "-o", "out", with_parameters(n)])
    scale("{} settings: compare", 10_000, lambda n: ["compare", *[with_settings(n)] * 2])


def imported(dumps: int, *options: str) -> Words:
    Path(f"{dumps}.txt").write_text(simulated.gem5_stretches([100] * (2 * dumps + 1)))
    Path(f"{dumps}.log").write_text(simulated.boundaries(*(f"{verb} r{i}" for i in range(dumps) for verb in ("begin", "end"))))
    return ["import", "-o", "out", *(option.format(dumps) for option in options), f"{dumps}.txt"]


def main() -> None:
    heading("Ten times the input, in CPU time and peak memory")
    program = build(ROOT / "tests/bench/programs/many.c", "-pthread")
    formats = [f"-f {name}" for name in FORMATS]
    some = ["-f csv", "-f html", "--self --net -t -s time"]
    results_of("regions", 500, lambda n: ["--", program, n, 1], [*formats, *VIEWS])
    results_of("threads", 25, lambda n: ["--", program, 20, n], some)
    results_of("runs", 50, lambda n: ["-r", n, "--", program, 10, 1], some)
    results_of("points", 50, lambda n: ["--sweep", f"n={','.join(map(str, range(n)))}", "--", "env", "n={n}", program, 10, 1], some)
    files(program)
    wide_results()
    scale("{} dumps: import --param", 1000, lambda n: imported(n // 2, "--param", "n=1"))
    scale("{} regions: import --log", 1000, lambda n: imported(n, "--log", "{}.log"))
    scale("{} events: list -e", 400, lambda n: ["list", "-e", ",".join(f"r{code:04x}" for code in range(n))])
