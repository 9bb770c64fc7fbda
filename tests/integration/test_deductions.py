"""--self subtracts only what the parent counted, and --net gives no figure that is mostly error."""

import csv
import io
import json
import random
from collections import Counter
from pathlib import Path

import pytest
from harness import PERFROI, build, execute, measure, region, total
from made_results import counter, made_region, save, tally
from test_sim import guest
from test_tasks import Model, play  # noqa: F401


def report(*options, path="result.json"):
    return json.loads(execute(PERFROI, "report", "-f", "json", *options, path).stdout)


def get_self_costs(result):
    """By path, in the units of the tasks' script; None for a null."""
    event = "page-faults" if result["hardware"] else "instructions"
    unit = 1 if result["hardware"] else total(region(result, "z"), event)
    sums = {
        "/".join(entry["path"]): total(entry, event) for entry in report("--self")["regions"] if entry["name"] != "z"
    }
    return {path: None if value is None else round(value / unit) for path, value in sums.items()}


class SelfModel(Model):
    """A region's self cost is what it counted while none of its direct children was open inside it."""

    def __init__(self, seed, steps):
        self.self_costs = Counter()
        super().__init__(seed, steps)

    def spend(self):
        super().spend()
        units = int(self.script[-1][2:])
        open_paths = Counter(frame.path for frame in self.stack if not frame.adopted)
        for path, count in open_paths.items():
            nested_count = sum(other_count for other, other_count in open_paths.items() if other[:-1] == path)
            self.self_costs["/".join(path)] += units * max(count - nested_count, 0)


def test_self_costs_of_random_tasks_match_the_model_or_are_null(play):  # noqa: F811
    known_count = 0
    for seed in range(40 if play("")["hardware"] else 6):
        model = SelfModel(seed, 150)
        result = play(" ".join(model.script))
        parents = {path.rpartition("/")[0] for path in result["found"]}
        for path, cost in get_self_costs(result).items():
            assert cost in (None, model.self_costs[path]), (seed, path)
            assert cost is not None or path in parents
            known_count += cost is not None and path in parents
    assert known_count > 10


@pytest.mark.parametrize(
    "script, expected",
    [
        # A worker adopts the path.
        ("0b0 0c32 0$10 1a32 1b1 1$4 1e1 1A 0e0", {"a": 10, "a/b": 4}),
        # The parent's own thread adopts it too, as OpenMP's first thread does.
        ("0b0 0c32 0$10 0a32 0b1 0$3 0e1 0A 1a32 1b1 1$4 1e1 1A 0e0", {"a": 10, "a/b": 7}),
        # It is adopted after the parent has ended.
        ("0b0 0c32 0$10 0e0 0a32 0b1 0$4 0e1 0A", {"a": 10, "a/b": 4}),
        # A task waits, and resumes in the event loop where it began.
        ("0b0 0r1 0b1 0$2 0s1 0$10 0r1 0$2 0e1 0s1 0e0", {"a": 10, "a/b": 4}),
        # A task and its nested region move to another thread together.
        ("0r1 0b0 0$10 0b1 0$2 0s1 1r1 1$2 1e1 1e0 1s1", {"a": 10, "a/b": 4}),
        # A task begins inside the parent and ends outside it.
        ("0b0 0$10 0r1 0b1 0$2 0s1 1r1 1$2 1e1 1s1 0e0", {"a": None, "a/b": 4}),
    ],
)
def test_self_follows_what_the_parent_counted(play, script, expected):  # noqa: F811
    assert get_self_costs(play(script)) == expected


def test_folded_stacks_threads_and_merges_keep_an_adopted_region_out_of_its_parent(play):  # noqa: F811
    result = play("0b0 0c32 0$10 1a32 1b1 1$4 1e1 1A 0e0")
    event = "page-faults" if result["hardware"] else "instructions"
    expected = total(region(result, "a"), event)
    assert f"a {expected}\n" in execute(PERFROI, "report", "-f", "folded", "-e", event, "result.json").stdout
    assert [total(thread, event) for thread in region(report("--self"), "a")["threads"]] == [expected]
    execute(PERFROI, "merge", "-o", "merged.json", "result.json")
    assert total(region(report("--self", path="merged.json"), "a"), event) == expected


def test_a_file_of_release_0_1_0_has_no_self_cost_where_threads_differ():
    save(
        "result.json",
        [made_region("a", [10], threads=[tally([10], tid=1)]), made_region("a/b", [4], threads=[tally([4], tid=2)])],
    )
    assert "partly outside" in region(report("--self"), "a")["time"]["reason"]


@pytest.mark.parametrize("command", ["run", "sim qemu"])
@pytest.mark.parametrize("scenario, is_known", [("in-turn", True), ("at-once", False), ("afterwards", False)])
def test_process_regions_are_subtracted_only_if_they_ran_in_turn_inside_the_parent(command, scenario, is_known):
    if command != "run":
        guest("process_children.c")  # skips where QEMU is missing
    result = measure("--", build("process_children.c", "-pthread"), scenario, command=command)
    event = result["events"][0]["name"]
    sums = {"/".join(entry["path"]): total(entry, event) for entry in result["regions"]}
    expected = sums["phase"] - sums["phase/a"] - sums["phase/b"] if is_known else None
    assert total(region(report("--self"), "phase"), event) == expected


def test_regions_that_cross_on_the_fifos_give_no_self_cost():
    measure("--", "sh", "-c", '"$0" enable a; "$0" enable b; "$0" disable a; "$0" disable b', PERFROI)
    assert "partly outside" in region(report("--self"), "a")["time"]["reason"]


@pytest.mark.parametrize("seed", range(5))
def test_self_pairs_runs_by_number(seed):
    chance = random.Random(seed)
    own = {number: chance.randrange(100) for number in range(1, 7) if chance.random() < 0.8}
    nested = {number: chance.randrange(100) for number in own if chance.random() < 0.6 or number == min(own)}

    def make_entry(path, times):
        return made_region(
            path, list(times.values()), runs=[tally([time], run=number) for number, time in times.items()]
        )

    regions = [
        make_entry("a", {number: time + nested.get(number, 0) for number, time in own.items()}),
        make_entry("a/b", nested),
    ]
    save("result.json", regions, total=tally([1] * 6, runs=[tally([1])] * 6))
    rows = csv.DictReader(
        io.StringIO(execute(PERFROI, "report", "-f", "csv", "--self", "--runs", "result.json").stdout)
    )
    assert {int(row["run"]): int(row["value"]) for row in rows if row["region"] == "a"} == own


def save_with_costs(regions, **fields):
    """An inner region costs those around it 100 of everything, and itself nothing."""
    costs = {name: tally([cost], {"page-faults": counter([cost])}) for name, cost in (("own", 0), ("enclosing", 100))}
    entries = [
        made_region(path, [cost], {"page-faults": counter([cost])}, marks=marks) for path, cost, marks in regions
    ]
    save("result.json", entries, costs={"thread": costs}, **fields)


@pytest.mark.parametrize(
    "raw, time, faults", [(2000, 1000, 1000), (1100, None, 100), (1000, None, 0), (900, None, None)]
)
def test_a_net_remainder_below_its_error_is_null(raw, time, faults):
    save_with_costs([("a", raw, 10)])
    net = region(report("--net"), "a")
    assert (net["time"]["sum"], total(net, "page-faults")) == (time, faults)
    assert 0 < net["time"]["error"] <= time if time else "less than the error" in net["time"]["reason"]


@pytest.mark.parametrize("scope, error", [("thread", 135), ("process", 300)])
def test_the_error_of_a_region_s_own_marks_depends_on_its_scope(scope, error):
    regions = [made_region(name, [100 + error + offset], scope=scope) for name, offset in (("above", 0), ("below", -1))]
    save("result.json", regions, costs={scope: {"own": tally([100]), "enclosing": tally([100])}})
    above, below = (entry["time"] for entry in report("--net")["regions"])
    assert (above["sum"], above["error"], below["sum"]) == (error, error, None)


def test_a_net_figure_is_never_below_that_of_a_nested_region():
    save_with_costs([("a", 2000, 10), ("a/b", 1500, 0)])
    assert [entry["time"]["sum"] for entry in report("--net")["regions"]] == [None, 1500]


def test_a_net_self_cost_keeps_its_error_through_a_saved_file():
    save_with_costs([("a", 2000, 10), ("a/b", 950, 0)])
    Path("net.json").write_text(json.dumps(report("--net")))
    for result in (report("--net", "--self"), report("--self", path="net.json")):
        assert (region(result, "a")["time"]["sum"], total(region(result, "a"), "page-faults")) == (None, 50)


def test_real_marks_leave_a_region_at_least_its_child_or_null():
    for _ in range(5):
        measure("--", build("nested_faults.c"))
        times = {entry["name"]: entry["time"]["sum"] for entry in report("--net")["regions"]}
        for parent, child in (("marks", "empty"), ("outer", "inner"), ("all", "outer")):
            assert None in (times[parent], times[child]) or times[parent] >= times[child]
        assert times["inner"]
