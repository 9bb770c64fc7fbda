"""The daemon at scale. Every count is checked against the pages that the targets touched."""

import json
import os
import resource
import shutil
import socket
import statistics
import tempfile
import time
from pathlib import Path

from daemons import Site, Target, children_of, eventually, stat_of
from harness import PERFROI, ROOT, Json, build, region, total
from timing import heading, medians, row, seconds


def is_exact(result: Json, path: str, calls: int, pages: int) -> bool:
    found = region(result, path)
    return (found["calls"], total(found, "page-faults")) == (calls, calls * pages)


def kibibytes(pid: int, field: str) -> int:
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


def cpu_seconds(site: Site) -> float:
    """Of the daemon, its workers, and the children that wrote their checkpoints."""
    pids = [site.daemon.pid, *children_of(site.daemon.pid)]
    own = sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in pids) / 1e9
    return own + sum(int(ticks) for pid in pids for ticks in stat_of(pid)[13:15]) / os.sysconf("SC_CLK_TCK")


def many_targets(site: Site) -> None:
    targets = [site.spawn() for _ in range(500)]
    for index, target in enumerate(targets):
        target.tell("faults", 20, index % 8)
    assert all(target.stdout.readline() for target in targets)
    status = seconds(lambda: site.ask("status"))
    workers = children_of(site.daemon.pid)
    each = sum(kibibytes(pid, "Pss") for pid in workers) / len(workers)
    flush = seconds(site.stop)
    exact = all(is_exact(site.files(target.pid)[0], "work", 20, index % 8) for index, target in enumerate(targets))
    figures = f"{each:.0f} KiB a target; status {status:.2f} s, stop {flush:.2f} s"
    row("500 targets at once", figures, "exact", exact and len(workers) == 500)


def one_target(site: Site, title: str, verb: str, count: int) -> None:
    target = site.spawn()
    took = seconds(lambda: target.do(verb, count, 2))
    result = site.finish(target)
    if verb == "names":
        exact = [(r["calls"], total(r, "page-faults")) for r in result["regions"]] == [(1, 2)] * count
    else:
        exact = is_exact(result, "thread", count, 2)
    row(title, f"{took:.2f} s, {took / count * 1e6:.0f} us each", "exact", exact)


def unprivileged(served: Path) -> None:
    title = "2,000 threads, unprivileged, ulimit -n 1024"
    options = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))}
    if not os.geteuid():
        options |= {"user": 65534, "group": 65534, "extra_groups": []}
    with tempfile.TemporaryDirectory() as public:
        os.chmod(public, 0o755)
        with Site(Path(shutil.copy(PERFROI, public)), Path(shutil.copy(served, public)), cwd=public, **options) as site:
            site.start()
            one_target(site, title, "threads", 2000)


def first_region(site: Site) -> None:
    def median_of(target: Target) -> float:
        return statistics.median(target.do("first") for _ in range(200)) / 1e3

    served = site.spawn()
    launched = site.spawn(PERFROI, "run", "-q", "-o", site.root / "run.json", "--", site.served)
    ours, under_run = medians(lambda: median_of(served), lambda: median_of(launched))
    assert region(site.finish(served), "first")["calls"] == 1000 and not launched.end()
    row("a thread's first region", f"{ours:.0f} us, {ours / under_run:.2f}x that under run", "under 300 us", ours < 300)


def idle(site: Site) -> None:
    target = site.spawn()
    target.do("spin", 1)
    time.sleep(1.5)
    before = cpu_seconds(site)
    time.sleep(5)
    used = cpu_seconds(site) - before
    calls = target.do("halt")
    exact = region(site.finish(target), "outer")["calls"] == calls
    figures = f"{used / 5:.4%} of a CPU, checkpoints included, over {3 * calls / 1e6:.0f} million regions"
    row("the daemon, while a target runs thread regions", figures, "under 0.1%", exact and used < 0.005)


def orphaned(site: Site) -> None:
    def nanoseconds_each() -> float:
        start = time.perf_counter()
        target.do("spin", 1)
        time.sleep(0.5)
        return 1e9 / (3 * target.do("halt")) * (time.perf_counter() - start)

    target = site.spawn()
    measured = nanoseconds_each()
    site.daemon.kill()
    eventually(lambda: not target.do("joined"))
    after = nanoseconds_each()
    row("a region after the daemon's SIGKILL", f"{after:.0f} ns, {after / measured:.2f}x before", "no slower", after <= measured)


def large_snapshot(site: Site) -> None:
    target = site.spawn()
    target.do("names", 10000, 0)
    snapshot = site.spawn(PERFROI, "snapshot", "-q", "-o", site.root / "large.json", target.pid)
    start, slowest = time.perf_counter(), 0
    while snapshot.poll() is None:
        slowest = max(slowest, target.do("process", 10, 0))
    took = time.perf_counter() - start
    assert len(json.loads((site.root / "large.json").read_text())["regions"]) >= 10000
    site.finish(target)
    figures = f"{took * 1e3:.0f} ms; the target's slowest process region meanwhile {slowest / 1e6:.1f} ms"
    row("a snapshot of 10,000 regions", figures)


def come_and_go(site: Site) -> None:
    parent = site.spawn()

    def memory_after(count: int) -> int:
        parent.do("children", count, 3)
        eventually(lambda: len(children_of(site.daemon.pid)) == 1)
        return kibibytes(site.daemon.pid, "Anonymous")

    early, start = memory_after(1000), time.perf_counter()
    late, took = memory_after(9000), time.perf_counter() - start
    results = [json.loads(path.read_text()) for path in site.results.glob("*.json")]
    exact = sum(is_exact(result, "child", 1, 3) for result in results if result["regions"]) == 10000
    figures = f"{early} KiB after 1,000, {late} KiB after all; {took / 9:.2f} ms each"
    row("10,000 targets that come and go", figures, "exact, flat", exact and late <= early + 64)


def server(site: Site) -> None:
    program, rounds, batch = build(ROOT / "examples/server.c", "-levent"), 5, 5000

    def load(port: int) -> float:
        with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
            start = time.perf_counter()
            for _ in range(batch):
                connection.sendall(b"GET /hello HTTP/1.1\r\nHost: localhost\r\n\r\n")
                assert connection.recv(4096).endswith(b"hello\n")
            return (time.perf_counter() - start) / batch

    measured, alone = site.spawn(program), site.spawn(program, env={})
    ports = [int(process.stdout.readline().rpartition(":")[2]) for process in (measured, alone)]
    with_us, without = medians(lambda: load(ports[0]), lambda: load(ports[1]), rounds=rounds)
    exact = region(site.snapshot(measured), "hello")["calls"] == rounds * batch
    row("the example server's shortest request", f"{with_us * 1e6:.1f} us, {with_us / without:.2f}x unmeasured", "exact", exact)


def main() -> None:
    heading("The daemon")
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    for scenario in (many_targets, first_region, idle, orphaned, large_snapshot, come_and_go, server):
        with Site() as site:
            site.start()
            scenario(site)
    with Site() as site:
        site.start()
        one_target(site, "2,000 threads in one target", "threads", 2000)
        one_target(site, "100,000 short-lived threads", "churn", 100000)
        one_target(site, "10,000 region names", "names", 10000)
        unprivileged(site.served)
