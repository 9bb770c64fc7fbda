"""The header's regions, against counts that are known exactly."""

import math
import random
import re
import signal
import statistics
import subprocess
import time
from collections import Counter

import pytest
from harness import PERFROI, build, execute, measure, notes, region, total
from page_migration import measure_without_migration

SOFTWARE = ("-e", "task-clock,page-faults,context-switches")


def faults(result, path):
    return region(result, path)["counters"]["page-faults"]


def test_nested_regions_are_exact_and_marks_cause_no_faults(regions):
    result = measure(*SOFTWARE, "--", regions, "nested", 1000)
    expected = sum(i % 7 for i in range(1000))
    row = region(result, "solve/row")
    assert (row["name"], row["scope"], row["calls"], row["unclosed"], row["work"]) == ("row", "thread", 1000, 0, 3000)
    assert (total(row, "page-faults"), total(row["threads"][0], "page-faults")) == (expected, expected)
    solve = region(result, "solve")
    assert (solve["scope"], total(solve, "page-faults"), solve["marks"]) == ("process", expected + 5, 1000)
    assert total(result["total"], "page-faults") > expected + 5
    assert re.search(r"^solve .*\n  row ", result["stderr"], re.M)


@pytest.mark.parametrize("calls, most, tolerance", [(1, 500, 0), (30, 500, 0), (600, 63, 0), (600, 500, 0.02)])
def test_statistics_match_those_of_the_values(regions, calls, most, tolerance):
    values = random.Random(calls).choices(range(most + 1), k=calls)
    found = faults(measure(*SOFTWARE, "--", regions, "listed", most, input="".join(f"{v}\n" for v in values)), "call")
    assert (found["sum"], found["min"], found["max"]) == (sum(values), min(values), max(values))
    assert found["mean"] == pytest.approx(statistics.mean(values))
    assert calls == 1 or found["stddev"] == pytest.approx(statistics.stdev(values))
    for percent in (50, 90, 99):
        assert found[f"p{percent}"] == pytest.approx(sorted(values)[math.ceil(calls * percent / 100) - 1], rel=tolerance)


@pytest.mark.parametrize("every", [2, 9, 17, 40, 1000])
def test_the_short_cut_misses_no_fault_at_any_rate(regions, every):
    result = measure(*SOFTWARE, "--", regions, "sparse", every)
    assert [faults(result, "fault")[key] for key in ("sum", "min", "max")] == [60000 // every, 1, 1]
    assert faults(result, "calm")["sum"] == 0


def test_a_sleep_is_a_switch_and_wall_time_but_not_cpu_time(regions):
    asleep = region(measure(*SOFTWARE, "--", regions, "sleeps", 40), "night/asleep")
    assert asleep["counters"]["context-switches"]["p50"] == 1
    assert asleep["time"]["min"] >= 2e6 and asleep["counters"]["task-clock"]["p50"] < 5e5


def test_time_agrees_with_the_program_s_own_clocks(regions):
    result = measure(*SOFTWARE, "--", regions, "spins", 100)
    inside, around = map(int, result["stdout"].split())
    spin = region(result, "spin")
    assert inside * 0.9999 <= spin["time"]["sum"] <= around * 1.0001
    assert 0.99e8 <= total(spin, "task-clock") <= around * 1.001


def test_an_interrupt_or_a_switch_inside_a_mark_stays_outside_its_region():
    result = measure(*SOFTWARE, "--", build("disturbed_marks.c", "-Wl,--wrap=syscall"))
    for path in ("interrupted begin", "interrupted end", "switched begin", "around/switched end"):
        found = region(result, path)
        assert found["counters"]["task-clock"]["p50"] == pytest.approx(found["time"]["p50"], rel=0.5), path
        assert (found["counters"]["context-switches"]["p50"], faults(result, path)["p50"]) == (0, 1), path
    assert total(region(result, "around"), "context-switches") >= 150


def test_calm_regions_make_next_to_no_system_calls():
    counted = build("counted_calls.c", "-Wl,--wrap=syscall")
    assert 10 < int(measure(*SOFTWARE, "--", counted)["stdout"]) < 5000


def test_with_no_controller_marks_make_no_system_calls(regions):
    calls = [execute("strace", regions, "handshakes", count).stderr.count("\n") for count in (0, 100)]
    assert calls[0] == calls[1]


def watching(program, count):
    address = int(re.search(r"(\w+) B watched", execute("nm", program).stdout)[1], 16)
    return [f"mem:{address + 8 * slot:#x}/8:w:u" for slot in range(count)]


def test_breakpoints_count_writes_in_both_scopes(regions):
    events = watching(regions, 2)
    result = measure("-e", ",".join(events), "--", regions, "writes", 50)
    for path in ("all", "all/each"):
        assert [total(region(result, path), event) for event in events] == [50, 100]


def test_breakpoints_that_do_not_fit_twice_are_null_in_threads_until_passes(regions):
    events = watching(regions, 4)
    result = measure("-e", ",".join(events), "--", regions, "writes", 5)
    assert [total(region(result, "all"), event) for event in events] == [5, 10, 15, 20]
    last = region(result, "all/each")["counters"][events[-1]]
    assert last["sum"] is None and "breakpoints" in last["reason"]
    result = measure("-e", ",".join(events), "--passes", "--", regions, "writes", 5)
    assert [total(region(result, "all/each"), event) for event in events] == [5, 10, 15, 20]


@pytest.mark.parametrize("seed", range(8))
def test_any_nesting_gives_what_a_simple_model_gives(regions, seed):
    chance, stack, lines = random.Random(seed), [], []
    calls, sums = Counter(), Counter()
    for step in range(3000, -100, -1):
        move = chance.random()
        if stack and (step < 0 or move < 0.4 or len(stack) > 6):
            lines.append("-%s %s" % stack.pop())
        elif step >= 0 and move < 0.8:
            stack.append((chance.choice("tttp"), chance.choice(["a", "b", "a longer name"])))
            lines.append("+%s %s" % stack[-1])
            calls[tuple(name for _, name in stack), stack[-1][0]] += 1
        else:
            pages = chance.randrange(4)
            lines.append(f"f {pages}")
            for depth, (scope, _) in enumerate(stack):
                sums[tuple(name for _, name in stack[: depth + 1]), scope] += pages
    result = measure(*SOFTWARE, "--", regions, "script", 10000, input="\n".join(lines))
    found = {(tuple(r["path"]), r["scope"][0]): (r["calls"], total(r, "page-faults")) for r in result["regions"]}
    assert found == {key: (calls[key], sums[key]) for key in calls}


def test_thousands_of_names_grow_the_block_without_a_fault(regions):
    result = measure(*SOFTWARE, "--", regions, "names", 3000)
    inner = [r for r in result["regions"] if len(r["path"]) == 2]
    assert [r["name"] for r in inner] == [f"name {i}" for i in range(3000)]
    assert {(r["calls"], total(r, "page-faults")) for r in inner} == {(40, 1)}
    assert faults(result, "outer")["sum"] == 3000


def test_any_text_is_a_name(regions):
    result = measure("--", regions, "odd_names")
    assert {r["name"]: r["calls"] for r in result["regions"]} == {"roi": 2, "a/b": 1, "\x1b[31m\\xff": 1, "odd_names": 1, "100% {|}": 1}
    assert notes(result, "limit") == {"x" * 63: 1}
    assert "\x1b" not in result["stderr"]


def test_recursion_nests_and_the_limit_is_reported(regions):
    result = measure("--", regions, "recursion", 300)
    assert [(len(r["path"]), r["calls"], r["unclosed"]) for r in result["regions"]] == [(d, 1, 0) for d in range(1, 257)]
    assert notes(result, "limit") == {"level": 44}


def test_mistakes_are_named_and_leave_other_regions_right(regions):
    result = measure(*SOFTWARE, "--", regions, "mistakes")
    assert notes(result, "end-without-begin") == {"never": 1, "b": 1, "right/right": 1}
    assert [(r["name"], r["unclosed"], total(r, "page-faults")) for r in result["regions"]] == [("a", 0, 3), ("b", 1, 3), ("right", 0, 7)]


def test_a_longjmp_leaves_its_region_unclosed(regions):
    result = measure("--", regions, "jumps", 5)
    assert {r["name"]: (r["calls"], r["unclosed"]) for r in result["regions"]} == {"outer": (5, 0), "left": (5, 5)}


def test_marks_in_a_signal_handler_are_counted_or_reported(regions):
    result = measure(*SOFTWARE, "--", regions, "signals", 500)
    calls, handled = map(int, result["stdout"].split())
    counted = sum(r["calls"] for r in result["regions"] if r["name"] == "handler")
    assert region(result, "empty")["calls"] == calls
    assert counted > 0 and counted + notes(result, "limit").get("handler", 0) == handled


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV, 0])
def test_a_region_is_counted_up_to_the_target_s_end(regions, number):
    result = measure_without_migration(*SOFTWARE, "--", regions, "dies", int(number), status=128 + number if number else 7)
    assert result["exit"] == ({"signal": number} if number else {"code": 7})
    inner, outer = region(result, "outer/inner"), region(result, "outer")
    assert (inner["calls"], inner["unclosed"], outer["unclosed"], faults(result, "outer/inner")["max"]) == (41, 1, 1, 2)
    for entry in (inner, outer):
        assert 82 <= total(entry, "page-faults") <= (82 if number else 100)
        assert 0 < entry["time"]["sum"] < result["total"]["time"]["sum"] + 1e6


def test_a_program_may_close_all_descriptors_and_reuse_the_numbers(regions):
    result = measure(*SOFTWARE, "--", regions, "closes_all", 3)
    assert open("victim").read() == "intact"
    assert (faults(result, "process/after")["sum"], region(result, "process")["calls"]) == (30, 3)
    assert region(result, "process")["hellos"] >= 3


def test_the_target_survives_the_controller_s_death(regions):
    command = [PERFROI, "run", "--", "sh", "-c", f"{regions} harmless 100; echo status $?"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as controller:
        assert controller.stdout.readline() == b"done\n"
        controller.send_signal(signal.SIGSTOP)
        controller.stdin.write(b"12")
        controller.stdin.flush()
        time.sleep(0.1)
        controller.kill()
        assert controller.communicate(timeout=20)[0] == b"done\ndone\nstatus 0\n"


def test_filters_choose_what_counts(regions):
    def calls(*options):
        return {r["name"]: r["calls"] for r in measure(*options, "--", regions, "nested", 10)["regions"]}

    assert calls("--only", "r[n-p]?") == calls("--exclude", "x,s*") == {"row": 10}
    assert calls("--only", "solve", "--only", "row", "--exclude", "row") == {"solve": 1}
    assert calls("--skip", 7) == {"solve": 0, "row": 3}
    assert faults(measure("--skip", 7, "--", regions, "nested", 10), "solve/row")["sum"] == 0 + 1 + 2


def test_the_table_points_out_where_marks_cost_much(regions):
    assert re.search(r"^empty .* marks \d+%", measure("--", regions, "empty", 1000)["stderr"], re.M)
    assert re.search(r"^roi .* marks \d+%", measure("--", regions, "handshakes", 1000)["stderr"], re.M)
    assert not re.search(r"^spin .* marks", measure("--", regions, "spins", 20)["stderr"], re.M)


def test_the_table_names_an_event_that_is_mostly_the_marks(regions):
    if execute(PERFROI, "run", "-e", "syscalls:sys_enter_read", "true", status=None).returncode:
        pytest.skip("tracepoints cannot be counted here")
    result = measure("-e", "syscalls:sys_enter_read", "--only", "asleep", "--", regions, "sleeps", 110)
    assert total(region(result, "night/asleep"), "syscalls:sys_enter_read") == 110
    assert "marks 100% of syscalls:sys_enter_read" in result["stderr"]


@pytest.mark.parametrize("flags", [["-O0"], ["-O3", "-flto"], ["-static"], ["-fsanitize=undefined", "-fno-sanitize-recover"]])
def test_counts_do_not_depend_on_how_the_program_is_built(flags):
    assert faults(measure("--", build("regions.c", *flags), "nested", 70), "solve/row")["sum"] == 210
