"""perfroi sim, on programs whose counts are known."""

import functools
import os
import platform
import random
import shutil
import signal
from pathlib import Path

import pytest
from harness import BUILD, PERFROI, SANITIZED, build, execute, measure, region, total

HOST = platform.machine()
ARCHITECTURES = ["x86_64", "aarch64", "riscv64"]
ROW, LONG = 8193, 1 + 15 * 8192
MARKS = 100  # more instructions than a pair of marks and a call leave behind, in either simulator


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


@functools.cache
def takes_plugins(architecture):
    return "-plugin" in execute(f"qemu-{architecture}", "-h", status=None).stdout


def guest(source, *flags, architecture=HOST):
    need(compiler := f"{architecture}-linux-gnu-gcc")
    need(f"qemu-{architecture}")
    if not takes_plugins(architecture):
        pytest.skip("this QEMU is built without plugins")
    return build(source, "-pthread", *flags, compiler=compiler)


def qemu(*arguments, **options):
    return measure(*arguments, command="sim qemu", **options)


@pytest.fixture(params=["qemu", "callgrind"])
def sim(request):
    if request.param == "callgrind":
        need("valgrind")
    return functools.partial(measure, command=f"sim {request.param}")


def count(result, path):
    return total(region(result, path), "instructions")


def calls(result):
    return {"/".join(entry["path"]): entry["calls"] for entry in result["regions"]}


def notes(result):
    return {(note["kind"], note.get("subject")): note["count"] for note in result.get("notes", [])}


@pytest.mark.parametrize("cache", [[], ["--cache"]])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_counts_are_exact_and_repeat(architecture, cache):
    program = guest("sim_regions.c", architecture=architecture)
    result, again = (qemu(*cache, "--", program, "nested") for _ in range(2))
    assert calls(result) == {"solve": 1, "solve/row": 10, "empty": 1, "varied": 2}
    assert (count(result, "solve/row"), count(result, "empty")) == (10 * ROW, 0)
    varied = region(result, "varied")["counters"]["instructions"]
    assert (varied["min"], varied["max"], varied["mean"]) == (ROW, LONG, (ROW + LONG) / 2)
    assert varied["p99"] == pytest.approx(LONG, rel=0.02)
    assert 10 * ROW < count(result, "solve") < 10 * (ROW + 25)
    solve = region(result, "solve")
    assert (solve["scope"], solve["work"], solve["marks"]) == ("process", 5_000_000_000, 10)
    assert [entry["counters"] for entry in result["regions"]] == [entry["counters"] for entry in again["regions"]]
    assert result["total"]["counters"] == again["total"]["counters"]
    assert (result["source"], result["command"]) == ("qemu", [str(program), "nested"])
    assert result["settings"]["build_id"] in execute("readelf", "-n", program).stdout


def test_callgrind_is_exact_but_for_the_recorded_cost_of_a_mark():
    need("valgrind")
    result = measure("--", guest("sim_regions.c"), "nested", command="sim callgrind")
    own = total(result["costs"]["thread"]["own"], "instructions")
    assert 0 < own < MARKS / 2
    assert count(result, "solve/row") / 10 - own == pytest.approx(ROW, abs=2)
    assert region(result, "solve")["work"] == 5_000_000_000


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_marks_at_the_end_of_a_page(architecture):
    result = qemu("--", guest("sim_edges.c", architecture=architecture))
    edge = region(result, "edge")
    counts = edge["counters"]["instructions"]
    assert (edge["calls"], edge["work"], notes(result)) == (96, 96 * 3, {})
    assert ROW < counts["min"] == counts["max"] <= ROW + 6  # the work's operand and flag
    if architecture == "x86_64":
        assert count(result, "rep") == 1 + 10 * 5


def test_names_made_at_run_time(sim):
    expected = {f"size {n}\n\\ ": 2 for n in range(3)} | {"counted": 1}
    assert calls(sim("--", guest("sim_regions.c"), "names")) == expected


@pytest.mark.parametrize("name, most", [("qemu", 4096), ("callgrind", 255)])
def test_the_rest_of_a_long_name_is_ignored(name, most):
    need({"callgrind": "valgrind"}.get(name, "true"))
    words = [f"{mark}{'x' * most}{rest}" for rest in "ab" for mark in "+-"]
    assert calls(measure("--", guest("sim_regions.c"), "script", *words, command=f"sim {name}")) == {"x" * most: 2}


def test_a_library_that_is_opened_and_closed(sim):
    result = sim("--", guest("sim_regions.c"), "library", build("sim_library.c", "-shared", "-fPIC"))
    assert calls(result) == {"outer": 1, "outer/library_region": 1}
    assert 0 <= count(result, "outer/library_region") - (1 + 3 * 8192) < MARKS


@pytest.mark.parametrize("mapping", [[], ["shared"]])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_threads_lose_no_instruction(architecture, mapping):
    result = qemu("--", guest("sim_regions.c", architecture=architecture), "threads", *mapping)
    parts = region(result, "row")["threads"]
    assert sorted(total(part, "instructions") for part in parts) == [ROW] + 4 * [200 * ROW]
    assert len({part["tid"] for part in parts}) == 5


def test_a_process_region_counts_every_thread(sim):
    result = sim("--", guest("sim_regions.c"), "threads")
    assert calls(result) == {"row": 801, "all": 1}
    assert count(result, "all") == pytest.approx(800 * ROW, rel=0.02)


def test_overlapping_calls_count_their_union(sim):
    result = sim("--", guest("sim_regions.c"), "overlap")
    assert (region(result, "solve")["calls"], region(result, "solve")["overlapped"]) == (4, 4)
    assert count(result, "solve") == pytest.approx(40 * LONG, rel=0.01)


def test_a_child_counts_in_its_parents_process_region():
    result = qemu("--", guest("sim_regions.c"), "forks")
    assert (calls(result), notes(result)) == ({"row": 201, "all": 1, "all/row": 200}, {})
    assert (count(result, "row"), count(result, "all/row")) == (201 * ROW, 200 * ROW)
    assert count(result, "all") == pytest.approx(400 * ROW, rel=0.01)


def test_callgrind_counts_a_child_once():
    need("valgrind")
    program = guest("sim_regions.c")
    result = measure("--", program, "forks", command="sim callgrind")
    assert calls(result) == {"row": 201, "all": 1, "all/row": 200}
    assert notes(result) == {("own-process", "all"): 1}
    whole = total(qemu("--", program, "forks")["total"], "instructions")
    assert total(result["total"], "instructions") == pytest.approx(whole, rel=0.03)


def test_a_forked_child_adopts_a_path_of_its_parent(sim):
    assert calls(sim("--", guest("adopt_after_fork.c"))) == {"parent": 1, "parent/child": 1}


def test_qemu_s_cpu_model_is_a_setting():
    assert qemu("--", guest("adopt_after_fork.c"), env=os.environ | {"QEMU_CPU": "max"})["settings"]["qemu_cpu"] == "max"


def test_callgrind_names_debug_information_that_it_cannot_read():
    Path("valgrind").write_text('#!/bin/sh\nfor option; do case $option in --log-file=*) echo "debuginfo reader: failed" >"${option#*=}";; esac; done; exit 1\n')
    Path("valgrind").chmod(0o755)
    assert "-gdwarf-4" in execute(PERFROI, "sim", "callgrind", "--simulator", "./valgrind", "--", "true", status=125).stderr


def test_scripts_and_execs_are_followed(sim):
    Path("job").write_text(f"#!/bin/sh -e\ncd /\n{guest('sim_regions.c')} execs\nexit 7\n")
    Path("job").chmod(0o755)
    result = sim("--", "./job", status=7)
    assert calls(result) == {"row": 1, "solve": 1, "solve/row": 10, "empty": 1, "varied": 2}


def test_an_exec_loses_neither_a_childs_regions_nor_the_markers_settings(sim):
    result = sim("--", "env", "-i", guest("sim_regions.c"), "child_execs")
    assert calls(result) == {"row": 1, "solve": 1, "solve/row": 10, "empty": 1, "varied": 2}


def test_the_total_includes_a_wrapper_that_execs(sim):
    def wrapped(turns):
        script = f"i=0; while [ $i -lt {turns} ]; do i=$((i + 1)); done; exec {guest('sim_regions.c')} nested"
        result = sim("--", "sh", "-c", script)
        assert notes(result) == {}
        return total(result["total"], "instructions")

    assert wrapped(1000) > wrapped(0) + 1000 * 1000


def test_a_program_that_runs_outside_qemu_is_named():
    Path("inner").write_text(f"#!/bin/sh\n{guest('sim_regions.c')} nested\n")
    Path("outer").write_text("#!./inner\n")
    for name in ("inner", "outer"):
        Path(name).chmod(0o755)
    result = qemu("--", "sh", "-c", "./absent; ./outer; ./outer; :")
    assert (calls(result), notes(result)) == ({}, {("not-simulated", "./outer"): 2})


def test_programs_keep_variables_that_a_shell_would_drop(sim):
    guest("sim_regions.c")
    environment = os.environ | {"a.b": "1", "IFS": "x", "LD_LIBRARY_PATH": "/absent"}
    script = "greet() { printenv a.b LD_LIBRARY_PATH; }; export -f greet; bash -c greet"
    assert sim("--", "env", "printenv", "IFS", env=environment)["stdout"] == "x\n"
    assert sim("--", "bash", "-c", script, env=environment)["stdout"] == "1\n/absent\n"


def test_a_process_that_outlives_qemu_can_still_start_programs():
    guest("sim_regions.c")
    script = "(while kill -0 $PPID; do :; done 2>&-; exec /bin/echo outlived) & :"
    assert execute("sh", "-c", '"$@"; :', "-", PERFROI, "sim", "qemu", "sh", "-c", script).stdout == "outlived\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_regions_survive_the_programs_death(sim, number):
    result = sim("--", guest("sim_regions.c"), "dies", int(number), status=128 + number)
    assert result["exit"] == {"signal": number}
    assert [entry["unclosed"] for entry in result["regions"]] == [0, 1, 1]
    assert LONG < count(result, "outer/inner") < 1.05 * LONG


def test_mistakes_are_named_and_spoil_nothing_else(sim):
    result = sim("--", guest("sim_regions.c"), "mistakes")
    assert notes(result) == {("end-without-begin", "stray"): 1, ("limit", "deep"): 44}
    assert region(result, "outer/forgotten")["unclosed"] == 1
    assert 0 <= count(result, "row") - ROW < MARKS


@pytest.mark.parametrize("arguments", ["forks", "mistakes", "--only=row --skip=3 nested"])
def test_the_regions_are_those_of_a_run_on_hardware(arguments):
    *options, case = arguments.split()
    command = [*options, "--", guest("sim_regions.c"), case]
    simulated, real = ({path: n for path, n in calls(run(*command)).items() if n} for run in (qemu, measure))
    assert simulated == real != {}


def test_marks_in_a_signal_handler():
    result = qemu("--", guest("sim_regions.c"), "signals")
    rounds, alarms = map(int, result["stdout"].split())
    rows = [entry for entry in result["regions"] if entry["name"] == "row"]
    assert (calls(result)["main"], notes(result)) == (rounds, {})
    assert sum(total(entry, "instructions") for entry in rows) == alarms * ROW


@pytest.mark.parametrize("seed", range(8))
def test_any_marks_give_what_a_stack_gives(seed):
    choose = random.Random(seed)
    skip, hidden = choose.randrange(3), choose.choice("abz")
    words = choose.choices(["+a", "+b", "+c", "-a", "-b", "-c", "."], k=120)
    stack, spins, model = [], 0, {}

    def close(depth):
        while len(stack) > depth:
            model.setdefault("/".join(name for name, _ in stack), []).append(spins - stack[-1][1])
            stack.pop()

    for word in words:
        if word == ".":
            spins += 1
        elif word[0] == "+":
            stack.append((word[1], spins))
        elif depths := [depth for depth, (name, _) in enumerate(stack) if name == word[1]]:
            close(depths[-1])
    close(0)
    result = qemu("--skip", skip, "--exclude", hidden, "--", guest("sim_regions.c"), "script", *words)
    found = {path: (n, count(result, path) // LONG) for path, n in calls(result).items() if n}
    kept = {path: each[skip:] for path, each in model.items() if each[skip:] and path[-1] != hidden}
    assert found == {path: (len(each), sum(each)) for path, each in kept.items()}


@pytest.mark.skipif(HOST != "x86_64", reason="the xchg markers are x86's")
def test_a_program_with_only_xchg_markers_and_fifos():
    result = qemu("--", guest("sim_xchg.c"), "{ctl}", "{ack}")
    assert (calls(result), count(result, "roi")) == ({"roi": 3}, 6 * ROW)
    need("valgrind")
    result = measure("--", guest("sim_xchg.c"), "{ctl}", "{ack}", command="sim callgrind")
    assert (calls(result), notes(result)) == ({}, {("no-markers", None): 1})


@pytest.mark.skipif(SANITIZED, reason="a sanitized perfroi cannot run inside a simulator")
def test_regions_on_the_fifos_are_reported_beside_those_that_count(sim):
    script = f"{PERFROI} enable phase; {guest('sim_script.c')} ba ea; {PERFROI} disable phase"
    result = sim("--", "sh", "-c", script)
    assert (calls(result), notes(result)) == ({"a": 1}, {("no-markers", None): 1})


def test_the_recorded_cost_is_that_of_an_unoptimised_mark(sim):
    result = sim("--", guest("sim_regions.c", "-O0"), "nested")
    assert count(result, "empty") == total(result["costs"]["thread"]["own"], "instructions") > 0


# Lines or pages touched, and the misses of the second round, which LRU makes all or nothing.
@pytest.mark.parametrize(
    "options, size, stride, expected",
    [
        ([], 16 << 10, 64, {"L1-dcache-load-misses": 0}),
        ([], 64 << 10, 8, {"L1-dcache-load-misses": 1024, "LLC-loads": 0}),
        (["--l1d", "96K,4,32"], 192 << 10, 8, {"L1-dcache-load-misses": 6144}),
        (["--l1d", "32K,4"], 6 * 8192, 8192, {"L1-dcache-load-misses": 6}),
        ([], 4 << 20, 64, {"LLC-loads": 65536, "LLC-load-misses": 0, "L1-dTLB-load-misses": 1024, "dTLB-load-misses": 0}),
        (["--l2", "none", "--llc", "128k,8"], 256 << 10, 64, {"LLC-loads": 4096, "LLC-load-misses": 4096}),
        ([], 32 << 20, 4096, {"dTLB-load-misses": 8192}),
        (["--page-size", "2M"], 32 << 20, 4096, {"L1-dTLB-load-misses": 0}),
        (["--page-size=2M", "--tlb=4,4", "--stlb=8,8"], 32 << 20, 4096, {"dTLB-load-misses": 16}),
    ],
)
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_misses_follow_the_geometry(architecture, options, size, stride, expected):
    result = qemu("--cache", *options, "--", guest("sim_walk.c", "-static", architecture=architecture), size, stride)
    load, store = region(result, "load"), region(result, "store")
    assert {event: total(load, event) for event in expected} == expected
    assert (total(load, "L1-dcache-loads"), total(load, "L1-dcache-stores")) == (size // stride, 0)
    assert (total(store, "L1-dcache-loads"), total(store, "L1-dcache-stores")) == (0, size // stride)
    if architecture != "riscv64":
        assert total(region(result, "wide"), "L1-dcache-stores") == 100


@pytest.mark.parametrize("kernel", ["sort", "tree", "matrix"])
def test_the_plugin_agrees_with_callgrind(kernel):
    need("valgrind")
    arguments = ["--l1d", "16K,4", "--", guest("sim_kernels.c"), kernel, 40000]
    ours, theirs = (region(measure(*arguments, command=f"sim {name}"), "kernel") for name in ("qemu", "callgrind"))
    if kernel == "matrix":  # the others reach string instructions, which Callgrind counts by iteration
        assert 0 < total(theirs, "instructions") - total(ours, "instructions") < MARKS
    misses = [total(side, "L1-dcache-load-misses") + total(side, "L1-dcache-store-misses") for side in (ours, theirs)]
    assert misses[0] == pytest.approx(misses[1], rel=0.02)


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ("", 125, "name a simulator"),
        ("gem5 true", 125, "perfroi import"),
        ("qemu no-such-program", 127, "no-such-program"),
        ("qemu ./text", 126, "not a Linux program"),
        ("qemu --simulator /bin/false true", 125, "--enable-plugins"),
        ("qemu --simulator ./absent true", 125, "cannot run ./absent"),
        ("callgrind --simulator /bin/false true", 125, "counted nothing"),
        ("qemu --l1d 33K,7 true", 125, "whole sets"),
        ("qemu --l1d 32K,8,48 true", 125, "power of two"),
        ("qemu --l1d none true", 125, "only --l2"),
        ("qemu --llc 64G true", 125, "more than"),
        ("qemu --stlb 32M,1 true", 125, "more than 16777216 entries"),
        ("qemu --llc 8M,8192 true", 125, "4096"),
        ("qemu --l1d 32K,8,8 true", 125, "from 16 to 4096"),
        ("qemu --llc 8M,8,8K true", 125, "from 16 to 4096"),
        ("qemu --l1d 32K,8,128 true", 125, "shorter lines"),
        ("callgrind --page-size 2M true", 125, "sim qemu"),
        ("callgrind --simulator /bin/false --llc 12M true", 125, "power of two"),
    ],
)
def test_refusals_name_the_cause(arguments, status, message):
    Path("text").write_text("not a program")
    Path("text").chmod(0o755)
    assert message in execute(PERFROI, "sim", *arguments.split(), status=status).stderr


@pytest.mark.parametrize("name, package", [("qemu", "qemu-user"), ("callgrind", "valgrind")])
def test_a_missing_simulator_names_its_package(name, package):
    done = execute(PERFROI, "sim", name, "/bin/true", status=125, env=os.environ | {"PATH": os.getcwd()})
    assert f"apt install {package}" in done.stderr


def test_the_plugin_is_found_in_a_moved_prefix():
    program = guest("sim_regions.c")
    execute("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", Path("a, b").resolve())
    [installed] = Path("a, b").rglob("bin/perfroi")
    assert "row" in execute(installed, "sim", "qemu", program, "nested").stderr


def run_callgrind(*arguments):
    need("valgrind")
    environment = os.environ | {"PERFROI_MARKERS": "callgrind"}
    execute("valgrind", "--tool=callgrind", "--callgrind-out-file=out", *arguments, env=environment)


def test_import_reads_callgrinds_own_file():
    run_callgrind("--combine-dumps=yes", "--cache-sim=yes", "--LL=1048576,16,64", "--branch-sim=yes", guest("sim_regions.c"), "nested")
    result = measure("out", command="import")
    assert calls(result) == {"solve": 1, "solve/row": 10, "empty": 1, "varied": 2}
    assert 0 <= count(result, "solve/row") / 10 - ROW < MARKS
    lines = Path("out").read_text().splitlines(keepends=True)
    printed = [line.split() for line in lines if line.startswith("totals:")]
    assert total(result["total"], "instructions") == sum(int(words[1]) for words in printed)
    Path("cut").write_text("".join(lines[:-2]))
    assert f"cut is truncated: it ends at line {len(lines) - 2}" in execute(PERFROI, "import", "cut", status=125).stderr


@pytest.mark.parametrize(
    "options, file, remedy", [([], "out.4", "--combine-dumps"), (["--combine-dumps=yes"], "out", "--separate-threads")]
)
def test_import_refuses_dumps_that_cannot_make_regions(options, file, remedy):
    run_callgrind(*options, guest("sim_regions.c"), "overlap")
    assert remedy in execute(PERFROI, "import", file, status=125).stderr
