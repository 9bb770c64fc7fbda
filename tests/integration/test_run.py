"""`perfroi run` itself: statuses, signals, refusals, and users who have no privilege."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import at_level_2
from harness import PERFROI, SANITIZED, WORKLOAD, build, execute, measure, notes, region, total


def test_the_status_and_the_streams_are_the_target_s():
    result = measure("--", "sh", "-c", "cat; echo {x} {{ctl >&2; exit 3", input="in", status=3)
    assert (result["stdout"], result["exit"]) == ("in", {"code": 3}) and result["stderr"].startswith("{x} {{ctl\n")


def test_commands_that_cannot_run():
    Path("data").write_text("")
    assert "No such file" in execute(PERFROI, "run", "--", "./missing", status=127).stderr
    assert "Permission denied" in execute(PERFROI, "run", "--", "./data", status=126).stderr
    assert "no command" in execute(PERFROI, "run", status=125).stderr
    assert os.listdir() == ["data"]


@pytest.mark.parametrize(
    "options, cause",
    [(["-e", "page-fualts"], "page-faults"), (["-e", "cs:u"], "always read 0"), (["-o", "no/where.json"], "no/where.json"), (["--skip", "x"], "--skip")],
)
def test_what_cannot_be_done_stops_the_run_before_the_launch(options, cause):
    assert cause in execute(PERFROI, "run", *options, "--", "touch", "ran", status=125).stderr
    assert os.listdir() == []


def test_the_target_inherits_what_we_did():
    show = ["sh", "-c", "grep -E '^Sig(Blk|Ign)' /proc/self/status; ulimit -n; cat <&9"]
    wrap = ["sh", "-c", 'trap "" HUP; ulimit -Sn 500; exec "$@" 9</etc/passwd', "sh"]
    assert execute(*wrap, PERFROI, "run", "--", *show).stdout == execute(*wrap, *show).stdout


def test_settings_are_applied_and_recorded():
    result = measure("--no-aslr", "--no-thp", "--pin", 0, "--", "grep", "-hE", "stack|THP|Cpus_allowed_list", "/proc/self/maps", "/proc/self/status")
    assert result["stdout"].split()[-4:] == ["THP_enabled:", "0", "Cpus_allowed_list:", "0"]
    assert measure("--no-aslr", "--", "grep", "stack", "/proc/self/maps")["stdout"].split()[0] == result["stdout"].split()[0]
    settings = result["settings"]
    assert (settings["aslr"], settings["huge_pages"], settings["kernel"]) == ("off", "never", os.uname().release)
    program = build("fresh_pages.c", "-Wl,--build-id")
    assert str(measure("--", program)["settings"]["build_id"]) in execute("readelf", "-n", program).stdout


def start(script):
    controller = subprocess.Popen([PERFROI, "run", "--", "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    return controller, controller.stdout.readline().strip()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1])
def test_a_signal_is_forwarded_and_the_result_written(number):
    controller, directory = start(f"{PERFROI} enable wait; echo $PERFROI_DIR; read line")
    controller.send_signal(number)
    assert controller.wait(20) == 128 + number
    result = json.loads(Path("perfroi.json").read_text())
    assert (result["exit"], region(result, "wait")["unclosed"]) == ({"signal": number}, 1)
    assert not os.path.exists(directory)


def test_the_next_run_clears_what_a_killed_one_left():
    controller, directory = start("echo $PERFROI_DIR; read line")
    assert os.stat(directory).st_mode & 0o777 == 0o700
    measure("--", "true")
    assert os.path.exists(directory)
    controller.kill()
    controller.communicate("\n")
    measure("--", "true")
    assert not os.path.exists(directory)


@at_level_2
def test_an_ordinary_user_gets_right_counts_or_a_reason(user, regions):
    via, program = [user.give(PERFROI)], user.give(regions)
    result = measure("--", program, "nested", 70, via=via, **user.options)
    faults = region(result, "solve")["counters"]["page-faults"]
    assert (faults["sum"], faults["mode"]) == (215, "user") and "page-faults:u" in result["stderr"]

    result = measure("--", program, "sleeps", 20, via=via, **user.options)
    assert region(result, "night/asleep")["counters"]["context-switches"]["p50"] == 1
    assert total(result["total"], "context-switches") >= 20
    assert "perf_event_paranoid" in region(result, "night")["counters"]["context-switches"]["reason"]

    result = measure("-e", "context-switches,page-faults", "--", program, "sleeps", 20, via=via, **user.options)
    assert total(region(result, "night"), "context-switches") >= total(region(result, "night/asleep"), "context-switches") >= 20
    for event in ("page-faults:k", "cpu-migrations"):
        assert "sysctl" in execute(*via, "run", "-e", event, "true", status=125, **user.options).stderr


@at_level_2
def test_more_threads_than_descriptors_are_still_exact(user, families):
    via = ["sh", "-c", 'ulimit -n 256; exec "$@"', "sh", user.give(PERFROI)]
    result = measure("--", user.give(families), "threads", 400, via=via, **user.options)
    assert total(region(result, "work"), "page-faults") == 5000 and notes(result, "accounting")


@pytest.fixture
def refused():
    return [build("without_perf.c"), PERFROI]


def test_where_perf_is_refused_counts_come_from_the_kernel_s_accounting(refused, regions):
    result = measure("--", regions, "nested", 70, via=refused)
    assert result["source"] == "accounting" and result["stderr"].count("--cap-add") == 1
    assert [total(region(result, path), "page-faults") for path in ("solve/row", "solve")] == [210, 215]
    assert total(result["total"], "page-faults") > 215

    result = measure("--", regions, "sleeps", 20, via=refused)
    switches = [total(entry, "context-switches") for entry in (region(result, "night/asleep"), region(result, "night"), result["total"])]
    assert 20 <= switches[0] <= switches[1] <= switches[2]
    assert 0.99e8 < total(region(measure("--", regions, "spins", 100, via=refused), "spin"), "task-clock") < 1.1e8
    assert "cycles" in execute(*refused, "run", "-e", "cycles", "true", status=125).stderr


@pytest.mark.skipif(SANITIZED, reason="the region includes the page faults of a sanitized perfroi")
def test_accounting_follows_children_and_does_not_guess_their_switches(refused):
    client = f"{build('fifo_client.c')} arguments {{ctl}} {{ack}}"
    result = measure("--no-thp", "--", "sh", "-c", f"{PERFROI} enable all; {client}; {PERFROI} disable all", via=refused)
    assert total(region(result, "all/roi"), "page-faults") == 8192
    assert 8192 < total(region(result, "all"), "page-faults") < total(result["total"], "page-faults") < 10000
    assert total(region(result, "all"), "context-switches") is None


def test_the_command_starts_without_a_copy_of_the_controller_s_memory():
    """Its exec would free the copy inside the measured time, which would then grow from run to run."""
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
    execute("strace", "-o", "calls", "-e", "trace=fork,clone,clone3", PERFROI, "run", "-r", 2, "--", "true", env=environment)
    calls = [line for line in Path("calls").read_text().splitlines() if line.startswith(("fork", "clone"))]
    assert len(calls) == 2 and all("CLONE_VM" in call for call in calls)
