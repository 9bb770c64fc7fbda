"""Programs that know only perf's control FIFOs, and the header under perf itself."""

import os
import shutil
import sys

import pytest
from harness import PERFROI, build, execute, measure, notes, region, total

VERBS = """
import mmap, os, time
def say(text, acks=1):
    os.write(ctl, text)
    for _ in range(acks):
        assert os.read(ack, 5) == b"ack\\n\\0"
def touch(pages):
    memory = mmap.mmap(-1, pages * 4096)
    for at in range(0, len(memory), 4096):
        memory[at] = 1
"""
PRELUDE = 'import os; ctl, ack = int(os.environ["PERF_CTL_FD"]), int(os.environ["PERF_ACK_FD"])' + VERBS


def client(script, *options, **keywords):
    return measure("-e", "page-faults", *options, "--", sys.executable, "-c", PRELUDE + script, timeout=30, **keywords)


def about(entry, pages):
    """Python itself takes a few faults."""
    return pages <= total(entry, "page-faults") < pages + 40


@pytest.mark.parametrize("habit", ["arguments", "php", "descriptors", "nul"])
def test_clients_count_8192_faults(habit):
    result = measure("-e", "page-faults", "--no-thp", "--", build("fifo_client.c"), habit, "{ctl}", "{ack}")
    roi = region(result, "roi")
    assert (roi["calls"], total(roi, "page-faults"), roi["scope"]) == (1, 8192, "process")
    assert not roi.get("unsynchronised") and not result.get("notes")


def test_a_client_that_does_not_wait_is_marked():
    roi = region(measure("--no-thp", "--", build("fifo_client.c"), "deaf"), "roi")
    assert roi["calls"] == 1 and roi["unsynchronised"]


@pytest.mark.parametrize("enable", [b"enable\r\n", b"enable \n", b"ENABLE\n", b"\n\n\0 Enable", b"enter\n"])
def test_verbs_as_people_type_them(enable):
    result = client(f"say({enable!r}); touch(300); say(b'disable\\r\\n')")
    assert about(region(result, "roi"), 300) and not region(result, "roi").get("unsynchronised")


def test_bare_verbs_that_arrive_together_are_both_obeyed():
    assert region(client("say(b'enabledisableenabledisable', 4)"), "roi")["calls"] == 2


def test_a_verb_split_over_two_writes_is_obeyed():
    result = client("say(b'en', 0); time.sleep(.1); say(b'able'); touch(200); say(b'disable')")
    assert about(region(result, "roi"), 200)


def test_other_verbs_are_acked_and_unknown_ones_named():
    result = client("[say(v) for v in (b'ping', b'evlist -v\\n', b'stop\\n', b'frob\\n', b'enable frob\\n', b'x' * 20000 + b'\\n', b'ping')]")
    assert (notes(result, "unknown-verb"), notes(result, "unknown-event")) == ({"frob": 1, "x" * 80: 1}, {"frob": 1})
    assert result["regions"] == []


def test_enable_can_choose_an_event():
    result = client("say(b'enable page-faults\\n'); touch(100); say(b'disable\\n'); touch(100)")
    assert about(region(result, "roi", enabled="page-faults"), 100)


def test_a_client_that_reads_acks_by_lines():
    script = "lines = open(ack)\nfor verb in b'enable\\n', b'disable\\n', b'stop\\n':\n say(verb, 0); assert 'ack' in lines.readline()"
    assert not region(client(script), "roi").get("unsynchronised")


def test_names_nest_and_a_crossing_is_reported():
    result = client("say(b'enter a\\n'); touch(100); say(b'enter b c\\n'); touch(200); say(b'leave a\\n'); touch(400); say(b'leave b c\\0'); say(b'leave z\\n')")
    assert about(region(result, "a"), 300) and about(region(result, "a/b c"), 600)
    assert (notes(result, "crossed"), notes(result, "end-without-begin")) == ({"a": 1}, {"z": 1})


def test_filters_apply_to_the_fifos():
    result = client("[say(b'enter %s\\nleave %s\\n' % (n, n), 2) for n in (b'a', b'b') * 3]", "--only", "a", "--skip", 1)
    assert [(r["name"], r["calls"]) for r in result["regions"]] == [("a", 2)]


def test_a_region_counts_while_any_process_is_inside():
    script = """
go, went = os.pipe(), os.pipe()
say(b'enable')
if not os.fork():
    say(b'enable'); os.write(went[1], b'.'); os.read(go[0], 1); touch(5000); say(b'disable'); os._exit(0)
os.read(went[0], 1); touch(5000); say(b'disable'); os.write(go[1], b'.'); os.wait()
"""
    roi = region(client(script), "roi")
    assert (roi["calls"], roi["overlapped"]) == (2, 2) and 10000 < total(roi, "page-faults") < 11000


def test_unread_acks_block_nobody_and_queued_commands_are_obeyed():
    result = client("say(b'enable\\ndisable\\n' * 100000, 0); os._exit(0)")
    assert region(result, "roi")["calls"] == 100000 and len(result["stderr"]) < 2000


def test_a_killed_client_is_counted_to_its_death():
    roi = region(client("say(b'enable'); touch(500); os.kill(os.getpid(), 9)", status=137), "roi")
    assert roi["unclosed"] == 1 and about(roi, 500)


def test_duration_time_is_the_time_inside():
    result = client("time.sleep(.3); say(b'enable'); time.sleep(.05); say(b'disable')", "-e", "duration_time")
    assert 5e7 <= total(region(result, "roi"), "duration_time") <= total(result["total"], "duration_time") - 3e8


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_shell_can_use_the_descriptors(shell):
    script = "for verb in enable disable; do echo $verb >&$PERF_CTL_FD; read -r reply <&$PERF_CTL_FD_ACK; echo $reply; done"
    result = measure("--", shell, "-c", script)
    assert (result["stdout"], region(result, "roi")["calls"]) == ("ack\nack\n", 1)


def test_the_user_s_own_fifos_are_served_and_wrong_ones_refused():
    os.mkfifo("ctl"), os.mkfifo("ack"), open("file", "w").close()
    result = measure("--no-thp", "--control", "fifo:ctl,ack", "--", build("fifo_client.c"), "arguments", "ctl", "ack")
    assert total(region(result, "roi"), "page-faults") == 8192
    for control, cause in [("fifo:file", "not a FIFO"), ("fifo:ctl,./ctl", "same FIFO"), ("fd:77", "descriptor 77"), ("ctl", "fifo:CTL")]:
        assert cause in execute(PERFROI, "run", "--control", control, "--", "touch", "ran", status=125).stderr
    assert not os.path.exists("ran")


@pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed")
@pytest.mark.parametrize("how", ["paths", "descriptors"])
def test_the_header_works_under_stock_perf(regions, how):
    os.mkfifo("ctl"), os.mkfifo("ack")
    fds = [os.open(name, os.O_RDWR) for name in ("ctl", "ack")]
    variables = {"PERF_CTL_FIFO": "ctl", "PERF_ACK_FIFO": "ack"} if how == "paths" else {"PERF_CTL_FD": str(fds[0]), "PERF_ACK_FD": str(fds[1])}
    script = "f 50\n+p a\nf 100\n+p b\n+t c\nf 200\n-t c\n-p b\nf 400\n-p a\nf 50"
    perf = "perf stat -x, -e page-faults -D -1 --control fifo:ctl,ack --".split()
    done = execute(*perf, regions, "script", 1000, input=script, env=os.environ | variables, pass_fds=fds)
    assert int(done.stderr.splitlines()[-1].split(",")[0]) == 700


def test_the_header_goes_on_where_perf_is_gone(regions):
    os.mkfifo("ctl"), os.mkfifo("ack"), open("file", "w").close()
    for ctl in ("ctl", "file", "missing"):
        variables = {"PERF_CTL_FIFO": ctl, "PERF_ACK_FIFO": "ack"}
        assert execute(regions, "harmless", 10, input="", env=variables, timeout=2).stdout == "done\n"
    assert os.path.getsize("file") == 0
