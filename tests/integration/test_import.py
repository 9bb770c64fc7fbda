"""perfroi import, on made-up files in each simulator's layout."""

import gzip
import os
import random
import shutil
from pathlib import Path

import pytest
import simulated
from harness import PERFROI, build, execute, measure, region, total
from simulated import boundaries, gem5_core, gem5_dump, gem5_stretches

FILES = {
    "gem5": gem5_stretches([10, 20]),
    "sniper": simulated.sniper(),
    "zsim": simulated.zsim(1),
    "sde": simulated.sde(),
    "callgrind": simulated.callgrind("begin thread 1 a", "end thread 1 a", "begin thread 1 b", "end thread 1 b"),
    "xiangshan": simulated.xiangshan(),
    "bare-metal": simulated.bare_metal(),
}


def prepare(content, log):
    Path("input").write_bytes(content if isinstance(content, bytes) else content.encode())
    if log is not None:
        Path("log").write_text(log)
    return ["input", *(["--log", "log"] if log is not None else [])]


def imported(content, *options, log=None):
    return measure(*options, *prepare(content, log), command="import")


def refusal(content, *options, log=None):
    done = execute(PERFROI, "import", "-o", "refused.json", *options, *prepare(content, log), status=125)
    assert not Path("refused.json").exists()
    return done.stderr


def sums(entry):
    return {name: counter["sum"] for name, counter in entry["counters"].items()}


def instructions(result):
    return {"/".join(entry["path"]): (entry["calls"], total(entry, "instructions")) for entry in result["regions"]}


def event(result, name):
    return next(entry for entry in result["events"] if entry["name"] == name)


def notes(result):
    return {note["kind"] for note in result["notes"]}


def test_gem5_events_are_summed_over_cores_and_name_their_statistics():
    stats = {"simInsts": 999_999}
    for core, scale in (("system.cpu0", 1), ("system.cpu1", 10)):
        stats |= gem5_core(100 * scale, core) | {
            f"{core}.fetchStats0.numInsts": 777,
            f"{core}.commitStats0.committedControl::IsControl": 20 * scale,
            f"{core}.branchPred.condIncorrect": 9,
            f"{core}.branchPred.mispredicted_0::total": 2 * scale,
            f"{core}.dcache.demandAccesses::total": 40 * scale,
            f"{core}.dcache.demandMisses::cpu.data": 4 * scale,
            f"{core}.dcache.demandMisses::total": 4 * scale,
            f"{core}.dtb_walker_cache.demandAccesses::total": 5,
            f"{core}.mmu.dtb.rdAccesses": 30 * scale,
            f"{core}.mmu.dtb.rdMisses": scale,
            f"{core}.mmu.itb.accesses": 0,
        }
    stats |= {"system.l2.demandAccesses::total": 44, "system.l2.demandMisses::total": 7, "system.hist": "| 1 50% | nan"}
    result = imported(gem5_dump(stats, ticks=2_500_000))
    roi = region(result, "roi")
    assert sums(roi) == {
        "instructions": 1100, "cycles": 2200, "branches": 220, "branch-misses": 22,
        "L1-dcache-loads": 440, "L1-dcache-load-misses": 44, "cache-references": 44, "cache-misses": 7,
        "dTLB-loads": 330, "dTLB-load-misses": 11, "dTLB-stores": 0, "dTLB-store-misses": 0,
    }  # fmt: skip
    assert (result["source"], roi["time"]["sum"], notes(result)) == ("gem5", 2500, set())
    assert event(result, "cycles")["origin"] == "system.cpu0.numCycles + system.cpu1.numCycles"
    assert [(total(part, "cycles"), total(part, "cache-misses")) for part in roi["threads"]] == [(200, None), (2000, None)]


@pytest.mark.parametrize(
    "stats",
    [
        {"committedInsts": 50, "commit.committedInsts": 50, "numInsts": 80},
        {"exec_context.thread_0.numInsts": 50, "thread_0.numInsts": 0},
        {"numInsts": 50},
        {"commitStats0.numInsts": 30, "commitStats1.numInsts": 20, "numInsts": 80, "committedInsts": 50},
    ],
)
def test_gem5_counts_committed_instructions_once_under_every_name(stats):
    dump = gem5_dump({f"system.cpu.{name}": value for name, value in {"numCycles": 9, **stats}.items()})
    assert instructions(imported(dump)) == {"roi": (1, 50)}


def test_gem5_before_release_21():
    text = gem5_dump(gem5_core(5) | {"system.cpu.icache.demand_accesses::total": 8, "system.cpu.icache.demand_misses::total": 3})
    old = text.replace("simTicks", "sim_ticks").replace("finalTick", "final_tick").replace("simFreq", "sim_freq")
    roi = region(imported(old), "roi")
    assert (total(roi, "L1-icache-load-misses"), roi["time"]["sum"]) == (3, 1)


def test_a_last_cache_whose_misses_were_left_out_had_none():
    caches = {"system.l2.demandAccesses::total": 9, "system.l2.demandMisses::total": 4, "system.l3.demandAccesses::total": 4}
    assert total(imported(gem5_dump(gem5_core(5) | caches))["total"], "cache-misses") == 0


def test_a_count_that_a_running_core_lacks_is_null():
    def cores(simple, detailed):
        return gem5_core(simple) | gem5_core(detailed, "system.o3") | {"system.o3.commit.branchMispredicts": detailed // 10}

    result = imported(gem5_dump(cores(500, 0)) + gem5_dump(cores(0, 70), final=2000))
    assert [total(entry, "branch-misses") for entry in result["regions"]] == [None, 7]


def test_the_cycles_of_an_idle_core_are_pointed_out():
    stats = gem5_core(5, "system.cpu0") | gem5_core(0, "system.cpu1") | {"system.cpu1.numCycles": 10**6}
    assert [(note["kind"], note["subject"]) for note in imported(gem5_dump(stats))["notes"]] == [("idle-core", "system.cpu1")]


@pytest.mark.parametrize("value", ["nan", "inf", "-4", "1,234"])
def test_a_value_that_is_no_count_is_null(value):
    roi = region(imported(gem5_dump(gem5_core(5) | {"system.cpu.numCycles": value})), "roi")
    assert sums(roi) == {"instructions": 5, "cycles": None}
    assert "system.cpu.numCycles" in roi["counters"]["cycles"]["reason"]


def test_emulated_system_calls_mean_user_mode():
    assert "mode" not in event(imported(gem5_dump(gem5_core(5))), "cycles")
    assert event(imported(gem5_dump(gem5_core(5) | {"system.cpu.workload.numSyscalls": 2})), "cycles")["mode"] == "user"


@pytest.mark.parametrize("reset", [True, False])
def test_each_dump_is_a_region_whether_or_not_it_reset(reset):
    result = imported(gem5_stretches([10, 200, 2**53 + 1], reset))
    assert instructions(result) == {"dump-0": (1, 10), "dump-1": (1, 200), "dump-2": (1, 2**53 + 1)}
    assert total(result["total"], "instructions") == 2**53 + 211


def test_a_clock_that_starts_again_is_another_run():
    result = imported(2 * gem5_stretches([10, 5], reset=False))
    assert [total(entry, "instructions") for entry in result["regions"]] == [10, 5, 10, 5]


def test_a_dump_with_a_message_is_named_by_it():
    assert instructions(imported(gem5_dump(gem5_core(5), message="warm up"))) == {"warm up": (1, 5)}


def test_raw_statistics():
    first = gem5_dump(gem5_core(5) | {"system.cpu.ipc": 1, "system.mem.reads": 10})
    second = gem5_dump(gem5_core(8) | {"system.cpu.ipc": 0.5, "system.mem.reads": 14}, ticks=2000)
    result = imported(first + second, "--stat", "*.mem.*,system.cpu.ipc")
    assert [(total(entry, "system.mem.reads"), total(entry, "system.cpu.ipc")) for entry in result["regions"]] == [(10, 1), (4, None)]
    assert "no statistic in input matches 'ipc'" in refusal(first, "--stat", "ipc")
    assert "more than 1000" in refusal(gem5_dump({f"s{i}": 1 for i in range(1001)}), "--stat", "s*")


@pytest.mark.parametrize("seed", range(8))
def test_random_nesting_agrees_with_a_direct_count(seed):
    chance = random.Random(seed)
    lines, stretches, stack, expected = [], [chance.randrange(1, 999)], [], {}
    while len(lines) < 60 or stack:
        if stack and (len(lines) >= 60 or chance.random() < 0.5):
            lines.append(f"end {stack.pop()}")
        else:
            stack.append(chance.choice("abc"))
            lines.append(f"begin {stack[-1]}")
            expected.setdefault("/".join(stack), [0, 0])[0] += 1
        stretches.append(chance.randrange(1, 10**9))
        for depth in range(len(stack)):
            expected["/".join(stack[: depth + 1])][1] += stretches[-1]
    exit_dump = seed % 4 > 0
    result = imported(gem5_stretches(stretches if exit_dump else stretches[:-1], reset=seed % 2), log=boundaries(*lines))
    assert instructions(result) == {path: tuple(figures) for path, figures in expected.items()}
    assert all(entry["time"]["sum"] == total(entry, "instructions") for entry in result["regions"])


def test_a_log_among_console_output():
    log = "boot\0ing\r\n" + boundaries("begin process 3 a\\x0ab/c", "end process 3 a\\x0ab/c").replace("\n", "\r\nnoise ")
    (entry,) = imported(gem5_stretches([1, 20, 300]), log=log)["regions"]
    assert (entry["path"], entry["scope"], total(entry, "instructions")) == (["a\nb/c"], "process", 20)


def test_overlapping_calls_count_their_union():
    log = boundaries("begin thread 1 a", "begin thread 2 a", "end thread 1 a", "end thread 2 a")
    result = imported(gem5_stretches([1, 10, 100, 1000, 10000]), log=log)
    assert instructions(result) == {"a": (2, 1110)}
    assert region(result, "a")["overlapped"] == 2 and "whole-machine" in notes(result)


def test_mistakes_in_the_marks_leave_the_other_regions_right():
    log = boundaries("end stray", "begin a", "begin b", "end a", "begin c")
    result = imported(gem5_stretches([1, 2, 4, 8, 16, 32]), log=log)
    assert instructions(result) == {"a": (1, 12), "a/b": (1, 8), "c": (1, 32)}
    assert [entry["unclosed"] for entry in result["regions"]] == [0, 1, 1]
    assert {note["subject"] for note in result["notes"]} == {"stray", "b", "c"}


@pytest.mark.parametrize(
    ("dumps", "words"),
    [(9, "--skip 2"), (5, "none for the end of 'c' on line 7"), (4, "dumps only at ends")],
)
def test_a_mismatch_is_explained(dumps, words):
    log = boundaries(*(f"{verb} {name}" for name in "abc" for verb in ("begin", "end")))
    message = refusal(gem5_stretches([5] * dumps), log=log)
    assert "6 boundaries" in message and f"there are {dumps}" in message and words in message


def test_dumps_before_the_program_can_be_skipped():
    result = imported(gem5_stretches([1, 2, 4, 8, 16]), "--skip", 2, log=boundaries("begin a", "end a"))
    assert instructions(result) == {"a": (1, 8)}


def test_a_reset_inside_a_region_is_refused():
    text = "".join(gem5_dump(gem5_core(5), final=final) for final in (1000, 5000, 6000))
    assert "reset before dump 1" in refusal(text, log=boundaries("begin a", "end a"))


def test_a_log_that_cannot_belong_is_refused():
    assert "PERFROI_MARKERS=gem5" in refusal(FILES["gem5"], log=boundaries("begin a", "end a", markers="zsim"))
    assert "records no region" in refusal(FILES["gem5"], log="hello\n")
    assert "log:2: this boundary is garbled" in refusal(FILES["gem5"], log=boundaries("begin thread x a"))


def test_a_list_names_and_nests():
    text = gem5_stretches([1, 2, 4, 8, 16, 32, 64, 128])
    assert instructions(imported(text, "--names=-, s, s/row, s/row, s, t, t")) == {"s": (1, 30), "s/row": (2, 12), "t": (2, 96)}
    assert "2 names for 8 dumps" in refusal(text, "--names", "a,b")


def test_sniper():
    result = imported(simulated.sniper())
    roi = region(result, "roi")
    assert sums(roi) == {
        "instructions": 8000, "cycles": 18000, "branches": 934, "branch-misses": 34,
        "L1-dcache-loads": 3000, "L1-dcache-load-misses": 300, "cache-references": 999, "cache-misses": 99,
        "dTLB-loads": 3000, "dTLB-load-misses": 11,
    }  # fmt: skip
    assert (roi["time"]["sum"], event(result, "cycles")["mode"], notes(result)) == (4500, "user", set())
    nuca = imported(simulated.sniper(["Cache L1-D", "Cache L2", "Cache L3", "NUCA cache"], idle=900))
    assert (total(nuca["total"], "cache-misses"), notes(nuca)) == (75, {"idle-cycles"})


def test_zsim():
    result = imported(simulated.zsim(1, 11))
    assert sums(region(result, "dump-1")) == {
        "instructions": 4000, "cycles": 6000, "branch-misses": 60,
        "L1-dcache-loads": 3540, "L1-dcache-load-misses": 140, "cache-references": 670, "cache-misses": 70,
    }  # fmt: skip
    assert result["total"]["time"]["sum"] is None
    odd = imported(simulated.zsim(1, last="shared"))
    assert "cache-misses" not in sums(odd["total"]) and notes(odd) == {"unknown-cache"}


def test_sde():
    roi = region(imported(simulated.sde()), "roi")
    assert sums(roi) == {"instructions": 300, "branches": 51, "L1-dcache-loads": 90, "L1-dcache-stores": 30}
    assert [(part["tid"], total(part, "instructions")) for part in roi["threads"]] == [(0, 100), (1, 200)]


def test_xiangshan():
    assert sums(region(imported(simulated.xiangshan()), "roi")) == {"instructions": 1_234_600, "cycles": 2_001_000}
    warmed = "instrCnt = 9.000, cycleCnt = 8.000, IPC = 1,1\nCore-0(Soft Warmup) instrCnt = 5.000, cycleCnt = 4.000, IPC = 1,2\n"
    assert instructions(imported(warmed)) == {"roi": (1, 5000)}


def test_bare_metal_lines_come_before_the_emulators_own():
    result = imported(simulated.bare_metal() + simulated.xiangshan())
    inner = result["regions"][1]
    assert (inner["path"], inner["calls"], inner["work"]) == (["solve", "a/b c"], 4, 64)
    assert sums(inner) == {"cycles": 500, "instructions": 400}
    assert total(result["total"], "cycles") is None


def test_one_window_takes_its_name_and_calls_from_the_log():
    twice = ("begin a", "begin b", "end b", "end a", "begin a", "end a")
    assert instructions(imported(FILES["sde"], log=boundaries(*twice, markers="sde"))) == {"a": (2, 300)}
    assert instructions(imported(FILES["sniper"], log=boundaries("begin a", markers="sniper"))) == {"a": (1, 8000)}
    assert "called once" in refusal(FILES["sniper"], log=boundaries(*twice, markers="sniper"))
    assert "'a', 'b'" in refusal(FILES["zsim"], log=boundaries("begin a", "end a", "begin b", "end b", markers="zsim"))


@pytest.mark.parametrize("name", FILES)
def test_a_file_reads_the_same_however_it_was_saved(name):
    text = FILES[name]
    clean = imported(text, "--format", name.upper())
    assert clean["source"] == name
    half = len(text) // 2
    for variant in (
        gzip.compress(text.encode()),
        gzip.compress(text[:half].encode()) + gzip.compress(text[half:].encode()),
        "\ufeff" + text.lstrip("\n").replace("\n", "\r\n"),
        "Results of Tuesday\n\n" + text.replace("\n", "  \n\n"),
    ):
        assert imported(variant)["regions"] == clean["regions"]
    assert measure("-", command="import", input=text)["regions"] == clean["regions"]


@pytest.mark.parametrize("name", FILES)
def test_a_cut_never_gives_a_wrong_number(name):
    text = FILES[name]

    def figures(result):
        return [{part.get("name"): sums(part) for part in entry.get("threads") or [entry]} for entry in result["regions"]]

    whole = figures(imported(text))
    for cut in random.Random(1).sample(range(1, len(text)), 40):
        Path("input").write_text(text[:cut])
        done = execute(PERFROI, "import", "-q", "-o", "-", "input", status=None)
        if done.returncode:
            line = len(text[:cut].removesuffix("\n").split("\n"))
            assert f"line {line}" in done.stderr or f"input:{line}:" in done.stderr
        elif name == "xiangshan":  # nothing tells that a second core's line was to follow
            assert total(imported(text[:cut])["total"], "instructions") in (1_234_567, 1_234_600)
        else:
            kept = figures(imported(text[:cut]))
            assert kept == whole[: len(kept)]


def test_the_whole_dumps_of_a_cut_file_are_kept_on_request():
    text = gem5_stretches([1, 2, 4, 8, 16])[:-80]
    log = boundaries("begin a", "end a", "begin b", "begin c", "end c", "end b")
    assert "inside dump 4; --partial imports the 4 whole dumps" in refusal(text, log=log)
    result = imported(text, "--partial", log=log)
    assert instructions(result)["a"] == (1, 2) and instructions(result)["b"] == (1, 8)
    assert region(result, "b")["unclosed"] == 1 and "truncated" in notes(result)


def test_the_regions_of_a_cut_callgrind_file_are_kept_on_request():
    text = FILES["callgrind"][: FILES["callgrind"].index("part: 4")]
    assert "before the dump at the program's end; --partial imports the 2 regions" in refusal(text)
    result = imported(text, "--partial")
    assert (instructions(result)["a"], region(result, "b")["unclosed"], notes(result)) == ((1, 10), 1, {"truncated"})
    assert total(result["total"], "instructions") is None


@pytest.mark.parametrize("label", ["begun thread 1 a", "end task 1 a", "task 9 1 0 1", "task 1 1 0", "work x 1"])
def test_a_garbled_callgrind_label_is_refused(label):
    assert "input:10: " in refusal(simulated.callgrind(label))


@pytest.mark.parametrize("lost", [0, 1])
def test_a_dump_that_has_lost_its_heading_is_not_passed_over(lost):
    dumps = [gem5_dump(gem5_core(5), final=final) for final in (1000, 2000, 3000)]
    dumps[lost] = dumps[lost].replace("Begin", "")
    assert f"dump {lost} ends here, but has no heading" in refusal("".join(dumps))


def test_the_files_of_two_runs_are_not_taken_for_one_run():
    assert instructions(imported(simulated.zsim(1) + simulated.zsim(3))) == {"dump-0": (1, 400), "dump-1": (1, 1200)}
    assert "import each alone" in refusal(2 * FILES["sde"])
    assert "import each alone" in refusal(2 * FILES["sniper"])


@pytest.mark.parametrize("most, begin", [(256, "begin thread 1 a"), (4096, "begin thread {} a")])
def test_the_limits_of_a_log(most, begin):
    def log(calls):
        return boundaries(*(begin.format(thread) for thread in range(calls)))

    assert sum(entry["calls"] for entry in imported(gem5_stretches([1] * most), log=log(most))["regions"]) == most
    assert f"log:{most + 2}: regions nest 256 deep at most, with 4096" in refusal(gem5_stretches([1] * (most + 1)), log=log(most + 1))


@pytest.mark.parametrize("dumps, parts, kinds", [(32, 64, set()), (33, 0, {"limit"})])
def test_the_limit_of_dumps_times_cores(dumps, parts, kinds):
    stats = {name: value for core in range(64) for name, value in gem5_core(5, f"system.cpu{core}").items()}
    result = imported(dumps * gem5_dump(stats))
    assert (len(region(result, "dump-0").get("threads", [])), notes(result)) == (parts, kinds)
    assert total(result["total"], "instructions") == dumps * 64 * 5


def test_the_limits_of_a_simulations_threads():
    def threads(count):
        return simulated.callgrind(*(f"{verb} thread {tid} a" for tid in range(1, count + 1) for verb in ("begin", "end")))

    parts = region(imported(threads(300)), "a")["threads"]
    assert [total(part, "instructions") for part in parts] == 255 * [10] + [45 * 10]
    assert "passed 1024 MiB" in refusal(threads(25_000))


def test_the_limit_of_callgrinds_events():
    assert "from 1 to 16 events" in refusal(FILES["callgrind"].replace("Ir", " ".join(f"e{n}" for n in range(17))))


def test_damaged_compression_is_refused():
    packed = gzip.compress(gem5_stretches(range(1, 300)).encode())
    assert "truncated" in refusal(packed[: len(packed) // 2])
    assert "truncated" in refusal(packed[:-3])
    assert "cannot read input: incorrect data check" in refusal(packed[:-8] + bytes(8))


def test_other_input_is_refused_by_name():
    assert "input is empty" in refusal("")
    assert "no statistics of gem5, sniper" in refusal("hello\n")
    assert "no statistics of zsim" in refusal(FILES["gem5"], "--format", "zsim")
    assert "no LF" in refusal(FILES["xiangshan"].replace("\n", "\r"))
    assert "no ELF file" in refusal(FILES["gem5"], "--program", "./input")
    assert "UTF-16" in refusal(FILES["gem5"].encode("utf-16"))
    assert "no format 'spike'" in refusal(FILES["gem5"], "--format", "spike")
    assert "longer than 4 MiB" in refusal("x" * (5 << 20))


def test_a_directory_and_parameters():
    Path("m5out").mkdir()
    assert "such as stats.txt" in execute(PERFROI, "import", "m5out", status=125).stderr
    Path("m5out/stats.txt.gz").write_bytes(gzip.compress(gem5_stretches([7]).encode()))
    result = measure("--param", "n=4096", "m5out", command="import")
    assert total(region(result, "roi", n=4096), "instructions") == 7
    assert "instructions" in result["stderr"]


@pytest.mark.skipif(not shutil.which("valgrind"), reason="Valgrind is not installed")
def test_the_recipe_for_callgrind():
    command = "valgrind --tool=callgrind --combine-dumps=yes --separate-threads=yes --callgrind-out-file=callgrind.out"
    execute(*command.split(), build("correlated.c"), env=os.environ | {"PERFROI_MARKERS": "callgrind"})
    text = Path("callgrind.out").read_text()
    result = imported(gzip.compress(text.encode()))
    found = instructions(result)
    assert result["source"] == "callgrind" and {path: calls for path, (calls, _) in found.items()} == {"solve": 1, "solve/row": 2}
    assert found["solve"][1] == pytest.approx(2 * found["solve/row"][1], rel=0.1)
    assert total(result["total"], "instructions") == sum(int(line.split()[1]) for line in text.splitlines() if line.startswith("totals:"))
    assert "truncated" in refusal(text[: text.rindex("totals:")])
