"""Regions that change threads and paths that are adopted, on hardware and in the simulators."""

import os
import random
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import ROOT, build, execute, measure, notes, region, total
from simulated import gem5_stretches
from test_sim import guest, need

EXAMPLES = ROOT / "examples"
FAULTS = ("--no-thp", "-e", "page-faults")
TURNS = 400_000  # so that the marks and batons of a whole script stay far below half a unit


def tasks():
    return build("tasks.c", "-pthread", "-Wl,-z,now")


def lines_of(steps):
    """A step such as 1b2 is a thread, an operation and a number."""
    return "".join(f"{step[0]} {step[1]} {step[2:]}\n" for step in steps)


@pytest.fixture(params=["run", "sim qemu", "sim callgrind"])
def play(request):
    """Runs a script of programs/tasks.c, and adds to the result each path's calls, cost and work."""
    command, hardware = request.param, request.param == "run"
    if command == "sim qemu":
        guest("tasks.c", "-Wl,-z,now")
    elif not hardware:
        need("valgrind")

    def run(script, *options):
        lines = lines_of(f"3b25 3$1 3e25 {script}".split())  # the region z measures the unit
        program = [tasks(), *([] if hardware else [TURNS])]
        result = measure(*(FAULTS if hardware else ()), *options, "--", *program, command=command, input=lines)
        event = "page-faults" if hardware else "instructions"
        unit = 1 if hardware else total(region(result, "z"), event)
        assert result["stdout"] == "played\n"
        counted = [entry for entry in result["regions"] if entry["calls"] and entry["name"] != "z"]
        found = {"/".join(e["path"]): (e["calls"], round(total(e, event) / unit), e.get("work", 0)) for e in counted}
        return result | {"found": found, "hardware": hardware}

    return run


@dataclass
class Frame:
    path: tuple[str, ...]
    adopted: bool = False
    cost: int = 0
    work: int = 0


class Model:
    """Writes a random script, and works out what it must count. Contexts from 32 up hold paths."""

    def __init__(self, seed, steps):
        self.random, self.script, self.expected = random.Random(seed), [], defaultdict(lambda: (0, 0, 0))
        self.stacks, self.running = [[] for _ in range(4)], [[] for _ in range(4)]
        self.suspended, self.paths = {task: [] for task in range(12)}, {}
        moves = [self.begin] * 3 + [self.end, self.spend, self.resume, self.suspend] * 2
        moves += [self.work, self.capture, self.adopt, self.move]
        for _ in range(steps):
            self.thread = self.random.randrange(4)
            self.random.choice(moves)()
        for self.thread in range(4):
            self.unwind()
        for task in list(self.suspended):
            self.resume(task)
            self.unwind()

    @property
    def stack(self):
        return self.stacks[self.thread]

    def own(self):
        """The frames of the innermost running task, or else of the thread."""
        return self.stack[self.running[self.thread][-1][1] if self.running[self.thread] else 0 :]

    def path(self):
        return self.stack[-1].path if self.stack else ()

    def say(self, operation, number=0):
        self.script.append(f"{self.thread}{operation}{number}")

    def unwind(self):
        while self.stack or self.running[self.thread]:
            self.end() if self.own() else self.suspend()

    def begin(self):
        if len(self.path()) < 6:
            self.say("b", number := self.random.randrange(3))
            self.stack.append(Frame((*self.path(), "abc"[number])))

    def end(self):
        frame = self.stack.pop() if self.own() else None
        if frame and frame.adopted:
            self.say("A")
        elif frame:
            self.say("e", "abc".index(frame.path[-1]))
            calls, cost, work = self.expected[path := "/".join(frame.path)]
            self.expected[path] = (calls + 1, cost + frame.cost, work + frame.work)

    def spend(self):
        self.say("$", units := self.random.randint(1, 2))
        for frame in self.stack:
            frame.cost += units

    def work(self):
        if self.stack and not self.stack[-1].adopted:
            self.say("w", units := self.random.randrange(100))
            self.stack[-1].work += units

    def resume(self, task=None):
        if self.suspended:
            self.say("r", task := self.random.choice(list(self.suspended)) if task is None else task)
            self.running[self.thread].append((task, len(self.stack)))
            self.stack.extend(self.suspended.pop(task))

    def suspend(self):
        if self.running[self.thread] and not any(frame.adopted for frame in self.own()):
            task, floor = self.running[self.thread].pop()
            self.say("s", task)
            self.suspended[task], self.stack[floor:] = self.stack[floor:], []

    def capture(self):
        self.say("c", context := self.random.randrange(32, 36))
        self.paths[context] = self.path()

    def adopt(self):
        paths = self.paths | {task: frames[-1].path for task, frames in self.suspended.items() if frames}
        if paths and not (self.stack and self.stack[-1].adopted):
            self.say("a", context := self.random.choice(list(paths)))
            self.stack.append(Frame(paths[context], adopted=True))

    def move(self):
        self.say("m", self.random.choice([*self.suspended, *self.paths, 63]))


@pytest.mark.parametrize("seed", range(3))
def test_interleaved_tasks_match_the_model(play, seed):
    model = Model(seed, 20_000 if play("")["hardware"] else 500)
    result = play(" ".join(model.script))
    assert len(model.expected) > 10 and result["found"] == model.expected
    assert not result.get("notes") and not any(entry["unclosed"] for entry in result["regions"])


def test_marks_in_any_order_leave_another_thread_s_counts_right(play):
    choose = random.Random(1).choice
    script = [f"{choose('012')}{choose('bbeeesrcaAmw')}{choose('012')}" for _ in range(3000)]
    assert play(f"3b24 3$1 {' '.join(script)} 3$2 3e24")["found"]["y"] == (1, 3, 0)


@pytest.mark.parametrize("architecture", ["aarch64", "riscv64"])
def test_qemu_follows_tasks_on_other_architectures(architecture):
    program = guest("tasks.c", architecture=architecture)
    model = Model(7, 500)
    result = measure("--", program, 1, command="sim qemu", input=lines_of(model.script))
    found = {"/".join(entry["path"]): (entry["calls"], entry.get("work", 0)) for entry in result["regions"]}
    assert found == {path: (calls, work) for path, (calls, _, work) in model.expected.items()}


def test_other_dialects_say_that_they_cannot_follow_tasks():
    script = lines_of("0b0 0s0 1r0 1s0 0r0 0e0".split())
    done = execute(tasks(), input=script, env={"PERFROI_MARKERS": "simics", "PERFROI_LOG": "log"})
    assert done.stderr.count("cannot follow tasks") == 1
    execute(tasks(), input=script, env={"PERFROI_LOG": "log"})
    Path("stats.txt").write_text(gem5_stretches([1, 2, 3]))
    assert notes(measure("--log", "log", "stats.txt", command="import"), "tasks") == {None: 1}


def test_with_no_controller_nothing_happens():
    for program in (tasks(), build("tasks.c", "-pthread", "-DPERFROI_OFF")):
        done = execute(program, input=lines_of(Model(0, 2000).script))
        assert (done.stdout, done.stderr) == ("played\n", "")


@pytest.mark.parametrize(
    "script, expected",
    [
        pytest.param("0b0 0b1 0$1 0s0 0$9 1r0 1$2 1e1 1$4 1e0", {"a": (1, 7, 0), "a/b": (1, 3, 0)}, id="no first resume"),
        pytest.param("0b0 0$1 0s0 0s0 1r0 1$2 1e0", {"a": (1, 3, 0)}, id="suspended twice"),
        pytest.param("0b0 0$1 0s0 1r0 2r0 1$2 1e0", {"a": (1, 3, 0)}, id="resumed twice"),
        pytest.param("0b0 0c0 1a0 1b1 1$2 1s1 2r1 2$1 2e1 1b2 1e2 1A 0e0", {"a": (1, 0, 0), "a/b": (1, 3, 0), "a/c": (1, 0, 0)}, id="in an adopted path"),
        pytest.param("0b0 0c0 0e0 0b1 0c1 0e1 1a0 1a1 1b2 1e2 1A 1b2 1e2", {"a": (1, 0, 0), "b": (1, 0, 0), "b/c": (1, 0, 0), "c": (1, 0, 0)}, id="adopted in turn"),
        pytest.param("0b0 0c0 0e0 1a0 1B1 1b2 1$2 1e2 1E1 1A", {"a": (1, 0, 0), "a/b": (1, 2, 0), "a/b/c": (1, 2, 0)}, id="a process region in an adopted path"),
        pytest.param("0b0 0c0 0e0 1b1 1a0 1b2 1$2 1e2 1e1 1b2 1e2", {"a": (1, 0, 0), "b": (1, 2, 0), "a/c": (1, 2, 0), "c": (1, 0, 0)}, id="an outer end ends the adoption"),
        pytest.param("0b0 0A 0$1 0e0", {"a": (1, 1, 0)}, id="nothing adopted"),
        pytest.param("0b0 0c0 1a0 1b1 1A 1$1 1e1 1b2 1e2 0e0", {"a": (1, 0, 0), "a/b": (1, 1, 0), "a/c": (1, 0, 0)}, id="adoption outlasts an open region"),
    ],
)
def test_corners(play, script, expected):
    result = play(script)
    assert (result["found"], result.get("notes", [])) == (expected, [])


def test_a_process_region_is_not_suspended(play):
    result = play("1b24 1e24 0B0 0b1 0$1 0s0 0$4 1r0 1$2 1e1 0E0")
    assert result["found"] == {"y": (1, 0, 0), "a": (1, 7, 0), "a/b": (1, 3, 0)}


def test_a_region_that_a_suspend_leaves_behind_is_named():
    result = measure("--", tasks(), input=lines_of("0r0 0b0 0B1 0s0 0r0 0E1 0e0".split()))
    assert notes(result, "limit") == {"a": 1}


def test_filters_and_skipped_calls(play):
    call = "0r0 0b0 0b1 0$1 0s0 1r0 1b2 1$2 1e2 1e1 1e0 1s0 "
    assert play(call, "--exclude", "b")["found"] == {"a": (1, 3, 0), "a/b/c": (1, 2, 0)}
    assert play(call, "--only", "b,z")["found"] == {"a/b": (1, 3, 0)}
    skipping = play("3b25 3$1 3e25 " + call * 3, "--skip", 1)
    assert skipping["found"] == {"a": (2, 6, 0), "a/b": (2, 6, 0), "a/b/c": (2, 4, 0)}


def test_a_region_that_ends_on_another_thread_is_named_and_mixes_no_counters(play):
    result = play("0b0 0$1 1b1 1$8 1e0 1e1")
    assert list(notes(result, "end-without-begin").items()) in ([("a", 1)], [("b/a", 1)])
    assert (result["found"]["b"], region(result, "a")["unclosed"]) == ((1, 8, 0), 1)
    assert result["found"]["a"][1] < 8


def test_a_task_that_is_never_resumed_is_reported(play):
    result = play("0b0 0$1 0s0 0b1 0$2 0e1")
    assert result["found"]["b"] == (1, 2, 0) and sum(notes(result, "suspended").values()) == 1


@pytest.mark.parametrize("depth", [100, 300])
def test_a_task_past_a_limit_is_reported_and_spoils_no_other(play, depth):
    result = play(f"0r0 {'0b0 ' * depth} 0s0 0b1 0$1 0e1 1b2 1r0 1$2 {'1e0 ' * depth} 1s0 1$4 1e2")
    assert (result["found"]["b"], result["found"]["c"]) == ((1, 1, 0), (1, 6, 0))
    assert not notes(result, "end-without-begin")
    # A simulator keeps a task's regions itself, so only nesting limits them. The task takes one level there.
    level_count = min(depth, 256 if result["hardware"] else 255)
    nested = [entry for entry in result["regions"] if entry["path"][0] == "a"]
    assert len(nested) == level_count
    expected_cost, expected_unclosed = (0, 1) if result["hardware"] else (2, 0)
    for entry in nested:
        assert result["found"]["/".join(entry["path"])] == (1, expected_cost, 0)
        assert entry.get("unclosed", 0) == expected_unclosed
    expected_notes = {("limit", "a", "deep", depth - level_count)} if depth > level_count else set()
    expected_notes |= {("limit", "a", "context", 1)} if result["hardware"] else set()
    assert expected_notes == {
        (note["kind"], note["subject"], re.search("deep|context", note["text"])[0], note["count"]) for note in result.get("notes", [])
    }


def test_a_path_too_long_for_a_context_is_reported(play):
    result = play("0b3000 0c0 1a0 1b1 1$1 1e1 1A 0e3000")
    (path,) = (path for path in result["found"] if path.endswith("b"))
    assert result["found"][path] == (1, 1, 0)
    # A simulator keeps the path itself, so it has no such limit.
    assert (path == "b", "do not fit in a context" in result["stderr"]) == (result["hardware"],) * 2


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_coroutines_that_change_threads(compiler):
    result = measure(*FAULTS, "--", build(EXAMPLES / "coroutines.cpp", "-std=c++20", "-pthread", compiler=compiler))
    for path, faults in (("accept/request", 131), ("accept/request/load", 30)):
        entry = region(result, path)
        assert (entry["calls"], entry["unclosed"]) == (200, 0)
        counts = entry["counters"]["page-faults"]
        assert counts["min"] == counts["p90"] == faults and counts["sum"] < 200 * faults + 20  # first calls meet new code
    assert len(result["regions"]) == 3 and not result.get("notes")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_openmp_rows_appear_under_their_phase(compiler):
    program = build(EXAMPLES / "openmp.c", "-fopenmp", compiler=compiler)
    result = measure(*FAULTS, "--", program, env=os.environ | {"OMP_NUM_THREADS": "4"})
    for path, faults in (("first touch/row", 8192 * 8 // os.sysconf("SC_PAGESIZE")), ("again/row", 0)):
        entry = region(result, path)
        assert (entry["calls"], len(entry["threads"]), total(entry, "page-faults")) == (256, 4, 256 * faults)
    assert len(result["regions"]) == 4 and not result.get("notes")
