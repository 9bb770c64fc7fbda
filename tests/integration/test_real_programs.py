"""Debian's SQLite, zlib, Pygments, par2 and NetPIPE, counted by perfroi and by `perf stat --control`.

The two count separate runs. System calls repeat exactly; page faults vary a little with the layout.
"""

import argparse
import gzip
import json
import os
import random
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest
from harness import PERFROI, PROGRAMS, build, execute, measure, notes, region, total
from test_clusters import MPIRUN, needs_mpi

WRITES, PAGE_WRITES, READS = (f"syscalls:sys_enter_{name}" for name in ("write", "pwrite64", "read"))
# Runs "$@" under perf, as docs/header.md says. Each process has its own FIFOs and output.
UNDER_PERF = """mkfifo ctl$$ ack$$
PERF_CTL_FIFO=ctl$$ PERF_ACK_FIFO=ack$$ exec perf stat -x, -o perf$$.csv -e "$0" -D -1 --control fifo:ctl$$,ack$$ -- "$@"
"""


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


pytestmark = needs("perf")


@pytest.fixture(scope="module", autouse=True)
def perf_can_count():
    if execute("perf", "stat", "-e", WRITES, "true", status=None).returncode:
        pytest.skip("perf cannot count tracepoints here")


def perf_counts():
    counts = Counter()
    for file in Path().glob("perf*.csv"):
        for fields in (line.split(",") for line in file.read_text().splitlines() if line[:1].isdigit()):
            counts[fields[2]] += int(fields[0])
    assert counts
    return counts


def by_perf(events, *command, launcher=()):
    execute(*launcher, "sh", "-c", UNDER_PERF, events, *command)
    return perf_counts()


def near(count):
    return pytest.approx(count, rel=0.02, abs=8)


def write_input(size):
    words = Path(argparse.__file__).read_bytes().split()
    text = b" ".join(random.Random(1).choices(words, k=size // 2))[:size]
    Path("input").write_bytes(text)
    return text


def test_sqlite():
    fill = "INSERT INTO t WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT 20000) SELECT i, zeroblob(200) FROM n"
    query = "SELECT count(DISTINCT a * 7919 % 10007) FROM t WHERE a > 5 / 2"
    statements = ["PRAGMA synchronous = off", "CREATE TABLE t(a, b)", fill, "CREATE INDEX i ON t(a)", query, query]
    command, events = [build("real_sqlite.c", "-lsqlite3"), *statements], f"page-faults,{PAGE_WRITES}"
    perf, result = by_perf(events, *command), measure("-e", events, "--", *command)
    sql = region(result, "sql")
    assert total(sql, PAGE_WRITES) == perf[PAGE_WRITES] >= os.path.getsize("real.db") // 4096
    assert total(sql, "page-faults") == near(perf["page-faults"])
    inner = {entry["name"]: entry for entry in result["regions"] if entry["path"][:-1] == ["sql"]}
    assert {name: entry["calls"] for name, entry in inner.items()} == Counter(statements)
    assert sum(total(entry, PAGE_WRITES) for entry in inner.values()) == perf[PAGE_WRITES]
    assert total(inner[query], PAGE_WRITES) == 0
    assert "real_sqlite 'PRAGMA synchronous = off' 'CREATE TABLE t(a, b)' 'INSERT" in result["stderr"]


def test_zlib():
    text = write_input(2_000_000)
    program, events = build("real_zlib.c", "-lz"), f"page-faults,{WRITES}"
    perf, result = by_perf(events, program), measure("-e", events, "--", program)
    assert gzip.decompress(Path("input.gz").read_bytes()) == text
    compress, chunk = region(result, "compress"), region(result, "compress/chunk")
    assert (chunk["calls"], chunk["work"]) == (31, len(text))
    # perf also counts the write of `disable`.
    assert total(compress, WRITES) == perf[WRITES] - 1 > 10
    assert total(compress, "page-faults") == near(perf["page-faults"])


def test_zlib_instructions(guest):
    write_input(200_000)
    program = guest.build("real_zlib.c", "-lz")
    guest.execute("sh", "-c", UNDER_PERF, "r8:u", program)
    expected = pytest.approx(perf_counts()["r8:u"], rel=0.001)
    assert total(region(guest.measure("-e", "r8:u", "--", program), "compress"), "r8:u") == expected
    simulated = measure("--sysroot", guest.image / "sysroot", "--", program, command="sim qemu")
    assert total(region(simulated, "compress"), "instructions") == expected


def test_python_through_the_fifos():
    pytest.importorskip("pygments")
    command, events = [sys.executable, "-B", PROGRAMS / "real_python.py", argparse.__file__], f"page-faults,{READS},{WRITES}"
    perf, roi = by_perf(events, *command), region(measure("-e", events, "--", *command), "roi")
    assert total(roi, WRITES) == perf[WRITES] > 10
    # Each of the two reads of an ack may start on either side of the boundary.
    assert total(roi, READS) == pytest.approx(perf[READS], abs=2)
    assert total(roi, "page-faults") == pytest.approx(perf["page-faults"], rel=0.1)


@needs("par2")
def test_openmp():
    write_input(4_000_000)
    marks = build("real_openmp.c", "-shared", "-fPIC")
    script = f"rm -f *.par2; OMP_WAIT_POLICY=passive LD_PRELOAD='{marks}' exec par2 create -qq -t4 -b40 -c200 input"
    perf, result = by_perf("page-faults", "sh", "-c", script), measure("-e", "page-faults", "--", "sh", "-c", script)
    execute("par2", "verify", "-qq", "input")
    parallel, first, others = (region(result, path) for path in ("parallel", "parallel/share", "share"))
    assert parallel["calls"] == first["calls"] >= 40 and len(others["threads"]) == 3
    assert total(parallel, "page-faults") == near(perf["page-faults"])
    assert total(first, "page-faults") + total(others, "page-faults") <= total(parallel, "page-faults")


@needs_mpi
@needs("NPopenmpi")
def test_mpi():
    marks = build("real_mpi.c", "-shared", "-fPIC", compiler="mpicc")
    command = ["env", f"LD_PRELOAD={marks}", "NPopenmpi", "-n", 20, "-p", 0, "-l", 65536, "-u", 1 << 20]
    launcher, events = [*MPIRUN, "--mca", "mpi_yield_when_idle", 1, "-n", 2], f"page-faults,{WRITES}"
    perf = by_perf(events, *command, launcher=launcher)
    execute(*launcher, PERFROI, "run", "-e", events, "--", *command)
    execute(PERFROI, "merge", *Path().glob("perfroi.*.json"))
    result = json.loads(Path("perfroi.json").read_text())
    job, send, receive = (region(result, path) for path in ("job", "job/send", "job/receive"))
    assert job["calls"] == 2 and not notes(result, "missing-ranks")
    assert (send["calls"], send["work"]) == (receive["calls"], receive["work"]) and send["calls"] > 100
    assert total(job, WRITES) == perf[WRITES] - 2  # each rank's `disable`
    assert total(job, "page-faults") == near(perf["page-faults"])
