"""A daemon and its targets, as the tests and the benchmarks drive them."""

import contextlib
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from harness import PERFROI, Json, build, execute, region, total

Found = TypeVar("Found")


def eventually(look: Callable[[], Found], seconds: float = 30) -> Found:
    """Gives the first true thing that it sees."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def stat_of(pid: int) -> list[str]:
    """The fields of /proc/PID/stat from the third on, or none."""
    try:
        return Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()
    except OSError:
        return []


def children_of(*parents: int) -> list[int]:
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    return [pid for pid in pids if any(int(parent) in parents for parent in stat_of(pid)[1:2])]


def counts(result: Json, path: str = "work") -> tuple[int, int | None]:
    found = region(result, path)
    return found["calls"], total(found, "page-faults")


class Target(subprocess.Popen):
    """A program that answers each line with a line, as programs/served.c does."""

    def tell(self, verb: str, a: object = 0, b: object = 0) -> None:
        self.stdin.write(f"{verb} {a} {b}\n")
        self.stdin.flush()

    def do(self, verb: str, a: object = 0, b: object = 0) -> int:
        self.tell(verb, a, b)
        return int(self.stdout.readline())

    def end(self) -> int:
        self.stdin.close()
        return self.wait(60)


class Site:
    """A PERFROI_DIR, a directory of results, and the processes that were started on them."""

    def __init__(self, perfroi: Path = PERFROI, served: Path | None = None, **options: Any) -> None:
        self.scratch = tempfile.TemporaryDirectory(prefix="perfroi-test.")
        self.root = Path(self.scratch.name)
        os.chown(self.root, options.get("user", -1), -1)
        self.home, self.results, self.log = (self.root / name for name in ("home", "results", "log"))
        self.perfroi, self.served = perfroi, served or build("served.c", "-pthread", "-Wl,--build-id")
        environment = options.get("env", os.environ) | {"PERFROI_DIR": str(self.home), "TMPDIR": str(self.root)}
        environment["PATH"] = f"{perfroi.parent}:{os.defpath}"
        self.options = options | {"env": environment}
        self.started: list[subprocess.Popen] = []

    def __enter__(self) -> "Site":
        return self

    def __exit__(self, *failure: object) -> None:
        workers = children_of(self.daemon.pid) if hasattr(self, "daemon") else []
        for process in self.started:
            process.kill()
            process.wait()
            for stream in filter(None, (process.stdin, process.stdout)):
                with contextlib.suppress(BrokenPipeError):
                    stream.close()
        eventually(lambda: all(stat_of(pid)[:1] in ([], ["Z"]) for pid in workers))
        self.scratch.cleanup()

    def start(self, *arguments: object, via: Sequence[object] = ()) -> subprocess.Popen:
        """Starts a daemon, and waits until it serves."""
        words = [*via, self.perfroi, "daemon", "-o", self.results, *arguments]
        with open(self.log, "w") as log:
            self.daemon = subprocess.Popen([str(word) for word in words], stderr=log, **self.options)
        self.started.append(self.daemon)
        eventually(lambda: "serving" in self.log.read_text() or self.daemon.poll() is not None)
        assert self.daemon.poll() is None, self.log.read_text()
        return self.daemon

    def spawn(self, *command: object, **options: Any) -> Target:
        words = [str(word) for word in command or [self.served]]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.started.append(target := Target(words, **(pipes | self.options | options)))
        return target

    def ask(self, *words: object, **options: Any) -> subprocess.CompletedProcess[str]:
        return execute(self.perfroi, *words, **(self.options | options))

    def snapshot(self, target: subprocess.Popen, *options: object) -> Json:
        return json.loads(self.ask("snapshot", "-q", "-o", "-", *options, target.pid).stdout)

    def stop(self) -> None:
        self.ask("stop")
        assert self.daemon.wait(30) == 0

    def files(self, pid: int) -> list[Json]:
        """Oldest session first."""
        results = [json.loads(path.read_text()) for path in self.results.glob(f"*.{pid}.*json")]
        return sorted(results, key=lambda result: result["settings"]["joined"])

    def final(self, pid: int, seconds: float = 30) -> Json:
        """Waits for the result of a process that has ended."""
        return eventually(lambda: [result for result in self.files(pid) if not result.get("running")], seconds)[-1]

    def finish(self, target: Target) -> Json:
        assert target.end() == 0
        return self.final(target.pid)


def assert_serves(site: Site) -> None:
    """A bystander joins, is answered and gets exact counts."""
    target = site.spawn()
    target.do("faults", 40, 3)
    target.do("process", 3, 10)
    assert counts(site.snapshot(target)) == (40, 120)
    result = site.finish(target)
    assert (counts(result), counts(result, "whole")) == ((40, 120), (3, 30))
