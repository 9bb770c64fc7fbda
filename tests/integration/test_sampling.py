"""run --sample, on programs whose samples are known exactly."""

import json
import os
import re
import resource
import subprocess
from pathlib import Path

import jsonschema
import pytest
from harness import PERFROI, ROOT, SANITIZED, build, execute, measure, notes, region, total
from profiles import FAULTS, ONE_CPU, check_rare_faults, functions, needs_root, profile, report, stacks_in, touchers


@pytest.fixture
def program():
    return build("sampled.c", "-pthread")


@pytest.fixture
def fixed():
    return build("sampled.c", "-pthread", "-no-pie")


def watch(program, variable):
    address = re.search(rf"^(\w+) B {variable}$", execute("nm", program).stdout, re.M)[1]
    return f"mem:0x{address}/8:w:u"


def test_shares_are_75_and_25_and_no_sample_strays(program):
    result = measure("--sample", "cpu-clock:u", "--sample-frequency", 10000, "--", program, "shares", 4000)
    mixed, other = functions(region(result, "mixed")), functions(region(result, "other"))
    assert mixed.total() > 2000 and other["elsewhere"] > 50
    assert mixed["three_quarters"] / mixed.total() == pytest.approx(0.75, abs=0.03)
    assert mixed["one_quarter"] / mixed.total() == pytest.approx(0.25, abs=0.03)
    assert not mixed["elsewhere"] and not other["three_quarters"] and not other["one_quarter"]
    assert not {"three_quarters", "one_quarter", "elsewhere"} & set(functions(result["total"]))
    assert re.search(r"Hot spots of mixed .*\n.*\n7\d\.\d% .* three_quarters \(sampled\)\n.* sampled.c:\d+", result["stderr"])


@pytest.mark.parametrize("details", [(), ("--sample-stacks=fp", "--sample-addresses"), ("--sample-stacks=dwarf,1k",)])
def test_each_fault_of_threads_and_children_is_in_its_region_and_counts_stay_exact(program, details):
    turns = 40 if "--sample-stacks=dwarf,1k" in details else 3000
    result = measure(*FAULTS, *details, "--", program, "family", turns)
    assert touchers(region(result, "outer")) == {"in_outer": 8 * turns}
    assert touchers(region(result, "outer/inner")) == {"in_inner": 4 * turns}
    assert functions(result["total"])["in_none"] == 4 * turns
    for path, each in ("outer", 3), ("outer/inner", 1):
        faults = region(result, path)["counters"]["page-faults"]
        assert (faults["sum"], faults["min"], faults["max"]) == (4 * turns * each, each, each)


def test_short_regions_keep_exact_counts_of_the_event_that_is_sampled(program):
    check_rare_faults(measure("--sample", "page-faults", "--sample-stacks", "--", program, "rare", 50))


def test_a_process_region_has_the_samples_of_unmarked_threads(program):
    result = measure(*FAULTS, "--", program, "process", 500)
    inside = functions(region(result, "whole"))
    assert (inside["in_outer"], inside["in_inner"], inside["in_none"]) == (500, 500, 0)
    assert functions(result["total"])["in_none"] == 1000


def test_a_skipped_call_of_a_process_region_gives_it_no_samples(program):
    result = measure(*FAULTS, "--skip", 1, "--", "sh", "-c", f"{program} process 500; {program} process 30")
    assert touchers(region(result, "whole")) == {"in_outer": 30, "in_inner": 30}
    assert touchers(result["total"]) == {"in_outer": 500, "in_inner": 500, "in_none": 1060}


@needs_root
def test_the_handshake_s_samples_are_outside_its_region(regions):
    one_cpu = ["taskset", "-c", ONE_CPU[1], PERFROI]
    result = measure("-e", "cs", "--sample", "cs", "--", regions, "handshakes", 500, via=one_cpu)
    inside = sum(found["samples"] for found in region(result, "roi").get("profiles", []))
    assert inside < 100 and profile(result["total"])["samples"] > 900


def test_a_fifo_region_has_the_samples_of_programs_that_were_executed(program):
    script = f"{program} refault 70; {PERFROI} enable in; {program} refault 30; {PERFROI} disable in"
    result = measure(*FAULTS, "--", "sh", "-c", script)
    assert (functions(region(result, "in"))["refault"], functions(result["total"])["refault"]) == (30, 70)


def test_an_excluded_region_leaves_its_samples_to_the_one_around_it(program):
    result = measure(*FAULTS, "--exclude", "inner", "--", program, "family", 10)
    assert touchers(region(result, "outer")) == {"in_outer": 80, "in_inner": 40}


def test_a_killed_program_keeps_its_samples(program):
    result = measure(*FAULTS, "--", program, "crash", 100, status=137)
    assert functions(region(result, "open"))["in_inner"] == 100


@pytest.mark.parametrize("period", [1, 7, 100])
def test_samples_of_a_group_are_counts_divided_by_the_period(fixed, period):
    first, second = watch(fixed, "first"), watch(fixed, "second")
    group = ("--sample", f"{{{first},{second}}}", "--sample-period", period)
    result = measure("-e", first, *group, *ONE_CPU, "--", fixed, "writes", 2100)
    assert total(region(result, "first"), first) == total(result["total"], first) == 2100
    for name, event, writes in ("first", first, 2100), ("second", second, 4200):
        (found,) = region(result, name)["profiles"]
        assert (found["event"], found["period"], found["events"]) == (event, period, writes)
        assert functions(region(result, name)) == {f"write_{name}": writes // period}


def test_events_overflow_at_once_each_at_its_own_period(program):
    group = "{page-faults/period=10/u,minor-faults/period=4/u}"
    result = measure("-e", "page-faults:u", "--sample", group, *ONE_CPU, "--", program, "refault", 2000)
    assert [functions(result["total"], index)["refault"] for index in (0, 1)] == [200, 500]
    assert profile(result["total"])["samples"] == total(result["total"], "page-faults:u") // 10


def test_breakpoints_that_sampling_takes_are_not_promised_to_counters(fixed):
    events = [f"mem:{0x10000 + 8 * i:#x}/8:w:u" for i in range(17)]
    done = execute(PERFROI, "run", "--sample", ",".join(events), "--", "touch", "ran", status=125)
    assert "no breakpoint left" in done.stderr and not Path("ran").exists()


def test_sampling_stops_after_so_many_overflows_and_counting_goes_on(fixed):
    first = watch(fixed, "first")
    result = measure("-e", first, "--sample", first, "--sample-period", 3, "--sample-stop", 5, "--", fixed, "writes", 5000)
    assert functions(region(result, "first")) == {"write_first": 5}
    assert total(region(result, "first"), first) == 5000 and notes(result, "samples-stopped") == {first: 1}


def test_shares_at_a_frequency_are_of_events_and_not_of_samples(program):
    script = f"{program} refault 100000"
    result = measure("-e", "page-faults:u", *FAULTS, "--sample-frequency", 2000, "--", "sh", "-c", script)
    found = profile(result["total"])
    assert found["samples"] < 20000 and found["events"] == pytest.approx(100000, rel=0.3)
    hottest = found["spots"][0]
    assert f"{100 * hottest['events'] / found['events']:.1f}%" in result["stderr"]
    assert f"refault {hottest['events']}\n" in report("-f", "folded")


def overflow_ring(program):
    return measure("-e", "page-faults:u", *FAULTS, "--sample-stacks", *ONE_CPU, "--", program, "flood", 3000)


def test_lost_samples_are_counted(program):
    result = overflow_ring(program)
    found = profile(result["total"])
    assert found["lost"] > 2000 and notes(result, "samples-lost") == {"page-faults:u": found["lost"]}


@pytest.mark.skipif(int(os.uname().release.split(".")[0]) < 6, reason="an exact count of lost samples needs Linux 6.0")
def test_samples_and_lost_samples_add_up_to_the_count(program):
    result = overflow_ring(program)
    found = profile(result["total"])
    assert found["lost"] > 0 and found["samples"] + found["lost"] == total(result["total"], "page-faults:u")


@pytest.mark.skipif(os.geteuid() != 0, reason="an ordinary user's rings shrink to fit the limit on locked memory")
@pytest.mark.skipif(os.cpu_count() > 64, reason="on more than 64 CPUs, rings shrink to fit in 256 MiB")
def test_a_ring_of_stacks_holds_4_mib(program):
    max_sample_count = (4 << 20) // 8192
    assert max_sample_count // 2 < functions(overflow_ring(program)["total"])["refault"] < max_sample_count


def test_addresses_give_mappings_and_pages(program):
    result = measure(*FAULTS, "--sample-addresses", "--", program, "pages", 300)
    fresh, mapped = (int(word, 16) for word in result["stdout"].split())
    pages = {int(page["address"], 16): page["mapping"] for page in profile(region(result, "touch"))["pages"]}
    assert set(pages) == {fresh + 4096 * i for i in range(300)} | {mapped + 4096 * i for i in range(8)}
    assert pages[fresh].startswith("[anon ") and pages[mapped] == str(Path("mapped").resolve())
    assert re.search(r"97\.4% +300 +300 +\[anon ", result["stderr"])
    jsonschema.validate(json.loads(Path("result.json").read_text()), json.loads((ROOT / "docs/result.schema.json").read_text()))


@pytest.mark.skipif(SANITIZED, reason="the sanitizers hold on to freed memory")
def test_memory_is_flat_in_the_number_of_samples(program):
    def peak(times):
        command = (PERFROI, "run", *FAULTS, "--sample-addresses", "--", program, "refault", times)
        return int(execute("/usr/bin/time", "-f%M", *command).stderr.split()[-1])

    assert peak(600_000) - peak(150_000) < 4096


def test_runs_add_up_and_a_sweep_keeps_its_points_apart(program):
    result = measure(*FAULTS, "-r", 3, "--warmup", 1, "--sweep", "n=5,8", "--", program, "family", "{n}")
    for n in 5, 8:
        assert touchers(region(result, "outer/inner", n=n)) == {"in_inner": 3 * 4 * n}
        assert f"n={n};[outside the regions];in_none {3 * 4 * n}\n" in report("-f", "folded")
        assert f"Hot spots of code outside the regions n={n}" in report()


@pytest.mark.parametrize("option", ["-p", "-t", pytest.param("-a", marks=needs_root)])
def test_what_is_running_can_be_sampled(program, option):
    os.mkfifo("go")
    with open("go", "r+b", buffering=0) as go, subprocess.Popen([program, "later", "400"], stdin=go, stdout=subprocess.PIPE) as target:
        target.stdout.readline()
        script = f"echo >go; until grep -q zombie /proc/{target.pid}/status; do sleep 0.01; done"
        subject = [option] if option == "-a" else [option, target.pid]
        result = measure(*FAULTS, *subject, "--", "sh", "-c", script)
    ours = [spot for spot in profile(result["total"])["spots"] if spot["module"] == str(program.resolve())]
    assert (ours[0]["function"], ours[0]["samples"]) == ("in_inner", 400)


def no_locked_memory():
    resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0))


@pytest.mark.parametrize("limit", [None, no_locked_memory])
def test_an_ordinary_user_gets_right_samples_of_user_mode(program, user, limit):
    if Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip() != "2":
        pytest.skip("kernel.perf_event_paranoid is not 2")
    options = {"via": [user.give(PERFROI)], "preexec_fn": limit, **user.options}
    result = measure("--sample", "page-faults,cpu-clock", "--", user.give(program), "family", 100, **options)
    assert [found["event"] for found in result["total"]["profiles"]] == ["page-faults:u", "cpu-clock:u"]
    assert touchers(region(result, "outer")) == {"in_outer": 800} and total(region(result, "outer"), "page-faults") == 1200

    measure("--sample", "page-faults", "--sample-stacks", "--", user.home / "sampled", "stacks", 3, **options)
    assert [count for stack, count in stacks_in("sort").items() if re.search("middle;.*;compare;in_inner", stack)] == [3]

    many = ",".join(f"{name}{mode}" for name in ("faults", "minor-faults", "major-faults", "cpu-clock") for mode in ("", ":u"))
    for event, cause in [("context-switches", "perf_event_paranoid")] + [(many, "ulimit -l")] * bool(limit):
        command = (*options.pop("via", [user.home / "perfroi"]), "run", "--sample", event, "--sample-stacks", "--", "touch", "ran")
        assert cause in execute(*command, status=125, **options).stderr and not Path("ran").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--sample-stacks", "nothing is sampled"),
        ("--sample cpu-clok", "cpu-clock"),
        ("--sample faults --sample-period 0", "--sample-period"),
        ("--sample faults --sample-period 5 --sample-period 6", "period=100000"),
        ("--sample faults --sample-period 5 --sample-frequency 6", "not both"),
        ("--sample faults/period=x/", "whole number"),
        ("--sample faults --sample-frequency 99999999", "max_sample_rate"),
        ("--sample cpu-clock --sample-period 100", "nanoseconds"),
        ("--sample faults --sample-stacks=lbr", "fp, dwarf"),
        ("--sample faults --sample-stacks=dwarf,1M", "60 KiB"),
        ("--sample duration_time", "no task"),
        ("--sample cpu-clock --sample-addresses", "no sampled event has data addresses"),
        ("--sample faults --sample-weights", "PEBS"),
        ("--sample cpu-clock --sample-branches", "LBR"),
    ],
)
def test_what_cannot_be_sampled_is_refused_before_the_launch(arguments, cause):
    done = execute(PERFROI, "run", *arguments.split(), "--", "touch", "ran", status=125)
    assert cause in done.stderr and not Path("ran").exists()


@pytest.mark.parametrize("name", ["ibs_op", "ibs_fetch", "intel_bts"])
def test_a_pmu_that_takes_no_terms_is_named_whether_or_not_it_is_there(name):
    def refusal():
        command = (PERFROI, "run", "--sample", f"{name}//", "--", "true")
        return execute(*command, status=125, env=os.environ | {"PERFROI_SYSFS": "sys"}).stderr

    Path("sys/bus/event_source/devices").mkdir(parents=True)
    assert f"this machine has no {name}" in refusal()
    Path(f"sys/bus/event_source/devices/{name}").mkdir()
    Path(f"sys/bus/event_source/devices/{name}/type").write_text("9999\n")
    assert f"cannot sample {name}//: " in refusal()


@needs_root
def test_a_shifted_clock_is_refused():
    shifted = ("unshare", "--time", "--monotonic", 100, "--fork")
    if execute(*shifted, "true", status=None).returncode:
        pytest.skip("there are no time namespaces here")
    assert "time namespace" in execute(*shifted, PERFROI, "run", *FAULTS, "--", "true", status=125).stderr
