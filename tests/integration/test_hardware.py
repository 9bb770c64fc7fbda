"""Hardware counters against exact answers, in the emulated guest. A cycle there is an instruction."""

import csv
import io
import json
import os
from pathlib import Path

import pytest
from guest import COMPILER, COUNTERS, CPU
from harness import PERFROI, ROOT, execute, region, total

N = 10_000_000
BOTH = "cycles:u,instructions:u"
NO_USER_READS = {"kernel.perf_user_access": 0}
# The most that may be added, in user instructions: by a thread region's marks, by a process region's with the
# hellos of its threads, and by starting a program.
MARKS, HELLOS, START = 250, 100_000, 300_000

for_anyone = pytest.mark.parametrize("user", [False, True], ids=["root", "user"])


@pytest.fixture(scope="module")
def loops(guest):
    return guest.build("known_loops.c", "-pthread")


def copies(count, terms=""):
    """So many events that all count instructions, named i0, i1 and so on."""
    return ",".join(f"armv8_pmuv3/event=8,name=i{i}/u{terms}" for i in range(count))


def assert_exact(entry, expected, slack):
    """No event was scaled, and each is the expected count and at most `slack` more."""
    assert entry["counters"]
    for name, counter in entry["counters"].items():
        assert "running" not in counter and 0 <= counter["sum"] - expected <= slack, (name, counter)


def assert_nested(result):
    assert_exact(region(result, "outer/loop"), 3 * N, 3 * MARKS)
    assert_exact(region(result, "outer"), 4 * N, HELLOS)
    assert_exact(region(result, "after"), N, 2000)
    assert_exact(result["total"], 6 * N, START)


@for_anyone
@pytest.mark.parametrize("sysctl", [{}, NO_USER_READS], ids=["direct", "read"])
def test_a_loop_reads_its_length_and_a_constant(guest, loops, user, sysctl):
    extras, in_processes = set(), []
    for length in (1000, 123_457, N):
        result = guest.measure("-e", BOTH, "--", loops, "nested", length, user=user, sysctl=sysctl)
        loop = region(result, "outer/loop")["counters"]["instructions:u"]
        after = total(region(result, "after"), "instructions:u")
        extras.add((loop["min"] - length, loop["max"] - length))
        in_processes.append(after - length)
        assert_exact(result["total"], 6 * length, START)
    ((least, most),) = extras
    assert 0 < least == most < 1000
    # A process region holds two calls of clock_gettime, whose length varies with the time.
    assert 0 < min(in_processes) and max(in_processes) < min(1000, min(in_processes) + 100)


def test_the_constant_is_the_cost_that_the_result_records(guest, loops):
    result = guest.measure("-e", BOTH, "--", loops, "loops", 1000)
    execute(PERFROI, "report", "--net", "--format", "json", "-o", "net.json", "result.json")
    net = region(json.loads(Path("net.json").read_text()), "loop")
    assert total(region(result, "loop"), "instructions:u") > 50 * 1050
    assert total(net, "instructions:u") == pytest.approx(50 * 1000, abs=50 * 3)


def test_marks_keep_to_their_budgets(guest):
    program = guest.build(ROOT / "tests/bench/programs/pair_instructions.c")
    result = guest.measure("-e", "cycles,instructions", "--", program)
    leeway = 1 if execute(COMPILER, "-dumpversion").stdout.strip() == "12" else 1.1  # they were tuned with GCC 12
    assert region(result, "pair")["counters"]["instructions"]["p90"] <= 80 * leeway
    assert float(result["stdout"]) <= 8800 / 25 * leeway


@pytest.mark.parametrize("flags", [["-O0"], ["-Os"], ["-mbranch-protection=standard"], ["-static"]], ids=lambda f: f[0])
def test_counters_are_read_in_user_space_however_it_is_compiled(guest, flags):
    program = guest.build("known_loops.c", "-pthread", *flags)
    counters = region(guest.measure("-e", "instructions:u,instructions:k", "--", program, "loops", 1000), "loop")["counters"]
    assert 1000 < counters["instructions:u"]["min"] <= counters["instructions:u"]["max"] < 1500
    assert counters["instructions:k"]["p90"] == 0


def test_without_user_access_the_kernel_reads(guest, loops):
    result = guest.measure("-e", "instructions:k", "--", loops, "loops", 1000, sysctl=NO_USER_READS)
    assert region(result, "loop")["counters"]["instructions:k"]["min"] > 500


def test_a_count_passes_the_width_of_its_register(guest, loops):
    length = 2**32 + 1000
    result = guest.measure("-e", "cycles:u", "--", loops, "brief", length)
    assert_exact(region(result, "loop"), length, MARKS)


def test_an_ordinary_user_gets_user_mode_and_is_told(guest, loops):
    result = guest.measure("-e", "instructions", "--", loops, "nested", N, user=True)
    assert_nested(result)
    assert "instructions:u" in result["stderr"]
    refused = guest.execute("perfroi", "run", "-e", "instructions:k", "--", "true", user=True, status=125)
    assert "perf_event_paranoid" in refused.stderr


def test_totals_agree_with_perf(guest, loops):
    ours = total(guest.measure("-e", "instructions:u", "--", loops, "threads", N)["total"], "instructions:u")
    theirs = guest.execute("perf", "stat", "-x,", "-e", "instructions:u", loops, "threads", N).stderr
    assert 0 < ours - int(theirs.split(",")[0]) < HELLOS


@for_anyone
def test_a_forked_child_counts_for_itself(guest, loops, user):
    result = guest.measure("-e", BOTH, "--", loops, "forks", N, user=user)
    assert_exact(region(result, "loop"), N, MARKS)
    assert_exact(region(result, "outer/loop"), 2 * N, 2 * MARKS)
    assert_exact(region(result, "outer/parent"), 0, 5000)
    assert_exact(region(result, "outer"), 3 * N, HELLOS)


@pytest.mark.parametrize("sysctl", [{}, NO_USER_READS], ids=["direct", "read"])
def test_a_program_may_close_our_descriptors(guest, loops, sysctl):
    result = guest.measure("-e", BOTH, "--", loops, "closes", N, user=True, sysctl=sysctl)
    assert_exact(region(result, "outer/loop"), 3 * N, 3000)
    assert_exact(region(result, "outer"), 3 * N, HELLOS)


@pytest.mark.parametrize("events", [BOTH, copies(COUNTERS)], ids=["roomy", "crowded"])
def test_a_kill_loses_nothing(guest, loops, events):
    result = guest.measure("-e", events, "--", loops, "dies", N, status=128 + 9)
    assert region(result, "outer/loop")["unclosed"] == 1
    assert_exact(region(result, "outer/loop"), N, 2000)
    assert_exact(region(result, "outer"), N, HELLOS)
    assert_exact(result["total"], N, START)


@pytest.mark.parametrize("count", range(1, COUNTERS + 2))
def test_as_many_events_as_the_pmu_holds_are_exact(guest, loops, count):
    events, user = copies(min(count, COUNTERS)) + ",cycles:u" * (count > COUNTERS), count % 2 == 1
    assert_nested(guest.measure("-e", events, "--", loops, "nested", N, user=user))
    for scene, marked in ("threads", 4), ("some-threads", 2):
        result = guest.measure("-e", events, "--", loops, scene, N, user=not user)
        assert len(result["total"]["counters"]) == count
        assert_exact(region(result, "loop"), marked * N, marked * MARKS)
        assert_exact(region(result, "outer"), 4 * N, HELLOS)
        assert_exact(result["total"], 4 * N, START)


def test_a_crowded_pmu_survives_forks_and_execs(guest, loops):
    result = guest.measure("-e", copies(COUNTERS), "--", "sh", "-c", f'"$0" forks {N}; exec "$0" forks {N}', loops)
    assert_exact(region(result, "outer"), 6 * N, 2 * HELLOS)
    assert_exact(result["total"], 6 * N, 4 * START)


def test_multiplexed_counts_are_scaled_or_null(guest, loops):
    result = guest.measure("-e", copies(2 * COUNTERS), "--", loops, "brief", 40 * N)
    for entry in region(result, "loop"), result["total"]:
        for counter in entry["counters"].values():
            assert 0.1 < counter["running"] < 0.9 and counter["sum"] == pytest.approx(40 * N, rel=0.02)
    missed = [counter for counter in region(result, "brief")["counters"].values() if counter["sum"] is None]
    assert len(missed) >= COUNTERS and all("--passes" in counter["reason"] for counter in missed)


def test_every_output_carries_the_share(guest, loops):
    result = guest.measure("-e", copies(COUNTERS) + ",instructions:u,cycles:u", "--", loops, "brief", 10 * N)
    loop = region(result, "loop")
    share = loop["counters"]["i0"]["running"]
    assert 0 < loop["metrics_running"]["IPC:u"] < 1
    assert f"{100 * share:.0f}%" in result["stderr"] or f"{100 * share:.1f}%" in result["stderr"]
    for form in "markdown", "latex":
        text = execute(PERFROI, "report", "--format", form, "result.json").stdout.replace("\\", "")
        assert f"{100 * share:.0f}%" in text or f"{100 * share:.1f}%" in text
    rows = list(csv.DictReader(io.StringIO(execute(PERFROI, "report", "--format", "csv", "result.json").stdout)))
    (row,) = [row for row in rows if row["region"] == "loop" and row["event"] == "i0:u"]
    assert float(row["running"]) == pytest.approx(share, rel=1e-3)


def test_a_pinned_event_is_never_multiplexed(guest, loops):
    result = guest.measure("-e", copies(8) + ",cycles:uD", "--", loops, "brief", 10 * N)
    for entry, slack in (region(result, "loop"), 3000), (result["total"], 2 * START):
        pinned = entry["counters"].pop("cycles:uD")
        assert "running" not in pinned and 0 < pinned["sum"] - 10 * N < slack
        assert all(0 < counter["running"] < 1 for counter in entry["counters"].values())


def test_pinned_events_that_just_fit_are_exact(guest, loops):
    assert_nested(guest.measure("-e", copies(COUNTERS, "D"), "--", loops, "nested", N))


@pytest.mark.parametrize(
    "events, cause",
    [("{" + copies(COUNTERS + 1) + "}", "split the group"), (copies(COUNTERS + 1, "D"), "pin fewer"), ("branches", "no counter")],
    ids=["group", "pinned", "missing"],
)
def test_what_cannot_count_is_refused_before_the_launch(guest, events, cause):
    done = guest.execute("perfroi", "run", "-e", events, "--", "touch", "ran", status=125)
    assert cause in done.stderr and not Path("ran").exists()


def test_a_weak_group_is_split(guest, loops):
    result = guest.measure("-e", "{" + copies(9) + "}:W", "--passes", "--", loops, "nested", N)
    assert len(result["total"]["counters"]) == 9
    assert_nested(result)


def test_a_group_is_multiplexed_whole(guest, loops):
    events = copies(5) + ",{instructions:u,r8:u}"
    counters = guest.measure("-e", events, "--", loops, "brief", 5 * N)["total"]["counters"]
    assert counters["instructions:u"]["running"] == counters["r8:u"]["running"] != counters["i0"]["running"]


def test_counters_that_others_hold_are_left_out_of_the_plan(guest, loops):
    """As the NMI watchdog holds one."""
    inner = ["perfroi", "run", "-o", "inner.json", "--passes", "-e", copies(COUNTERS), "--", loops, "nested", N]
    guest.execute("perf", "stat", "-a", "-e", "r8:D,r8:D", *inner)
    assert_nested(json.loads(Path("inner.json").read_text()))


def test_counters_that_others_take_away_are_null(guest, loops):
    script = f"""perfroi run -o result.json -e instructions:u -- "$0" loops {N} & sleep 0.1
                 perf stat -a -e {",".join(["r8:D"] * COUNTERS)} sleep 0.1; wait"""
    guest.execute("sh", "-c", script, loops)
    result = json.loads(Path("result.json").read_text())
    loop, whole = (entry["counters"]["instructions:u"] for entry in (region(result, "loop"), result["total"]))
    assert loop["sum"] is None and "another user" in loop["reason"]
    assert whole["running"] < 1 and whole["sum"] == pytest.approx(50 * N, rel=0.05)


@for_anyone
def test_passes_are_exact(guest, loops, user):
    script = f'echo >>runs; exec "$0" nested {N}'
    result = guest.measure("-e", copies(2 * COUNTERS + 1), "--passes", "--", "sh", "-c", script, loops, user=user)
    assert len(Path("runs").read_text()) == 3 and len(result["total"]["counters"]) == 13
    assert region(result, "outer/loop")["calls"] == 3
    assert_exact(region(result, "outer/loop"), 3 * N, 3 * MARKS)
    assert_exact(region(result, "outer"), 4 * N, HELLOS)


@for_anyone
def test_software_and_hardware_events_count_together(guest, user):
    walk = guest.measure("--", "perfroi-workload", "page-walk", "--size", "8M", user=user)
    assert list(walk["total"]["counters"]) == ["task-clock", "page-faults", "context-switches", "cycles", "instructions"]
    assert total(region(walk, "first-touch"), "page-faults") == total(region(walk, "first-touch/block"), "page-faults") == 2048
    result = guest.measure("--", "perfroi-workload", "instructions", "--count", 1000, "--trials", 500, user=user)
    loop = region(result, "instructions/loop")["counters"]
    assert 1000 < loop["instructions"]["min"] <= loop["instructions"]["p90"] < 1150
    assert 1000 < loop["task-clock"]["p50"] < 2000 and loop["page-faults"]["sum"] == 0


def test_metrics_come_from_the_counts(guest):
    command = ["perfroi-workload", "instructions", "--count", N]
    result = guest.measure("-e", "task-clock,cycles,instructions", "--metric", "twice = 2 * instructions / work", "--", *command)
    for path in "instructions", "instructions/loop":
        metrics = region(result, path)["metrics"]
        for name, value in {"IPC": 1, "GHz": 1, "instructions per unit": 1, "twice": 2}.items():
            assert metrics[name] == pytest.approx(value, rel=0.01), name


def test_a_set_names_what_the_cpu_lacks(guest):
    result = guest.measure("-M", "branch", "--", "perfroi-workload", "instructions", "--count", N)
    assert total(region(result, "instructions/loop"), "instructions") > N
    assert total(result["total"], "branch-misses") is None and "no counter for it" in result["stderr"]


@for_anyone
@pytest.mark.parametrize("option", ["-p", "-t"])
def test_a_running_task_is_counted_from_outside(guest, loops, option, user):
    script = f"""mkfifo go ready; "$0" waits {N} <go >ready & exec 3>go; read line <ready
                 perfroi run -o result.json -e {BOTH} {option} $! -- sh -c 'echo >&3; sleep 1'"""
    guest.execute("sh", "-c", script, loops, user=user)
    assert_exact(json.loads(Path("result.json").read_text())["total"], N, 5000)


@pytest.mark.parametrize("subject", [["-a"], ["-C", "0"]], ids=lambda words: words[0])
@pytest.mark.parametrize("events", [BOTH, copies(COUNTERS)], ids=["roomy", "crowded"])
def test_whole_cpus_are_counted_around_a_region(guest, loops, subject, events):
    result = guest.measure("-e", events, *subject, "--", loops, "nested", N)
    assert_exact(region(result, "outer/loop"), 3 * N, 3 * MARKS)
    assert_exact(region(result, "outer"), 4 * N, 2 * HELLOS)
    assert_exact(region(result, "after"), N, HELLOS)


def test_whole_cpus_need_privilege(guest):
    done = guest.execute("perfroi", "run", "-a", "-e", "cycles", "--", "touch", "ran", user=True, status=125)
    assert "perf_event_paranoid=0" in done.stderr and not Path("ran").exists()


def test_the_pmu_and_the_plugin_agree_on_one_binary(guest):
    program = guest.build("nested_kernels.c", "-static")
    guest.measure("-e", "instructions:u", "--", program)
    same_cpu = os.environ | {"QEMU_CPU": CPU}  # libc chooses its memcpy by the CPU
    simulated = execute(PERFROI, "sim", "qemu", "-o", "sim.json", "--", program, status=None, env=same_cpu)
    if "install" in simulated.stderr:
        pytest.skip(simulated.stderr)
    execute(PERFROI, "correlate", "--raw", "-e", "instructions", "--max-error", "0.01%", "-o", "both.json", "result.json", "sim.json")
    (measure,) = json.loads(Path("both.json").read_text())["measures"]
    pairs = {pair["region"]: pair for pair in measure["regions"]}
    assert pairs.keys() >= {"solve", "solve/sort", "solve/sieve", "solve/sieve/count"}
    assert all(pair["a"] >= N and abs(pair["a"] / pair["b"] - 1) < 1e-4 for pair in pairs.values())
