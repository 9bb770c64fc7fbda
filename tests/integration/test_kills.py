"""The target or the controller is killed at random moments.

PERFROI_KILLS says how many times in all.
"""

import json
import mmap
import os
import random
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from harness import PERFROI, build, execute, notes, total

KILLS = int(os.environ.get("PERFROI_KILLS", 200))
STOP, PID = 4, 5
ROUND = 200


class Stage:
    """Runs victim.c again and again, and checks what each run leaves."""

    def __init__(self, runtime):
        self.runtime = runtime
        self.environment = os.environ | {"XDG_RUNTIME_DIR": runtime}
        self.command = [PERFROI, "run", "-q", "-o", "out/result.json", "-e", "task-clock,page-faults"]
        self.victim = build("victim.c", "-pthread")
        Path("ledger").write_bytes(bytes(4096))
        with open("ledger", "r+b") as file:
            self.ledger = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
        os.mkdir("out")

    def start(self, *options):
        for word in range(PID + 1):
            self.ledger[word] = 0
        self.controller = subprocess.Popen([*self.command, *options, self.victim], stdout=subprocess.PIPE, env=self.environment, start_new_session=True)

    def wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.0001)

    def finish(self):
        """Gives what the target printed. The pipe ends only once nothing is left running."""
        try:
            return self.controller.communicate(timeout=60)[0]
        except subprocess.TimeoutExpired:
            os.killpg(self.controller.pid, signal.SIGKILL)
            raise

    def result(self):
        return json.loads(Path("out/result.json").read_text())

    def assert_no_finished_region_is_lost(self):
        """A call may be in the result just before it is in the ledger."""
        result = self.result()
        assert not any(notes(result, kind) for kind in ("damaged", "limit", "missed", "end-without-begin"))
        for thread, outer in enumerate(("first", "second")):
            for scope, finished in zip(("thread", "process"), self.ledger[2 * thread :]):
                own = [r for r in result["regions"] if r["path"][0] == outer and r["scope"] == scope]
                closed, unclosed = sum(r["calls"] - r["unclosed"] for r in own), sum(r["unclosed"] for r in own)
                assert finished <= closed <= closed + unclosed <= finished + 1
                if scope == "thread":
                    assert closed <= sum(r.get("work", 0) for r in own) <= closed + unclosed
                    faults = sum(total(r, "page-faults") for r in own)
                    assert -(closed // -ROUND) <= faults <= -((closed + unclosed) // -ROUND)

    def assert_tidy(self):
        assert os.listdir(self.runtime) == [] and os.listdir("out") == ["result.json"]


@pytest.fixture
def stage():
    with tempfile.TemporaryDirectory(dir="/tmp") as runtime:
        yield Stage(runtime)


def moments(seed, share):
    """Seconds, spread evenly over the orders of magnitude from a system call to a long run."""
    chance = random.Random(seed)
    return [10 ** chance.uniform(-4.3, -1.7) for _ in range(round(KILLS * share))]


def test_the_target_is_killed(stage):
    for moment in moments(1, 0.4):
        Path("out/result.json").unlink(missing_ok=True)  # or a kill before the first region would leave it
        stage.start()
        stage.wait_for(lambda: stage.ledger[PID])
        time.sleep(moment)
        os.kill(stage.ledger[PID], signal.SIGKILL)
        stage.finish()
        assert (stage.controller.returncode, stage.result()["exit"]) == (137, {"signal": 9})
        stage.assert_no_finished_region_is_lost()
        stage.assert_tidy()


def test_the_controller_is_terminated(stage):
    for moment in moments(2, 0.2):
        Path("out/result.json").unlink(missing_ok=True)
        stage.start()
        time.sleep(moment)
        stage.controller.terminate()
        stage.finish()
        assert stage.controller.returncode in (143, -15)
        if stage.ledger[PID]:
            stage.assert_no_finished_region_is_lost()
            stage.assert_tidy()


@pytest.mark.parametrize("phase", ["starting", "ending"])
def test_the_controller_is_killed(stage, phase):
    execute(*stage.command, "true")
    for moment in moments(phase, 0.2):
        stage.start()
        if phase == "ending":
            stage.wait_for(lambda: stage.ledger[1])
            stage.ledger[STOP] = 1
        time.sleep(moment)
        stage.controller.kill()
        time.sleep(0.002)
        stage.ledger[STOP] = 1
        assert stage.finish() == (b"ended\n" if stage.ledger[PID] else b"")
        assert stage.result()["exit"] == {"code": 0}
        execute(*stage.command, "true", env=stage.environment)
        stage.assert_tidy()
