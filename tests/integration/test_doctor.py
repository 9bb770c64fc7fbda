"""perfroi doctor, on this machine and in the guest, with sound counters and with faulty ones."""

import json
import os
import shutil
import subprocess

import pytest
from guest import COUNTERS
from harness import PERFROI, build, execute

SHARED = ["-shared", "-fPIC", "-lm"]
NO_USER_READS = {"kernel.perf_user_access": 0}
BUSY_LOOP = "while :; do :; done"
LOAD_PROCESS_COUNT = 10  # enough that the wait for the CPU would hide a tenfold count
# The guest has one CPU, and kills what a command leaves running.
GUEST_LOAD = ["sh", "-c", f'for _ in $(seq 6); do {BUSY_LOOP} & done; exec "$@"', "load"]


def named(diagnosis, outcome):
    return {check["name"] for check in diagnosis["checks"] if check["outcome"] == outcome}


def remedies(diagnosis):
    return {obstacle["name"]: obstacle["remedy"] for obstacle in diagnosis["obstacles"]}


def able(diagnosis):
    return {name for name, ability in diagnosis["abilities"].items() if ability["available"]}


def in_guest(guest, *prefix, **options):
    return json.loads(guest.execute(*prefix, "perfroi", "doctor", "--json", **options).stdout)


def test_this_machine_is_sound():
    diagnosis = json.loads(execute(PERFROI, "doctor", "--format", "JSON").stdout)
    assert diagnosis["ok"] and named(diagnosis, "ok") >= {"faults", "no-faults", "linear-faults", "sleeping-cpu-time"}
    assert all(check["reason"] and check["measured"] is None for check in diagnosis["checks"] if check["outcome"] == "skipped")
    counts = execute(PERFROI, "run", "-e", "instructions", "--", "true", status=None).returncode == 0
    assert counts == ("hardware counters" in able(diagnosis)) == ("instructions" in named(diagnosis, "ok"))
    assert counts or diagnosis["obstacles"]


def test_refused_perf_events_are_named_and_the_accounting_is_checked():
    diagnosis = json.loads(execute(build("without_perf.c"), PERFROI, "doctor", "-j").stdout)
    assert "PERFMON" in remedies(diagnosis)["privilege"] and able(diagnosis) == {"software events"}
    assert "faults" in named(diagnosis, "ok") and "instructions" in named(diagnosis, "skipped")


def make_faulty_environment(fault):
    if "accounting" in execute(PERFROI, "doctor").stdout:
        pytest.skip("this machine refuses perf events")
    faulty = os.environ | {"LD_PRELOAD": str(build("faulty_counters.c", *SHARED)), "FAULT": fault}
    faulty["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return faulty


def test_a_wrong_software_counter_fails_it():
    screen = execute(PERFROI, "doctor", env=make_faulty_environment("one-percent"), status=1).stdout
    assert [line for line in screen.splitlines() if "fresh pages" in line and line.endswith("WRONG")]


def diagnose_under_load(*prefix, **options):
    """Runs doctor on one CPU, which it shares with LOAD_PROCESS_COUNT busy processes."""
    pin = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    load = [subprocess.Popen([*pin, "setpriv", "--pdeathsig", "KILL", "sh", "-c", BUSY_LOOP]) for _ in range(LOAD_PROCESS_COUNT)]
    try:
        diagnosis = json.loads(execute(*pin, *prefix, PERFROI, "doctor", "--json", **options).stdout)
        assert all(process.poll() is None for process in load)
        return diagnosis
    finally:
        for process in load:
            process.kill()
            process.wait()


@pytest.mark.parametrize("perf_events", ["allowed", "refused"])
def test_sound_counters_pass_under_load(perf_events):
    diagnosis = diagnose_under_load(*[build("without_perf.c")] * (perf_events == "refused"), status=None)
    assert not named(diagnosis, "wrong") and named(diagnosis, "ok") >= {"faults", "cpu-time", "sleeping-cpu-time"}


@pytest.mark.parametrize(
    "fault, caught",
    [("dead", {"faults", "cpu-time"}), ("one-percent", {"faults"}), ("tenfold", {"cpu-time"}), ("never-stops", {"sleeping-cpu-time"})],
)
def test_a_wrong_software_counter_fails_it_under_load(fault, caught):
    assert named(diagnose_under_load(env=make_faulty_environment(fault), status=1), "wrong") >= caught


def test_mistakes_are_named():
    assert "table or json" in execute(PERFROI, "doctor", "--format", "xml", status=125).stderr
    assert "perfroi-workload" in execute(shutil.copy(PERFROI, "./alone"), "doctor", status=125).stderr


def test_the_guest_is_sound_and_fits_on_a_screen(guest):
    diagnosis = in_guest(guest)
    assert named(diagnosis, "skipped") == {"branches"} and diagnosis["ok"] and not diagnosis["obstacles"]
    assert able(diagnosis) >= {"hardware events", "reads in user space", "kernel mode", "whole CPUs", "tracepoints"}
    assert diagnosis["abilities"]["hardware counters"]["detail"].startswith(f"{COUNTERS} events")
    lines = guest.execute("perfroi", "doctor", user=True, sysctl=NO_USER_READS).stdout.splitlines()
    assert len(lines) <= 40 and max(map(len, lines)) <= 100


@pytest.mark.parametrize(
    "paranoid, lost, level",
    [(3, "hardware events", 1), (2, "kernel mode", 1), (1, "whole CPUs", 0)],
)
def test_each_remedy_for_privilege_mends_what_it_promises(guest, paranoid, lost, level):
    before = in_guest(guest, user=True, sysctl={"kernel.perf_event_paranoid": paranoid})
    assert lost not in able(before) and f"sudo sysctl kernel.perf_event_paranoid={level}" in remedies(before)["privilege"]
    assert "virtual machine" not in remedies(before)
    assert lost in able(in_guest(guest, user=True, sysctl={"kernel.perf_event_paranoid": level}))


def test_reads_in_user_space_can_be_switched_on(guest):
    diagnosis = in_guest(guest, sysctl=NO_USER_READS)
    assert remedies(diagnosis) == {"reads in user space": "sudo sysctl kernel.perf_user_access=1"}
    assert diagnosis["ok"] and "reads in user space" not in able(diagnosis)


def test_counters_that_another_program_holds(guest):
    diagnosis = in_guest(guest, "perf", "stat", "-a", "-e", ",".join(["r8:D"] * COUNTERS), status=None)
    assert "counters in use" in remedies(diagnosis) and "instructions" in named(diagnosis, "skipped")


def make_guest_preload(guest, fault):
    return ["sh", "-c", f'LD_PRELOAD="$0" FAULT={fault} exec "$@"', guest.build("faulty_counters.c", *SHARED)]


def test_sound_hardware_counters_pass_under_load(guest):
    diagnosis = in_guest(guest, *GUEST_LOAD, status=None)
    assert not named(diagnosis, "wrong") and named(diagnosis, "skipped") == {"branches"}


def test_a_wrong_hardware_counter_fails_it_under_load(guest):
    diagnosis = in_guest(guest, *GUEST_LOAD, *make_guest_preload(guest, "tenfold"), sysctl=NO_USER_READS, status=1)
    assert named(diagnosis, "wrong") >= {"cycles", "cpu-time", "instructions", "instructions-in-process"}


def test_a_count_that_another_program_multiplexes_is_not_judged(guest):
    other_program = ["perf", "stat", "-a", "-e", ",".join(["r8"] * COUNTERS)]
    diagnosis = in_guest(guest, *other_program, status=None)
    assert not named(diagnosis, "wrong") and "instructions-in-process" in named(diagnosis, "skipped")
    assert "instructions" in named(diagnosis, "ok") and "counters in use" in remedies(diagnosis)
    faulty = in_guest(guest, *other_program, *make_guest_preload(guest, "one-percent"), sysctl=NO_USER_READS, status=None)
    assert "instructions" in named(faulty, "wrong")


@pytest.mark.parametrize(
    "fault, caught",
    [
        ("dead", {"faults", "instructions", "cycles", "cpu-time"}),
        ("one-percent", {"faults", "faults-in-thread", "instructions", "instructions-in-process"}),
        ("tenfold", {"cycles", "cpu-time"}),
        ("saturating", {"linear-faults", "linear-instructions"}),
        ("third-place", {"position-of-faults", "position-of-instructions"}),
        ("never-stops", {"no-faults", "sleeping-cycles", "sleeping-cpu-time"}),
    ],
)
def test_a_wrong_counter_fails_it(guest, fault, caught):
    diagnosis = in_guest(guest, *make_guest_preload(guest, fault), sysctl=NO_USER_READS, status=1)
    assert named(diagnosis, "wrong") >= caught and not diagnosis["ok"]
    assert fault != "third-place" or named(diagnosis, "wrong") == caught
