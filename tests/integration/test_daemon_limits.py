"""The daemon's rows of docs/limits.md."""

import contextlib
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from daemons import Site, assert_serves, children_of, counts, eventually, stat_of
from harness import BUILD, ROOT, SANITIZED, build, region
from toolchain import get_build_compiler

CAPPED = [] if SANITIZED else ["prlimit", f"--as={256 << 20}", "--cpu=100"]


@pytest.fixture
def site():
    with Site() as made:
        made.start("--checkpoint", "0", via=CAPPED)
        yield made


@pytest.fixture(scope="module")
def small():
    """A perfroi whose daemon takes 3 targets, and waits for a second at a stop."""
    if SANITIZED:
        pytest.skip("it would not be sanitized")
    text = (ROOT / "controller/daemon/daemon.c").read_text()
    for documented, smaller in (("MOST_TARGETS = 4096", "MOST_TARGETS = 3"), ("STOP_SECONDS = 60", "STOP_SECONDS = 1")):
        assert documented in text
        text = text.replace(documented, smaller)
    source = BUILD / "programs/small/perfroi.c"
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text(text)
    rest = [*BUILD.glob("perfroi.p/*.o"), BUILD / "controller/libcontroller.a", "-ljansson", "-levent_core", "-lz", "-lm"]
    return build(source, "-std=gnu23", "-Wno-missing-field-initializers", f"-I{ROOT}/controller", *rest, compiler=get_build_compiler())


def measured(site):
    """A target that has joined, and its worker."""
    before = children_of(site.daemon.pid)
    target = site.spawn()
    target.do("faults", 5, 2)
    (worker,) = set(children_of(site.daemon.pid)) - set(before)
    return target, worker


def halt(pid):
    os.kill(pid, signal.SIGSTOP)
    eventually(lambda: stat_of(pid)[:1] in ([], ["T"], ["Z"]))
    return stat_of(pid)[:1] == ["T"]


def ask_for_snapshots(site, count):
    command = (site.perfroi, "snapshot", "-q", "-o", os.devnull)
    return [site.spawn(*command, stderr=subprocess.STDOUT) for _ in range(count)]


def ended(processes):
    return [process for process in processes if process.poll() is not None]


def test_a_target_past_the_limit_runs_unmeasured_until_there_is_room(small):
    with Site(small) as site:
        site.start(via=CAPPED)
        first = [measured(site)[0] for _ in range(3)]
        extra = site.spawn()
        assert not extra.do("joined") and "the daemon has 3 targets, which is its limit" in site.log.read_text()
        assert "its limit" in site.ask("attach", extra.pid, status=125).stderr
        assert counts(site.finish(first[0])) == (5, 10)
        eventually(lambda: extra.do("joined"))


def test_a_stop_does_not_wait_for_ever_for_a_worker(small):
    with Site(small) as site:
        site.start(via=CAPPED)
        (_, stuck), (other, _) = measured(site), measured(site)
        halt(stuck)
        assert "1 result did not reach" in site.ask("stop", status=125, timeout=30).stderr
        assert site.daemon.wait(30) == 125 and counts(site.files(other.pid)[0]) == (5, 10)
        eventually(lambda: stat_of(stuck)[:1] in ([], ["Z"]))


@pytest.mark.skipif(SANITIZED, reason="the sanitizers' own memory is past the limit")
def test_a_worker_that_runs_out_of_memory_leaves_its_checkpoint_and_its_target_joins_again():
    with Site() as site:
        site.start("--checkpoint", "0.01")
        target, worker = measured(site)
        eventually(lambda: [r for r in site.files(target.pid) if r["regions"] and counts(r) == (5, 10)])
        assert 4 << 30 < resource.prlimit(worker, resource.RLIMIT_DATA)[0] < (4 << 30) + (64 << 20)
        resource.prlimit(worker, resource.RLIMIT_DATA, (4096, 4096))
        target.do("churn", 1000, 0)
        eventually(lambda: not stat_of(worker) and target.do("joined"))
        target.do("faults", 1, 7)
        site.finish(target)
        assert [counts(result) for result in site.files(target.pid)] == [(5, 10), (1, 7)]
        assert "out of memory" in site.log.read_text()


def test_a_snapshot_that_takes_too_long_is_abandoned_and_only_so_many_wait_behind_it(site):
    target, worker = measured(site)
    target.do("names", 5000)

    def caught():
        (asker,) = ask_for_snapshots(site, 1)
        while asker.poll() is None:
            for scribe in children_of(worker):
                with contextlib.suppress(ProcessLookupError):
                    if resource.prlimit(scribe, resource.RLIMIT_CPU) == (60, 60) and halt(scribe):
                        return asker, scribe

    first, scribe = eventually(caught)
    askers = ask_for_snapshots(site, 33)
    (refused,) = eventually(lambda: ended(askers))
    assert "too many snapshots" in refused.stdout.read()
    os.kill(scribe, signal.SIGKILL)  # as the kernel does at the limit
    assert first.wait(30) in (0, 125) and eventually(lambda: "a snapshot of process" in site.log.read_text())
    assert sorted(asker.wait(60) for asker in askers) == [0] * 32 + [125]


def test_greetings_past_those_that_may_wait_cost_the_daemon_nothing(site):
    target, worker = measured(site)
    halt(worker)
    target.do("rings", 1000)
    askers = ask_for_snapshots(site, 17)
    (refused,) = eventually(lambda: ended(askers))
    assert "worker is stuck" in refused.stdout.read()
    target.do("rings", 16384)
    site.ask("snapshot", status=125, timeout=5)
    full = Path(f"/proc/{site.daemon.pid}/statm").read_text().split()[5]
    target.do("rings", 10000)
    assert_serves(site)
    assert Path(f"/proc/{site.daemon.pid}/statm").read_text().split()[5] == full or SANITIZED
    os.kill(worker, signal.SIGCONT)
    assert sorted(asker.wait(60) for asker in askers) == [0] * 16 + [125]
    target.do("threads", 3, 2)
    assert counts(site.finish(target), "thread") == (3, 6)


def test_the_longest_path_is_served_and_a_longer_one_refused():
    with Site() as site:
        site.home = Path(f"{site.root}/".ljust(100, "x"))
        site.options["env"]["PERFROI_DIR"] = str(site.home)
        assert "the limit is 100 bytes" in site.ask("daemon", "--dir", f"{site.home}x", status=125).stderr
        site.start()
        assert_serves(site)
        assert f"no daemon serves {site.home}x" in site.ask("stop", "--dir", f"{site.home}x", status=125).stderr


def test_a_long_command_line_is_cut(site):
    target = site.spawn(site.served, "x" * 100000)
    target.do("faults", 1, 1)
    assert "\0".join(site.finish(target)["command"]) == f"{site.served}\0{'x' * 100000}"[: 16 << 10]


def few_descriptors(most):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def test_more_threads_than_descriptors_are_exact(user):
    with Site() as ours, Site(user.give(ours.perfroi), user.give(ours.served), **user.options, preexec_fn=few_descriptors(256)) as site:
        site.start()
        target = site.spawn()
        target.do("threads", 500, 3)
        assert counts(site.finish(target), "thread") == (500, 1500)


def test_a_join_waits_while_its_user_has_too_many_descriptors_in_flight(user):
    with Site() as ours, Site(user.give(ours.perfroi), user.give(ours.served), **user.options) as site:
        site.start(via=["prlimit", "--nofile=100"])
        target = site.spawn()
        target.do("faults", 1, 1)
        hoard = "import socket as s; a, b = s.socketpair(); s.send_fds(a, [b'x'], [0] * 200); print(flush=True); input()"
        hoarder = site.spawn("/usr/bin/python3", "-c", hoard)
        hoarder.stdout.readline()
        target.tell("threads", 2, 3)
        time.sleep(0.1)
        hoarder.kill()
        assert counts(site.finish(target), "thread") == (2, 6)


def test_a_process_with_too_many_threads_to_attach_to_has_a_null_total():
    with Site(preexec_fn=few_descriptors(128)) as site:
        target = site.spawn()
        target.do("sleepers", 200)
        site.start("-e", "page-faults")
        eventually(lambda: target.do("joined"))
        target.do("faults", 2, 4)
        target.do("process", 1, 4)
        result = site.finish(target)
        assert (counts(result), counts(result, "whole")) == ((2, 8), (1, None))
        assert "descriptors" in result["total"]["counters"]["page-faults"]["reason"]


def test_targets_past_the_daemon_s_limit_run_unmeasured():
    with Site(preexec_fn=few_descriptors(48)) as site:
        site.start()
        targets = [site.spawn() for _ in range(40)]
        joined = [target for target in targets if target.do("joined")]
        assert 10 < len(joined) < 40 and "is not measured" in site.log.read_text()
        assert [target.end() for target in targets] == [0] * 40
        assert all(region(site.final(target.pid), "probe")["calls"] == 1 for target in joined)
        eventually(lambda: not children_of(site.daemon.pid))
        assert_serves(site)
