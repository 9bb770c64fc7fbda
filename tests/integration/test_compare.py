"""`perfroi compare`: its figures, its gate and its formats."""

import csv
import io
import platform
import shutil
from pathlib import Path

import pytest
from harness import PERFROI, build, execute
from made_results import counter, made_region, save, tally

STEADY = [1000, 1004, 996, 1002, 998, 1001, 999, 1003, 997, 1000]


def made(path, costs, calls=1, work=0, **fields):
    """A region whose calls cost this much time, and twice as many cycles, in each run."""
    runs = [tally([cost] * calls, {"cycles": counter([2 * cost] * calls)}, work=work) for cost in costs]
    times = [cost for cost in costs for _ in range(calls)]
    listed = {"runs": runs} if len(runs) > 1 else {}
    return made_region(path, times, {"cycles": counter([2 * time for time in times])}, work=work * len(runs), **listed, **fields)


def times(factor):
    return [round(cost * factor) for cost in STEADY]


def compare(a, b, *arguments, status=0, in_a={}, in_b={}):
    return execute(PERFROI, "compare", *arguments, save("a.json", a, **in_a), save("b.json", b, **in_b), status=status)


def rows(*arguments, **options):
    table = csv.DictReader(io.StringIO(compare(*arguments, "--format", "csv", **options).stdout))
    return {(row["region"], row["event"]): row for row in table}


def test_the_interval_is_fiellers():
    row = rows([made("solve", STEADY)], [made("solve", [cost + 100 for cost in STEADY])], "--fail-above", "time=20%")["solve", "time"]
    assert (row["a"], row["b"], float(row["change"])) == ("1000", "1100", pytest.approx(0.1))
    error = ((60 / 9 + 1 / 4) / 10) ** 0.5
    for end, t in (("low", 2.101), ("high", -2.101)):  # Student's table, for 18 degrees of freedom
        ratio = 1 + float(row[end])
        assert (1100 - 1000 * ratio) / (error * (1 + ratio**2) ** 0.5) == pytest.approx(t, abs=1e-3)


@pytest.mark.parametrize(
    "work, arguments, basis, change",
    [((10, 80), [], "per unit", -0.5), ((0, 0), [], "per call", 1), ((10, 0), [], "per call", 1)]
    + [((10, 80), ["--statistic", name], basis, change) for name, basis, change in (("sum", "per run", 3), ("P99", "p99", 1))],
)
def test_what_is_compared(work, arguments, basis, change):
    row = rows([made("solve", STEADY, 1, work[0])], [made("solve", times(2), 2, work[1])], *arguments)["solve", "cycles"]
    assert (row["basis"], float(row["change"])) == (basis, pytest.approx(change))


def test_calls_that_overlap_are_not_taken_for_quicker_calls():
    """Beside one call on its own, B has three at once, which together take as long."""
    runs = [tally([cost]) | {"calls": 4, "overlapped": 3, "time": counter([cost], sum=2 * cost, count=1)} for cost in STEADY]
    a, b = [made("solve", STEADY)], [made("solve", STEADY, overlapped=30) | {"runs": runs}]
    for arguments, basis, change in (([], "amortised over calls", -0.5), (["--statistic", "mean"], "mean", 0)):
        row = rows(a, b, *arguments)["solve", "time"]
        assert (row["basis"], float(row["change"])) == (basis, pytest.approx(change))


def test_formulas_and_falling_gates():
    a, b = [made("solve", STEADY)], [made("solve", times(1.25))]
    assert float(rows(a, b, "--show", "calls / cycles")["solve", "calls / cycles"]["change"]) == pytest.approx(-0.2, abs=1e-3)
    compare(a, b, "--fail-below", "calls/cycles=10%", status=1)
    compare(a, b, "--fail-below", "cycles=10%")
    compare(a, [made("solve", STEADY, 2)], "--fail-above", "calls=0%", status=1)


NULL = made_region("solve", STEADY, {"cycles": {"sum": None, "reason": "no PMU"}})


@pytest.mark.parametrize(
    "b, fields, status, said",
    [
        ([made("solve", STEADY)], {}, 0, "passes"),
        ([made("solve", times(0.5))], {}, 0, "passes"),
        ([made("solve", times(1.1))], {}, 1, "FAIL"),
        ([made("solve", times(1.1)), made("new", STEADY)], {}, 1, "new is missing from A"),
        ([made("solve", [1000])], {}, 2, "-r 10"),
        ([made("solve", [500, 1500])], {}, 2, "too few runs"),
        ([made("renamed", STEADY)], {}, 3, "solve is missing from B"),
        ([NULL], {}, 4, "no PMU"),
        ([made_region("solve", STEADY)], {}, 4, "no event or metric 'cycles'"),
        ([made("solve", STEADY)], {"events": [{"name": "cycles", "mode": "user"}]}, 4, "user mode alone"),
        ([made("solve", times(0.5))], {"exit": {"signal": 11}}, 5, "signal 11"),
    ],
)
def test_each_outcome_has_its_status(b, fields, status, said):
    assert said in " ".join(compare([made("solve", STEADY)], b, "--fail-above", "Cycles = 5 %", status=status, in_b=fields).stdout.split())
    compare([made("solve", STEADY)], b, in_b=fields)


def verdict_among_many(a, b):
    quiet = [made(f"r{i}", STEADY * 3) for i in range(100)]
    done = compare([made("solve", a), *quiet], [made("solve", b), *quiet], "--fail-above", "time=5%", "--show", "time", status=None)
    return done.returncode, next(line for line in done.stdout.splitlines() if line.startswith("solve"))


def test_one_slow_run_that_puts_the_mean_past_the_limit_is_no_pass():
    status, row = verdict_among_many(STEADY * 3, [5000, *STEADY * 3][:30])
    assert status == 2 and "+13.3%" in row and "undecided" in row
    assert verdict_among_many(STEADY * 3, [5000, *times(1.08) * 3][:30])[0] == 2


def test_other_regions_do_not_turn_a_failure_into_a_pass():
    a, b = STEADY * 3, [*times(2)[:8], *[cost + 2 for cost in STEADY] * 3][:30]
    compare([made("solve", a)], [made("solve", b)], "--fail-above", "time=5%", status=1)
    assert verdict_among_many(a, b)[0] == 2


def test_a_gate_that_judges_nothing_does_not_pass():
    a = [made("solve", STEADY)]
    compare(a, a, "--fail-above", "cylces=5%", status=4)
    compare(a, a, "--fail-above", "cycles=5%", "--only", "slove", status=3)
    compare(a, [*a, made("new", STEADY)], "--fail-above", "cycles=5%", "--exclude", "n*")


@pytest.mark.parametrize("cost, status", [(1050, 0), (1051, 1)])
def test_one_simulated_run_is_enough(cost, status):
    qemu = {"source": "qemu"}
    done = compare([made("solve", [1000])], [made("solve", [cost])], "--fail-above", "cycles=5%", status=status, in_a=qemu, in_b=qemu)
    assert "one run" in done.stdout and "exact" not in done.stdout


@pytest.mark.parametrize("runs_b, exact", [([1010, 1010], True), ([1010], False), ([1010, 1011], False)])
def test_only_counts_that_repeated_are_called_exact(runs_b, exact):
    qemu = {"source": "qemu"}
    for output_format, word in (("table", "exact"), ("html", '"exact":1')):
        done = compare([made("solve", [1000, 1000])], [made("solve", runs_b)], "--only", "solve", "-f", output_format, in_a=qemu, in_b=qemu)
        assert (word in done.stdout) == exact


def test_but_not_of_a_source_that_may_be_noisy():
    own = {"source": "my-profiler"}
    compare([made("solve", [1000])], [made("solve", [1000])], "--fail-above", "cycles=5%", status=2, in_a=own, in_b=own)


def test_but_not_if_the_other_side_shows_that_the_program_varies():
    qemu = {"source": "qemu"}
    compare([made("solve", STEADY)], [made("solve", [1000])], "--fail-above", "cycles=5%", status=2, in_a=qemu, in_b=qemu)


def test_self_figures_are_taken_run_by_run():
    a, b = ([made("outer", [cost + inner for cost in STEADY]), made("outer/inner", [inner] * 10)] for inner in (500, 900))
    compare(a, b, "--fail-above", "time=5%", "--only", "outer", "--exclude", "inner", status=1)
    compare(a, b, "--fail-above", "time=5%", "--only", "outer", "--exclude", "inner", "--self")


def test_markdown_names_the_settings_and_keeps_names_text():
    settings = [{"settings": {"governor": governor, "kernel": "6.1"}} for governor in ("performance", "powersave")]
    a, b = [made("a|<b>", STEADY)], [made("a|<b>", times(1.1))]
    done = compare(a, b, "--fail-above", "time=5%", "-o", "pr.md", status=1, in_a=settings[0], in_b=settings[1])
    page = Path("pr.md").read_text()
    assert "| a\\|&lt;b\\> | time per call | 1.00 µs | 1.10 µs | +10.0% |" in page
    assert "| governor | performance | powersave |" in page and "kernel" not in page
    assert "gate fails" in done.stderr


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--fail-above", "cycles=5"], "in percent"),
        (["--fail-above", "cycles=nan%"], "in percent"),
        (["--statistic", "mode"], "p99"),
        (["--show", "absent"], "no event or metric"),
        (["--format", "pdf"], "markdown"),
        (["-o", "out.json"], "no format 'json'"),
        (["-f", "csv", "-o", "./b.json"], "both an input and the output"),
        (["-r", "3"], "two commands"),
        (["third.json"], "two results"),
    ],
)
def test_mistakes(arguments, cause):
    assert cause in compare([made("solve", STEADY)], [made("solve", STEADY)], *arguments, status=125).stderr


def test_results_that_differ_by_a_label_are_lined_up():
    for name, pages in (("old", 1000), ("new", 1100)):
        execute(PERFROI, "run", "-e", "page-faults", "-r", 5, "--param", f"version={name}", "-o", name, "--", build("fresh_pages.c"), pages)
    assert "+10.0%" in execute(PERFROI, "compare", "--fail-above", "page-faults=5%", "old", "new", status=1).stdout


def test_two_commands_take_turns():
    a, b = (["sh", "-c", f"printf {name} >>order; exec {build('fresh_pages.c')} {pages}"] for name, pages in (("a", 1000), ("b", 1100)))
    gate = [PERFROI, "compare", "-e", "page-faults", "--fail-above", "page-faults=5%"]
    assert "+10.0%" in execute(*gate, "-r", 5, "--max-runs", 5, "--", *a, "--", *b, status=1).stdout
    assert Path("order").read_text() == "abba" * 3
    execute(*gate, "--", *a, "--", *a)
    assert "+10.0%" in execute(PERFROI, "compare", "--show", "minor-faults", "-r", 2, "--", *a, "--", *b).stdout
    assert "status 1" in execute(*gate, "--", *a, "--", "false", status=5).stderr


@pytest.mark.skipif(not shutil.which(f"qemu-{platform.machine()}"), reason="QEMU's user-mode emulator is not installed")
def test_the_gate_that_needs_no_pmu_over_a_sweep():
    for name, steps in (("base", "{n}000"), ("same", "{n}000"), ("head", "{n}100")):
        execute(PERFROI, "sim", "qemu", "-o", name, "--sweep", "n=1,2", "--", build("busy_regions.c"), 2, 1000, steps)
    execute(PERFROI, "compare", "--fail-above", "instructions=0%", "base", "same")
    done = execute(PERFROI, "compare", "--fail-above", "instructions=7%", "--format", "csv", "base", "head", status=1)
    verdicts = {row["region"]: row["verdict"] for row in csv.DictReader(io.StringIO(done.stdout)) if row["verdict"]}
    assert verdicts == {"r0 n=1": "FAIL", "r0 n=2": "pass", "r1 n=1": "pass", "r1 n=2": "pass"}


def test_a_gate_on_the_deviation_of_one_call_does_not_pass():
    a = [made("solve", STEADY)]
    assert "needs two calls" in compare(a, a, "--statistic", "stddev", "--fail-above", "time=5%", status=4).stdout


@pytest.mark.parametrize(
    "event, fields",
    [("cycles", {}), ("instructions", {"events": [{"name": "instructions", "mode": "user"}]}), ("page-faults", {}), ("cycles", {"source": "qemu"})],
)
def test_a_few_high_runs_are_excused_in_no_event(event, fields):
    a, b = (
        [made_region("solve", costs, {event: counter(costs)}, runs=[tally([cost], {event: counter([cost])}) for cost in costs])]
        for costs in (STEADY * 2, [10_000, 10_000, *STEADY * 2][:20])
    )
    found = rows(a, b, "--fail-above", f"{event}=5%", status=2, in_a=fields, in_b=fields)
    assert [row["verdict"] for row in found.values() if row["verdict"]] == ["undecided"]
