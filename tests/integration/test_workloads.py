"""perfroi-workload on this machine: its counts, its own checks and its options."""

import csv
import json
import os
import platform
import random
import re
from pathlib import Path

import pytest
from harness import PERFROI, WORKLOAD, build, execute, measure, region, total

PAGE = os.sysconf("SC_PAGESIZE")
THP = Path("/sys/kernel/mm/transparent_hugepage")
KERNELS = ["none", "memcpy", *(f"{kind}-{n}" for kind in ("asm", "c") for n in (1, 2, 4, 8))]
KERNELS += ["paired-2", "paired-4", "paired-8"]


def faults(*arguments):
    return measure("-e", "page-faults", "--", WORKLOAD, *arguments)


@pytest.mark.parametrize("size, stride", [(32 << 20, PAGE), (3 << 19, 64), (32 << 20, 3 * PAGE), (1, PAGE)])
def test_page_walk_faults_once_for_each_page(size, stride):
    result = faults("page-walk", "--size", size, "--stride", stride)
    touches = range(0, size, stride)
    pages = len({at // PAGE for at in touches})
    for path, expected in ("first-touch", pages), ("first-touch/block", pages), ("second-touch", 0):
        assert total(region(result, path), "page-faults") == expected
        assert region(result, path)["work"] == len(touches)
    assert region(result, "first-touch/block")["calls"] == -(-len(touches) // 256)


def test_page_walk_takes_fresh_memory_for_each_trial():
    result = faults("page-walk", "--size", "1.5MiB", "--stride", PAGE, "--trials", 3, "--block", 0)
    assert [entry["name"] for entry in result["regions"]] == ["first-touch", "second-touch"]
    assert total(region(result, "first-touch"), "page-faults") == 3 * (3 << 19) // PAGE


def test_page_walk_on_huge_pages():
    if execute(WORKLOAD, "page-walk", "--pages", "huge", status=None).returncode:
        pytest.skip("the kernel gives no transparent huge pages")
    result = faults("page-walk", "--size", "32M", "--pages", "HUGE")
    huge = int((THP / "hpage_pmd_size").read_text())
    assert total(region(result, "first-touch"), "page-faults") == -(-(32 << 20) // huge)
    assert "huge pages" in result["stdout"]


def test_small_pages_are_never_passed_off_as_huge():
    run = ["--no-thp", "--", WORKLOAD, "latency", "--loads", 10, "--pages"]
    assert "small pages" in measure(*run, "auto")["stdout"]
    assert "did not give huge pages" in measure(*run, "huge", status=125)["stderr"]


@pytest.mark.parametrize(
    "command, path, calls, work",
    [
        ("latency --size 64k --loads 1000", "latency/chase", 3, 1000),
        ("same-set --lines 5 --loads 999", "same-set/chase", 3, 999),
        ("bandwidth --size 65k --passes 2", "bandwidth/passes", 3, 130 << 10),
        ("bandwidth --size 65k --passes 2 --access lines --stride 512", "bandwidth/passes", 3, 128 << 10),
        ("copy --length 4k --kernel c-4", "c-4", 3, 512),
        ("instructions --count 1001", "instructions/loop", 3, 1001),
        ("matmul --rows 40", "matmul/multiply", 3, 2 * 40**3),
    ],
)
def test_trials_declare_their_work_and_are_warm(command, path, calls, work):
    entry = region(faults(*command.split(), "--trials", 3), path)
    assert (entry["calls"], entry["work"], total(entry, "page-faults")) == (calls, calls * work, 0)


def test_bandwidth_divides_its_memory_among_threads():
    result = faults("bandwidth", "--size", "3M", "--threads", 3, "--passes", 2, "--trials", 4)
    passes = [entry for entry in result["regions"] if entry["name"] == "passes"]
    assert sum(entry["calls"] for entry in passes) == 12
    assert sum(entry["work"] for entry in passes) == region(result, "bandwidth")["work"] == 24 << 20


@pytest.mark.parametrize("command, power", [("latency --loads 1000000", 1), ("bandwidth --size 1M", -1)])
def test_the_printed_figure_is_the_fastest_call(command, power):
    result = faults(*command.split(), "--trials", 5)
    entry = result["regions"][-1]
    fastest = entry["time"]["min"] * entry["calls"] / entry["work"]
    assert float(result["stdout"].split()[0]) ** power == pytest.approx(fastest, rel=0.05)


def test_copy_has_every_kernel():
    names = {entry["name"] for entry in faults("copy", "--trials", 2)["regions"]}
    own = {"x86_64": {"rep-movsb", "rep-movsq", "vector", "non-temporal"}, "aarch64": {"vector", "non-temporal"}}
    assert names >= {*KERNELS, *own.get(platform.machine(), ())}
    chosen = faults("copy", "--trials", 2, "--kernel", "Paired-*, none")["regions"]
    assert [entry["name"] for entry in chosen] == ["none", "paired-2", "paired-4", "paired-8"]


def test_copy_is_reported_for_each_word():
    result = faults("copy", "--length", "64k", "--trials", 20, "--kernel", "asm-1")
    table = execute(PERFROI, "report", "--per", "work", "--cutoff", 0.001, "-f", "csv", "result.json").stdout
    (row,) = csv.DictReader(table.splitlines())  # page-faults, at 0 a word, is hidden
    time = region(result, "asm-1")["time"]
    for name in "min", "mean", "max", "stddev":
        assert float(row[name]) == pytest.approx(time[name] / 8192, rel=1e-3)


def test_copy_notices_a_wrong_copy():
    environment = os.environ | {"LD_PRELOAD": str(build("short_memcpy.c", "-shared", "-fPIC"))}
    environment["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    done = execute(WORKLOAD, "copy", "--length", 8000, "--trials", 1, env=environment, status=125)
    assert "memcpy left byte 7999 wrong" in done.stderr


def test_random_settings_pass_the_workloads_own_checks():
    chance = random.Random(1)
    flags = Path("/proc/cpuinfo").read_text().split()
    forms = {"sse2": "sse2", "avx2": "avx2", "avx512f": "avx512", "asimd": "neon"}
    vectors = [["--vector", form] for flag, form in forms.items() if flag in flags] or [[]]
    accesses = ["read", "lines", "write"] + ["stream"] * (platform.machine() != "riscv64")
    for _ in range(40):
        number, vector = chance.randint, chance.choice(vectors)
        for command in (
            ["copy", "--length", 8 * number(1, 99), "--source-offset", number(0, 130), "--dest-offset", number(0, 130)],
            ["bandwidth", "--size", number(2048, 99999), "--threads", number(1, 4), "--passes", number(1, 3)]
            + ["--access", chance.choice(accesses)],
        ):
            execute(WORKLOAD, *command, *vector, "--trials", 2, "--pages", "small")
        lines = number(1, 5000)
        chase = ["--lines", lines, "--stride", 8 * number(1, 40), "--loads", number(1, 9999), "--pages", "small"]
        done = execute(WORKLOAD, "latency", *chase, "--order", chance.choice(["random", "strided"]))
        assert f"({lines} lines" in done.stdout


@pytest.mark.parametrize(
    "command, cause",
    [
        ("latncy", "the nearest is 'latency'"),
        ("latency --size big", "--size takes a size such as"),
        ("latency --size 0", "--size takes from 1 to"),
        ("latency --size 1T", "the machine has"),
        ("latency --size 32", "less than one --stride"),
        ("latency --size 1M --lines 4", "not both"),
        ("latency --stride 12", "multiples of 8"),
        ("latency --order zigzag", "--order takes random|strided"),
        ("latency --threads 2", "unrecognized option"),
        ("latency 64k", "Too many arguments"),
        ("same-set --skew 16k", "less than --stride"),
        ("page-walk --trials 0", "--trials takes a whole number from 1"),
        ("page-walk --trials 16777217", "from 1 to 16777216"),
        ("bandwidth --threads 1025", "from 1 to 1024"),
        ("matmul --rows 16385", "from 1 to 16384"),
        ("copy --length 12", "multiple of 8"),
        ("copy --kernel asm-1,asm-3", "no kernel matches 'asm-3'"),
        ("copy --kernel ,", "names nothing"),
        ("copy --vector mmx", "no --vector 'mmx'"),
        ("bandwidth --size 1k --threads 4", "each thread 512 bytes"),
        ("instructions --count 3", "from 4 to"),
    ],
)
def test_bad_options_name_their_cause(command, cause):
    done = execute(WORKLOAD, *command.split(), status=125, env=os.environ | {"LC_ALL": "C"})
    assert cause in done.stderr and not done.stdout


def get_help_example(name):
    return " ".join(execute(WORKLOAD, name, "--help").stdout.split("Example:")[1].split()) + " --trials 1"


def test_each_example_in_the_help_runs():
    names = re.findall(r"^  ([a-z]\S+)  ", execute(WORKLOAD, "--help").stdout, re.M)
    assert len(names) == 7
    environment = os.environ | {"PATH": f"{PERFROI.parent}:{os.environ['PATH']}"}
    names.remove("instructions")  # its example needs hardware counters, and runs in the guest
    for name in names:
        execute("sh", "-c", get_help_example(name), env=environment)


def test_the_example_in_the_help_of_instructions_runs(guest):
    guest.execute("sh", "-c", get_help_example("instructions"))
    loop = region(json.loads(Path("perfroi.json").read_text()), "instructions/loop")
    assert 1_000_000 <= total(loop, "instructions:u") < 1_001_000
