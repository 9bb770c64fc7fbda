"""Past a limit of docs/limits.md comes a clear refusal, within a cap on memory and CPU time."""

import json
import sys
from pathlib import Path

import pytest
from harness import PERFROI, SANITIZED, WORKLOAD, execute, measure, notes

pytestmark = pytest.mark.skipif(SANITIZED, reason="the sanitizers' own memory is past the cap")


def capped(program=PERFROI, mebibytes=256, seconds=3):
    return ["prlimit", f"--as={mebibytes << 20}", f"--cpu={seconds}", program]


def result_with(regions, events=1):
    names = [f"e{i}" for i in range(events)]
    whole = {"format": "perfroi", "version": 1, "source": "perf_event", "exit": {"code": 0}}
    return json.dumps(whole | {"total": {"counters": {name: {"sum": 1} for name in names}}, "regions": regions})


def region_with(path):
    return {"name": path[-1], "path": path, "scope": "thread", "calls": 1, "counters": {}}


INPUTS = {
    "deep.json": lambda: result_with([region_with(["a"] * 100000)]),
    "sparse.json": lambda: result_with([region_with([str(i)]) for i in range(5000)], events=5000),
    "nested.json": lambda: '{"format": "perfroi", "x": ' + "[" * 1000000,
    "line.txt": lambda: "---------- Begin Simulation Statistics ----------\n" + "x" * (5 << 20),
    "wide.txt": lambda: "---------- Begin Simulation Statistics ----------\n"
    + "".join(f"system.s{i} 1\n" for i in range(5000))
    + "---------- End Simulation Statistics   ----------\n",
    "long.set": lambda: "".join(f"m{i} = page-faults + {i}\n" for i in range(5000)),
    "doubling.set": lambda: "m0 = page-faults\n" + "".join(f"m{i + 1} = m{i} + m{i}\n" for i in range(100)),
}
RUN = ["--", "touch", "ran"]
MANY_EVENTS = ",".join(f"page-faults/name=e{i}/" for i in range(65))
REFUSALS = {
    "sweep points": (["run", "--sweep", "a=1..1000000000", "--", "echo", "{a}"], "10,000"),
    "sweep axes": (["run", "--sweep", "a=1..5000", "--sweep", "b=1..5000", "--", "echo", "{a}{b}"], "10,000"),
    "repeats": (["run", "-r", 10**9, *RUN], "100000"),
    "warm-ups": (["run", "--warmup", 10**9, *RUN], "100000"),
    "event name": (["run", "-e", "x" * 100000, *RUN], "512"),
    "events counted": (["run", "-e", MANY_EVENTS, *RUN], "64"),
    "events in stat": (["stat", "-e", MANY_EVENTS, *RUN], "64"),
    "events parsed": (["run", "-e", ",".join(f"r{i:x}" for i in range(1, 20000)), *RUN], "4096"),
    "events sampled": (["run", *(f"--sample=page-faults/name=e{i}/" for i in range(33)), *RUN], "32"),
    "globs": (["run", "--only", "x" * 1024, *RUN], "1023"),
    "formula length": (["run", "--metric", "m=" + "1+" * 50000 + "1", *RUN], "8192"),
    "formula depth": (["run", "--metric", "m=" + "(" * 4000 + "1" + ")" * 4000, *RUN], "64"),
    "formula written out": (["run", "-M", "./doubling.set", *RUN], "8192"),
    "definitions": (["run", "-M", "./long.set", *RUN], "1000"),
    "endless set": (["run", "-M", "/dev/zero", *RUN], "/dev/zero"),
    "name in a script": (["enable", "x" * 4097], "4096"),
    "path in a result": (["report", "deep.json"], "4096"),
    "implied counters": (["report", "sparse.json"], "counters"),
    "nested JSON": (["report", "nested.json"], "nested.json"),
    "endless result": (["report", "/dev/zero"], "/dev/zero"),
    "imported line": (["import", "line.txt"], "4 MiB"),
    "endless import": (["import", "/dev/zero"], "/dev/zero"),
    "raw statistics": (["import", "--stat", "*", "wide.txt"], "1000"),
    "simulated cache": (["sim", "qemu", "--l1d", "1T:8:64", *RUN], "16777216"),
    "probe size": (["probe", "--max-size", "1000T"], "the machine's"),
}


@pytest.mark.parametrize("limit", REFUSALS)
def test_a_refusal_names_the_limit(limit):
    arguments, words = REFUSALS[limit]
    for name in INPUTS.keys() & {str(word).removeprefix("./") for word in arguments}:
        Path(name).write_text(INPUTS[name]())
    message = execute(*capped(), *arguments, status=255 if arguments[0] == "stat" else 125).stderr
    assert words.replace(",", "") in message.replace(",", "") and "out of memory" not in message
    assert len(message) < 2000 and not Path("ran").exists()


@pytest.mark.parametrize(
    "arguments, words",
    [("page-walk --size 1T", "machine"), ("page-walk --size 9999999999T", "size"), ("bandwidth --threads 1025", "1024"), ("matmul --rows 16385", "16384")],
)
def test_a_workload_refuses_before_it_touches_memory(arguments, words):
    done = execute(*capped(WORKLOAD), *arguments.split(), status=None)
    assert done.returncode > 0 and words in done.stderr.replace(",", "")


def test_a_block_stops_growing_at_its_limit(regions):
    """The limit is 1 GiB, or `ulimit -f` if that is less."""
    via = ["prlimit", f"--fsize={4 << 20}", *capped()]
    result = measure("-q", "-e", "page-faults", "--only", "1", "--", regions, "short_names", 1000000, via=via)
    assert len(result["regions"]) == 1 and 900000 < sum(notes(result, "limit").values()) < 1000000


def test_notes_about_names_are_lumped_past_a_thousand(regions):
    strays = notes(measure("-q", "--", regions, "stray_ends", 50000, via=capped()), "end-without-begin")
    assert len(strays) <= 1001 and sum(strays.values()) == 50000 and strays["others"] >= 49000


def test_an_endless_command_on_the_fifo_is_refused_once():
    script = 'import os; os.write(int(os.environ["PERF_CTL_FD"]), b"enter " + b"x" * (20 << 20) + b"\\nenable\\ndisable\\n")'
    result = measure("-q", "--", sys.executable, "-c", script, via=capped())
    assert [r["name"] for r in result["regions"]] == ["roi"] and sum(notes(result, "unknown-verb").values()) == 1
