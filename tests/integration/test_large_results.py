"""Long lists and many files are read on several CPUs, and must give what one CPU would."""

import json
import os
import random
import re
from pathlib import Path

import pytest
from harness import PERFROI, execute
from made_results import counter, made_region, save, tally


def large_result():
    """Many small regions, among them some with enough threads and runs to fill several windows."""
    draw = random.Random(1)

    def figures():
        time = [draw.randrange(1000) for _ in range(3)]
        return {"time": time, "counters": {"cycles": counter(time[::-1])}}

    regions = [made_region(f"r{i} }},\n    {{", **figures()) for i in range(1500)]
    for index, size in ((0, 900), (400, 150), (401, 260), (1499, 900)):
        regions[index]["threads"] = [tally(**figures(), tid=tid) for tid in range(size)]
        regions[index]["runs"] = [tally(**figures()) for _ in range(size)]
    return json.loads(save("made.json", regions).read_text())


def rewritten(text, **options):
    Path("in.json").write_text(text, newline="")
    return execute(PERFROI, "report", "-f", "json", "in.json", **options)


def ragged(result):
    draw = random.Random(2)
    return re.sub(r"\n +", lambda found: found[0] if draw.random() < 0.998 else "\n" + " " * draw.randrange(9), json.dumps(result, indent=2))


LAYOUTS = {
    "own": lambda result: rewritten(json.dumps(result)).stdout,
    "tabs and CRLF": lambda result: json.dumps(result, indent="\t").replace("\n", "\r\n"),
    "no indentation, so that every depth looks alike": lambda result: json.dumps(result, indent=0),
    "ragged": ragged,
}


def sums(result):
    return [
        (region["name"], [(each.get("tid"), each["time"]["sum"], each["counters"]["cycles"]["max"]) for each in (region, *region.get("threads", []), *region.get("runs", []))])
        for region in result["regions"]
    ]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_changes_nothing(layout):
    result = large_result()
    assert sums(json.loads(rewritten(LAYOUTS[layout](result)).stdout)) == sums(result)


def test_the_first_fault_of_a_long_list_is_the_one_reported():
    result = large_result()
    text = json.dumps(result, indent=1)
    at = text.index('"r900 ')
    line = text.count("\n", 0, at) + 1
    assert f"line {line} is not valid JSON" in rewritten(text[:at] + "?" + text[at:], status=125).stderr
    assert f"ends in line {line}," in rewritten(text[: at + 3], status=125).stderr
    for index in (900, 1100):
        result["regions"][index]["calls"] = -1
    assert "regions[900] (r900" in rewritten(json.dumps(result, indent=1), status=125).stderr
    result["regions"][0]["threads"][800]["time"]["sum"] = "many"
    assert re.search(r'(?s)regions\[0\].*in "time", "sum" must be a number', rewritten(json.dumps(result, indent=1), status=125).stderr)


def test_many_files_merge_in_order_on_any_number_of_cpus():
    os.mkdir("runs")
    for run in range(200):
        save(f"runs/{run}.json", [made_region(f"r{i}", [run]) for i in range(1 + run % 7 * 10)])
    merge = [PERFROI, "merge", "-q", "-o", "-", "runs"]
    merged = execute(*merge).stdout
    assert [run["time"]["sum"] for run in json.loads(merged)["regions"][0]["runs"]] == list(range(200))
    assert execute("taskset", "-c", min(os.sched_getaffinity(0)), *merge).stdout == merged
    for run in (100, 101):
        Path(f"runs/{run}.json").write_text("{")
    assert "runs/100.json" in execute(*merge, status=125).stderr
