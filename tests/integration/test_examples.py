"""The examples, run as their first lines say."""

import json
import os

import jsonschema
from harness import BUILD, ROOT, build, measure, region, total

EXAMPLES = ROOT / "examples"


def test_c():
    result = measure("--no-thp", "--", build(EXAMPLES / "matrix.c"))
    row = region(result, "fill/row")
    assert (result["stdout"], row["calls"], row["work"]) == (f"{512 * 512 * 511}\n", 512, 512 * 512)
    assert total(row, "page-faults") in (512, 513) and total(region(result, "sum by columns"), "page-faults") == 0
    jsonschema.validate(json.load(open("result.json")), json.loads((ROOT / "docs/result.schema.json").read_text()))


def test_cpp():
    sort = region(measure("--", build(EXAMPLES / "sort.cpp", "-pthread")), "sort_some/sort")
    assert sorted(thread["work"] for thread in sort["threads"]) == [100000, 400000]


def test_shell():
    result = measure("--", EXAMPLES / "script.sh", env=os.environ | {"PATH": f"{BUILD}:{os.defpath}"})
    assert [(r["name"], r["calls"], r["unclosed"]) for r in result["regions"]] == [("write", 1, 0), ("sort", 1, 0)]


def test_python():
    result = measure("--no-thp", "--", EXAMPLES / "fifos.py", "{ctl}", "{ack}")
    assert total(region(result, "build"), "page-faults") > 100 * total(region(result, "sum"), "page-faults")
