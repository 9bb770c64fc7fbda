"""A gate passes only on complete and comparable evidence, and what qualifies a number travels with it."""

import csv
import io
import random
import shutil
import signal
import statistics
import subprocess
from pathlib import Path

import pytest
from daemons import eventually as wait_until
from harness import PERFROI, build, execute
from made_results import made_region, repeated, save, tally

STEADY = [[1000 + offset] for offset in (0, 4, -4, 2, -2, 1, -1, 3, -3, 0)]
GATES = {"compare": ["--fail-above", "time=5%"], "correlate": ["--max-error", "5%"]}


def make_note(kind):
    return {"notes": [{"kind": kind, "text": f"a note of kind {kind}"}]}


# What B has that A lacks: fields of the result, fields of its region, and what the gate says.
DEFECTS = [
    *(
        (make_note(kind), {}, kind)
        for kind in ("missing-ranks", "stopped-early", "truncated", "limit", "missed", "passes-differ")
    ),
    *(
        ({"settings": {name: "1"}}, {}, f"filters differ: {name}")
        for name in ("only", "exclude", "skip", "subject", "report_top")
    ),
    ({}, {"unclosed": 1}, "unclosed"),
    ({"exit": {"signal": 9}}, {}, "signal 9"),
    ({"exit": {"code": 1}}, {}, "status 1"),
    ({"running": True}, {}, "running|had not ended"),
]


def run_gate(command, result_fields, region_fields, *options):
    save("a.json", [made_region("solve", **repeated(STEADY))])
    save("b.json", [made_region("solve", **repeated(STEADY)) | region_fields], **result_fields)
    return execute(PERFROI, command, *options, "a.json", "b.json", status=None)


@pytest.mark.parametrize("command", GATES)
@pytest.mark.parametrize("result_fields, region_fields, cause", DEFECTS)
def test_equal_figures_do_not_pass_on_incomplete_evidence(command, result_fields, region_fields, cause):
    assert run_gate(command, {}, {}, *GATES[command]).returncode == 0
    assert run_gate(command, result_fields, region_fields).returncode == 0
    done = run_gate(command, result_fields, region_fields, *GATES[command])
    assert done.returncode in ((5, 6) if command == "compare" else (1,))
    assert any(text in done.stdout + done.stderr for text in cause.split("|"))


def test_skipped_calls_on_one_side_are_no_pass_even_where_no_setting_says_so():
    assert run_gate("compare", {}, {"skipped": 1}, *GATES["compare"]).returncode == 6


def test_fewer_ranks_are_no_pass_even_where_the_launcher_gave_no_size():
    for name, rank_count in (("a.json", 4), ("b.json", 2)):
        whole = tally(**repeated(STEADY), threads=[tally([1], rank=rank) for rank in range(rank_count)])
        save(name, [], total=whole)
    assert (
        "A has 4 of the job's ranks"
        in execute(PERFROI, "compare", *GATES["compare"], "a.json", "b.json", status=6).stdout
    )


def save_ranks(directory, ranks, rank_count):
    Path(directory).mkdir()
    for rank in ranks:
        settings = {"job": directory, "rank": rank, "ranks": rank_count}
        save(f"{directory}/{rank}.json", [made_region("solve", **repeated(STEADY))], settings=settings)


@pytest.mark.parametrize("ranks_a, ranks_b, status", [("0123", "0123", 0), ("0123", "01", 1), ("01", "01", 1)])
def test_a_directory_needs_every_rank_of_a_job(ranks_a, ranks_b, status):
    save_ranks("a", map(int, ranks_a), 4)
    save_ranks("b", map(int, ranks_b), 4)
    done = execute(PERFROI, "correlate", *GATES["correlate"], "a", "b", status=status)
    assert ("only 2 of its job's 4 ranks" in done.stderr) == bool(status)


@pytest.mark.parametrize("command, status", [("compare", 6), ("correlate", 1)])
def test_one_rank_passes_only_against_the_same_rank(command, status):
    save_ranks("a", [0, 1], 2)
    execute(PERFROI, command, *GATES[command], "a/0.json", "a/0.json")
    done = execute(PERFROI, command, *GATES[command], "a/0.json", "a/1.json", status=status)
    assert "A is only rank 0" in done.stdout + done.stderr


def test_a_killed_benchmark_that_meets_no_region_is_no_pass():
    for side in "ab":
        Path(side).mkdir()
        for name in "xy":
            save(f"{side}/{name}.json", [made_region("solve", [1000])])
    save("b/y.json", [], exit={"signal": 9})
    assert "y: ended by signal 9" in execute(PERFROI, "correlate", *GATES["correlate"], "a", "b", status=1).stderr


def test_correlate_accepts_an_exit_code_that_the_run_ignored():
    fields = {"exit": {"code": 1}, "settings": {"ignore_failure": "on"}}
    assert run_gate("correlate", fields, {}, *GATES["correlate"]).returncode == 0


@pytest.mark.parametrize("command, status", [("compare", 3), ("correlate", 125)])
@pytest.mark.parametrize("setting", ["only", "exclude", "report_only"])
def test_the_whole_run_does_not_replace_regions_that_a_filter_removed(command, status, setting):
    for settings, expected_status in (({}, 0), ({setting: "slove"}, status)):
        save("a.json", [], total=tally(**repeated(STEADY)), settings=settings)
        execute(PERFROI, command, *GATES[command], "a.json", "a.json", status=expected_status)


@pytest.mark.parametrize("gate, helping, other", [("--fail-above", "a", "b"), ("--fail-below", "b", "a")])
def test_a_stall_keeps_a_gate_undecided_only_on_the_side_where_it_could_be_a_regression(gate, helping, other):
    steady = STEADY * 30
    for stalled, status in ((helping, 0), (other, 2)):
        for side in "ab":
            runs = [[14000], *steady[1:]] if side == stalled else steady  # the mean grows by 4.3%
            save(f"{side}.json", [made_region("solve", **repeated(runs))])
        execute(PERFROI, "compare", gate, "time=5%", "a.json", "b.json", status=status)
    save(f"{helping}.json", [made_region("solve", **repeated([[60000], *steady[1:]]))])
    save(f"{other}.json", [made_region("solve", **repeated(steady))])
    execute(PERFROI, "compare", gate, "time=5%", "a.json", "b.json")
    save(f"{other}.json", [made_region("solve", **repeated([[1200]] * 300))])
    execute(PERFROI, "compare", gate, "time=5%", "a.json", "b.json", status=2)


def test_the_order_of_globs_is_no_difference():
    for name, options in (("a.json", ["--only", "touch", "--only", "x"]), ("b.json", ["--only", "x, touch"])):
        execute(PERFROI, "run", "-r", 3, "-e", "page-faults", "-o", name, *options, "--", build("fresh_pages.c"), 100)
    execute(PERFROI, "compare", "--fail-above", "page-faults=5%", "a.json", "b.json")


def test_a_run_that_a_signal_ended_with_status_0_is_no_pass():
    script = "trap 'exit 0' TERM; touch started; while :; do sleep 0.01; done"
    with subprocess.Popen([PERFROI, "run", "-q", "--", "sh", "-c", script]) as process:
        wait_until(Path("started").exists)
        process.send_signal(signal.SIGTERM)
    done = execute(PERFROI, "correlate", "--max-error", "5%", "perfroi.json", "perfroi.json", status=1)
    assert "a signal interrupted" in done.stderr


def test_runs_that_never_reached_a_region_count_as_0_in_its_sum_and_calls():
    for name, runs in (("a.json", STEADY[:2]), ("b.json", STEADY)):
        save(name, [made_region("solve", **repeated(runs))], total=tally(**repeated(STEADY)))
    for options in (["--statistic", "sum", "--fail-above", "time=5%"], ["--fail-above", "calls=5%"]):
        execute(PERFROI, "compare", *options, "a.json", "b.json", status=1)
    assert "calls 0.2 vs 1" in execute(PERFROI, "correlate", "--max-error", "5%", "a.json", "b.json", status=1).stdout


@pytest.mark.parametrize("seed", range(40))
def test_the_verdict_agrees_with_the_means(seed):
    chance = random.Random(seed)
    run_count, limit, falling = chance.choice([2, 5, 20, 250]), chance.choice([0.02, 0.05, 0.3]), chance.random() < 0.3
    noise, slow_share = chance.choice([0, 0.001, 0.02]), chance.choice([0, 0, 0.05, 0.15])
    changes = {}
    for side in "ab":
        regions = []
        for index in range(chance.randint(1, 3) if side == "a" else len(changes)):
            factor = 1 if side == "a" else chance.choice([1, 1, 1, 1 + limit / 2, 1 + 3 * limit, 1 - 3 * limit])
            times = [
                round(1e6 * factor * chance.gauss(1, noise) * (10 if chance.random() < slow_share else 1))
                for _ in range(run_count)
            ]
            changes[index] = statistics.fmean(times) if side == "a" else statistics.fmean(times) / changes[index] - 1
            regions.append(made_region(f"r{index}", **repeated([[time] for time in times])))
        save(f"{side}.json", regions)
    gate = ["--fail-below" if falling else "--fail-above", f"time={100 * limit}%"]
    done = execute(PERFROI, "compare", "-f", "csv", *gate, "a.json", "b.json", status=None)
    verdicts = [row["verdict"] for row in csv.DictReader(io.StringIO(done.stdout)) if row["verdict"]]
    for verdict, change in zip(verdicts, changes.values(), strict=True):
        is_past_limit = (-change if falling else change) > limit
        assert verdict != ("pass" if is_past_limit else "FAIL")
        if not noise and not slow_share and run_count >= 20:
            assert verdict == ("FAIL" if is_past_limit else "pass")
    assert done.returncode == (1 if "FAIL" in verdicts else 2 if "undecided" in verdicts else 0)


def compare_pages(pages_a, pages_b, *options, status):
    """Each command touches the next number of pages from its list, which repeats. Returns B's run count too."""
    commands = []
    for name, pages in (("a", pages_a), ("b", pages_b)):
        Path(name).write_text("")
        script = f"echo >>{name}; shift $(($(wc -l <{name}) % $#)); exec $0 $1"
        commands += ["--", "sh", "-c", script, build("fresh_pages.c"), *pages]
    gate = ["--warmup", 0, "-e", "page-faults", "--fail-above", "page-faults=5%"]
    done = execute(PERFROI, "compare", *gate, *options, *commands, status=status)
    return done.stdout, len(Path("b").read_text())


def test_two_commands_take_turns_until_the_gate_decides():
    assert compare_pages([100], [100], status=0)[1] == 20
    for pages_b, status in (([120, 80, 100], 0), ([100] * 6 + [1000], 1)):
        output, run_count = compare_pages([80, 120], pages_b, status=status)
        assert run_count in (40, 80, 160, 320) and f"({run_count} runs)" in output


def test_an_undecided_gate_stops_at_its_limits():
    output, run_count = compare_pages([10, 200], [200, 10], "-r", 2, "--max-runs", 7, status=2)
    assert run_count == 7 and "--max-runs" in output
    done = execute(
        PERFROI,
        "compare",
        "-r",
        1,
        "--max-time",
        1,
        "--fail-above",
        "time=5%",
        "--",
        "sleep",
        0.3,
        "--",
        "sleep",
        0.3,
        status=2,
    )
    assert "--max-time" in done.stdout


FORMATS = ["table", "markdown", "latex", "csv", "html", "svg"]


@pytest.mark.parametrize(
    "command, output_format",
    [("report", name) for name in (*FORMATS, "json", "folded")]
    + [("compare", name) for name in FORMATS]
    + [("correlate", name) for name in (*FORMATS, "json")],
)
def test_notes_remarks_and_adjustments_reach_every_format(command, output_format):
    if output_format == "svg" and not shutil.which("node"):
        pytest.skip("Node.js is not installed")
    for name in ("a.json", "b.json"):
        qualified = made_region("solve", **repeated(STEADY), unsynchronised=True)
        save(name, [qualified], settings={"exclude": "excludedglob"}, notes=[{"kind": "k", "text": "anotetext"}])
    execute(PERFROI, "merge", "-o", "merged.json", "a.json", "b.json")
    done = execute(PERFROI, command, "-f", output_format, *["merged.json"] * (1 if command == "report" else 2))
    has_no_room = output_format in ("csv", "svg", "folded")
    text = done.stderr if has_no_room else done.stdout
    assert "anotetext" in text and "excludedglob" in text
    assert "unsynchronised" in text + (done.stdout if output_format == "csv" else "")
    assert has_no_room or not done.stderr
