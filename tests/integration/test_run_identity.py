"""`merge` counts all work once and pools only like runs, whichever files hold them."""

import json
import os
import random
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
import simulated
from daemons import Site
from harness import PERFROI, build, execute, measure, notes, region, total
from made_results import counter, made_region, save, tally


def run_pages(name, pages, *options, program=None):
    execute(
        PERFROI, "run", "-q", "-e", "page-faults", "-o", name, *options, "--", program or build("fresh_pages.c"), *pages
    )


def merge(*inputs, output="result.json", **options):
    done = execute(PERFROI, "merge", "-o", output, *inputs, **options)
    return done.stderr if done.returncode else json.loads(Path(output).read_text())


def remove_run_ids(path):
    """As release 0.1.0 wrote it."""
    result = json.loads(Path(path).read_text())
    del result["run_ids"]
    Path(path).write_text(json.dumps(result))


def list_runs(entry, event="faults"):
    return {run.get("run", 1): total(run, event) for run in entry.get("runs", [entry])}


def make_rank_file(job, rank, rank_count, faults_by_run):
    """`faults_by_run` has, for each run, the faults of each region that the rank reached in it."""

    def make_entry(values):
        runs = [tally([1], {"faults": counter([faults])}, run=number) for number, faults in values.items()]
        return {"time": [1] * len(runs), "counters": {"faults": counter(list(values.values()))}, "runs": runs}

    regions = []
    for name in "abc":
        values = {number: run[name] for number, run in enumerate(faults_by_run, 1) if name in run}
        if values:
            regions.append(made_region(name, **make_entry(values)))
    whole = tally(**make_entry({number: sum(run.values()) for number, run in enumerate(faults_by_run, 1)}))
    fields = {"settings": {"job": job, "rank": rank, "ranks": rank_count}, "run_ids": [{"id": f"{job}.{rank}"}]}
    return save(f"{job}.{rank}.json", regions, total=whole, events=[{"name": "faults"}], **fields)


@pytest.mark.parametrize("seed", range(25))
def test_any_grouping_with_any_repetition_gives_each_run_once(seed):
    chance = random.Random(seed)
    rank_count, run_count = chance.randint(1, 4), chance.randint(1, 4)
    expected, inputs, whole_jobs = [], [], []
    for job in range(chance.randint(1, 3)):
        ranks = [
            [{name: chance.randrange(1, 10**6) for name in "abc" if chance.random() < 0.6} for _ in range(run_count)]
            for _ in range(rank_count)
        ]
        expected += [sum((Counter(rank[run]) for rank in ranks), Counter()) for run in range(run_count)]
        files = [make_rank_file(job, rank, rank_count, runs) for rank, runs in enumerate(ranks)]
        whole_jobs += [files] * (chance.random() < 0.5)
        part = chance.sample(files, chance.randint(1, rank_count))
        merge(*part, output=f"part{job}.json")
        shutil.copy(files[0], f"copy{job}.json")
        inputs += [
            f"part{job}.json",
            f"copy{job}.json",
            *(file for file in files if file not in part or chance.random() < 0.5),
        ]
    if whole_jobs:
        merge(*(file for files in whole_jobs for file in files), output="jobs.json")
        inputs.append("jobs.json")
    result = merge(*chance.sample(inputs, len(inputs)))

    totals = list_runs(result["total"])
    runs = {number: Counter() for number in totals}
    for entry in result["regions"]:
        for number, faults in list_runs(entry).items():
            runs[number][entry["name"]] = faults
        assert total(entry, "faults") == sum(run[entry["name"]] for run in expected)
    assert sorted(sorted(run.items()) for run in runs.values()) == sorted(sorted(run.items()) for run in expected)
    assert totals == {number: run.total() for number, run in runs.items()}
    assert not notes(result, "missing-ranks")


def test_real_ranks_pair_their_runs_by_number():
    for rank, pages in enumerate((["100", "100", ""], ["", "1000", "1000"])):
        Path(f"pages{rank}").write_text("\n".join(pages) + "\n")
        script = f"n=$(head -1 pages{rank}); sed -i 1d pages{rank}; exec $0 $n".replace(
            f"pages{rank}", "pages$PMI_RANK"
        )
        words = ["-r", 3, "-e", "page-faults", "-o", "r.json", "--", "sh", "-c", script, build("fresh_pages.c")]
        execute(PERFROI, "run", *words, env=os.environ | {"PMI_RANK": str(rank), "PMI_SIZE": "2"})
    assert list_runs(region(merge("r.0.json", "r.1.json"), "touch"), "page-faults") == {1: 100, 2: 1100, 3: 1000}

    for path in map(Path, ("r.0.json", "r.1.json")):
        result = json.loads(path.read_text())
        for run in region(result, "touch")["runs"]:
            del run["run"]
        path.write_text(json.dumps(result))
    touch = region(merge("r.0.json", "r.1.json"), "touch")
    assert (total(touch, "page-faults"), {total(run, "page-faults") for run in touch["runs"]}) == (2200, {None})


@pytest.mark.parametrize("is_old", [False, True])
def test_an_earlier_merge_among_its_inputs_is_not_added_again(is_old):
    os.mkdir("runs")
    for number in range(3):
        run_pages(f"runs/{number}.json", [10])
        if is_old:
            remove_run_ids(f"runs/{number}.json")
    merge("runs/0.json", "runs/1.json", output="runs/all.json")
    result = merge("runs")
    assert (result["total"]["calls"], total(region(result, "touch"), "page-faults")) == (3, 30)
    assert set(notes(result, "repeated-run")) == {"runs/0.json", "runs/1.json"}


def test_an_old_file_and_the_copy_that_report_saved_are_one_run():
    run_pages("old.json", [10])
    remove_run_ids("old.json")
    execute(PERFROI, "report", "-o", "saved.json", "old.json")
    assert total(region(merge("old.json", "saved.json"), "touch"), "page-faults") == 10


def test_merges_that_share_some_runs_are_refused():
    for name in "abc":
        run_pages(f"{name}.json", [10])
    merge("a.json", "b.json", output="ab.json")
    merge("b.json", "c.json", output="bc.json")
    assert "share some of their runs" in merge("ab.json", "bc.json", status=125)
    assert merge("ab.json", "bc.json", "c.json")["total"]["calls"] == 3


def test_a_result_wins_over_its_filtered_copy_and_over_a_pipe():
    run_pages("b.json", [10])
    run_pages("c.json", [10])
    execute(PERFROI, "report", "--exclude", "touch", "-o", "a.json", "b.json")
    result = merge("a.json", "b.json", "-", input=Path("c.json").read_text())
    assert (total(region(result, "touch"), "page-faults"), notes(result, "repeated-run")) == (20, {"a.json": 1})


def test_one_simulation_that_is_imported_twice_is_one_run():
    for name in ("first.txt", "second.txt"):
        Path(name).write_text(simulated.gem5_stretches([10]))
    for output, source in (("a", "first.txt"), ("b", "first.txt"), ("c", "second.txt")):
        execute(PERFROI, "import", "-o", output, source)
    assert total(merge("a", "b", "c")["total"], "instructions") == 20


@pytest.mark.parametrize("link_flag", ["-Wl,--build-id", "-Wl,--build-id=none"])
@pytest.mark.parametrize("wrapper", [[], ["env"]])
def test_two_builds_of_one_command_stay_apart(link_flag, wrapper):
    for name, optimisation in (("a1", "-O1"), ("a2", "-O1"), ("b", "-O2")):
        shutil.copy(build("fresh_pages.c", link_flag, optimisation), "app")
        execute(PERFROI, "run", "-o", name, "--", *wrapper, "./app", 1)
    assert [entry["params"] for entry in merge("a1", "a2")["regions"]] == [{}]
    merge("a1", "b", output="both")
    for inputs in (["a1", "a2", "b"], ["both", "a2"]):
        regions = merge(*inputs)["regions"]
        assert [(list(entry["params"]), entry["calls"]) for entry in regions] == [(["build_id"], 2), (["build_id"], 1)]
    assert "binaries differ" in execute(PERFROI, "correlate", "a1", "b").stdout
    assert "binaries differ" not in execute(PERFROI, "correlate", "a1", "a2").stdout


def test_builds_that_a_parameter_keeps_apart_get_no_other():
    for version in ("-O1", "-O2"):
        shutil.copy(build("fresh_pages.c", version), "app")
        run_pages(f"v{version}", [1], "--param", f"version={version}", program="./app")
    assert [entry["params"] for entry in merge("v-O1", "v-O2")["regions"]] == [{"version": "-O1"}, {"version": "-O2"}]


def test_runs_with_different_filters_stay_apart():
    run_pages("a.json", [100, 10])
    run_pages("b.json", [100, 10], "--skip", 1)
    found = [(entry["params"], total(entry, "page-faults")) for entry in merge("a.json", "b.json")["regions"]]
    assert found == [({}, 110), ({"skip": 1}, 10)]


def test_a_measured_process_names_the_result():
    program = build("served.c", "-pthread", "-Wl,--build-id")
    with subprocess.Popen([program], stdin=subprocess.PIPE) as process:
        result = measure("-p", process.pid, "--", "sleep", "0.01")
    settings = result["settings"]
    assert (result["command"], settings["program"], settings["pid"]) == ([str(program)], "served", process.pid)
    assert settings["launched"] == "sleep 0.01" and settings["build_id"] in execute("readelf", "-n", program).stdout


@pytest.fixture
def site():
    with Site() as started:
        started.start("-e", "page-faults")
        yield started


@pytest.mark.parametrize("is_old", [False, True])
def test_a_daemon_s_parent_and_children_are_one_run(site, is_old):
    parents = [site.spawn(), site.spawn()]
    for parent in parents:
        parent.do("faults", 1, 7)
        parent.do("children", 4, 1000)
    expected = sorted(total(site.finish(parent)["total"], "page-faults") for parent in parents)
    site.stop()
    for path in site.results.iterdir() if is_old else ():
        remove_run_ids(path)
    result = merge(site.results)
    assert sorted(list_runs(result["total"], "page-faults").values()) == expected and expected[0] > 4007
    assert list_runs(region(result, "child"), "page-faults") == {1: 4000, 2: 4000}
    assert total(merge("result.json", site.results, output="again.json")["total"], "page-faults") == sum(expected)


def test_a_target_inside_another_is_found_through_a_process_that_is_none(site):
    shell = site.spawn(
        "sh", "-c", f"perfroi enable all; sh -c '{build('fresh_pages.c')} 500; true'; perfroi disable all"
    )
    expected = total(site.finish(shell)["total"], "page-faults")
    site.stop()
    result = merge(site.results)
    assert (result["total"]["calls"], total(result["total"], "page-faults")) == (1, expected)
    assert total(region(result, "touch"), "page-faults") == 500


def test_a_child_that_outlives_its_parent_leaves_no_total(site):
    os.mkfifo("go")
    shell = site.spawn("sh", "-c", f"perfroi enable all; {site.served} <go >/dev/null & read line")
    with open("go", "w") as child_input:
        child_input.write("faults 1 1\n")
        child_input.flush()
        while len(site.ask("status", "served", status=None).stdout.split("work")) < 2:
            assert shell.poll() is None
        shell.stdin.write("\n")
        site.finish(shell)
        child_input.write("faults 1 5000\nquit 0 0\n")
    while len([path for path in site.results.glob("*.json") if '"running"' not in path.read_text()]) < 2:
        assert site.daemon.poll() is None
    result = merge(site.results)
    assert (total(result["total"], "page-faults"), total(region(result, "work"), "page-faults")) == (None, 5001)


def test_snapshots_count_once_beside_each_other_and_the_final_result(site):
    target = site.spawn()
    for name, options in (("first", []), ("second", ["--since-last"]), ("whole", [])):
        target.do("faults", 1, 10)
        site.ask("snapshot", "-o", name, *options)
    target.do("faults", 1, 10)
    site.finish(target)
    merge("first", "second", output="series")
    for inputs, faults in (
        (["first", "second"], 20),
        (["series", site.results], 40),
        (["first", "second", "whole"], 30),
        (["second", "whole", site.results], 40),
    ):
        assert total(region(merge(*inputs), "work"), "page-faults") == faults
