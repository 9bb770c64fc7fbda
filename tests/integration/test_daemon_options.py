"""The effect of each option of the daemon and of the commands that talk to it."""

import json
import subprocess
from pathlib import Path

import pytest
from daemons import Site
from daemons import eventually as wait_until
from harness import PERFROI, execute, region


@pytest.fixture
def site():
    with Site() as started:
        yield started


@pytest.mark.parametrize(
    "arguments, settings, calls",
    [
        (["--only", "work"], {"only": "work"}, {"work": 4}),
        (["--exclude", "work"], {"exclude": "work"}, {"whole": 3}),
        (["--skip", "1"], {"skip": 1}, {"work": 3, "whole": 2}),
    ],
)
def test_filters_apply_and_are_recorded(site, arguments, settings, calls):
    site.start(*arguments)
    target = site.spawn()
    target.do("faults", 4, 1)
    target.do("process", 3, 1)
    result = site.finish(target)
    assert settings.items() <= result["settings"].items()
    assert {entry["name"]: entry["calls"] for entry in result["regions"] if entry["name"] in ("work", "whole")} == calls


def test_events_and_metrics_reach_the_result(site):
    Path("set").write_text("from_set = calls * 3\n")
    site.start("--event", "minor-faults", "--metric", "own=calls*2", "--metrics", "./set", "--output", "elsewhere")
    target = site.spawn()
    target.do("faults", 4, 1)
    assert target.end() == 0
    site.stop()
    (path,) = Path("elsewhere").iterdir()
    work = region(json.loads(path.read_text()), "work")
    assert list(work["counters"]) == ["minor-faults"]
    assert {"own": 8, "from_set": 12}.items() <= work["metrics"].items()


def test_a_checkpoint_comes_at_its_interval(site):
    site.start("--checkpoint", "0.05")
    target = site.spawn()
    for calls in (1, 2):
        target.do("faults", 1, 1)
        wait_until(
            lambda calls=calls: [
                result for result in site.files(target.pid) if region(result, "work")["calls"] == calls
            ]
        )


def test_every_command_takes_the_daemon_s_directory(site):
    directory = site.root / "other"
    site.start("--dir", directory)
    target = site.spawn(env=site.options["env"] | {"PERFROI_DIR": str(directory)})
    target.do("faults", 1, 1)
    for command, *operands in (["status"], ["snapshot"], ["attach", target.pid], ["stop"]):
        site.ask(command, *operands, status=125)
        site.ask(command, "--dir", directory, *operands)


def test_snapshot_options(site):
    site.start()
    target = site.spawn()
    target.do("faults", 2, 1)
    assert "work" in site.ask("snapshot", "--output", "first.json").stderr
    target.do("faults", 3, 1)
    assert site.ask("snapshot", "--quiet", "--since-last").stderr == ""
    assert [region(json.loads(Path(name).read_text()), "work")["calls"] for name in ("first.json", "perfroi.json")] == [
        2,
        3,
    ]


def test_status_lists_all_regions_only_when_asked(site):
    site.start()
    site.spawn().do("names", 30, 1)
    assert len(site.ask("status", "--all").stdout.splitlines()) > len(site.ask("status").stdout.splitlines())


@pytest.mark.parametrize("arguments", [["--watch"], ["--interval", "0.05"]])
def test_status_refreshes_when_asked(site, arguments):
    site.start()
    site.spawn().do("faults", 1, 1)
    single_count = len(execute(PERFROI, "status", **site.options).stdout.splitlines())
    with subprocess.Popen([PERFROI, "status", *arguments], stdout=subprocess.PIPE, **site.options) as watcher:
        lines = [watcher.stdout.readline() for _ in range(single_count + 1)]
        watcher.kill()
    assert all(lines)
