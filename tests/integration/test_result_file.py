"""Version 1 of the result file is a promise: the files in results/ hold every field, and never change."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
from harness import PERFROI, ROOT, SANITIZED, execute
from made_results import counter, made_region, save

SCHEMA = json.loads((ROOT / "docs/result.schema.json").read_text())
FILES = {path.stem: path for path in (Path(__file__).parent / "results").glob("*.json")}


def rewritten(path):
    return json.loads(execute(PERFROI, "report", "-f", "json", path).stdout)


def branches(schema):
    """A schema and all that it includes."""
    yield schema
    included = [SCHEMA["$defs"][schema["$ref"].split("/")[-1]]] if "$ref" in schema else []
    for other in (*included, *schema.get("allOf", []), *schema.get("oneOf", [])):
        yield from branches(other)


def fields_used(value, schemas):
    """The fields of the schema that a value has; each of its members must be described."""
    schemas = [branch for schema in schemas for branch in branches(schema)]
    for item in value if isinstance(value, list) else ():
        yield from fields_used(item, [schema["items"] for schema in schemas if "items" in schema])
    for key, member in value.items() if isinstance(value, dict) else ():
        named = [schema["properties"][key] for schema in schemas if key in schema.get("properties", {})]
        others = [schema["additionalProperties"] for schema in schemas if schema.get("additionalProperties")]
        assert named or others or key.endswith("_exact"), f"the schema lacks {key}"
        yield from map(id, named)
        yield from fields_used(member, named or others)


def fields_described(schema):
    for key, inner in schema.items() if isinstance(schema, dict) else enumerate(schema) if isinstance(schema, list) else ():
        if key == "properties" and "additionalProperties" not in inner:
            yield from ((id(field), name) for name, field in inner.items())
        if key != "if":
            yield from fields_described(inner)


def test_the_files_have_every_field_of_the_schema_and_no_other():
    used = set()
    for path in FILES.values():
        document = json.loads(path.read_text())
        jsonschema.validate(document, SCHEMA)
        used.update(fields_used(document, [SCHEMA]))
    assert [name for field, name in fields_described(SCHEMA) if field not in used] == []


def test_the_manual_names_the_fields_of_a_result_a_region_and_a_counter():
    named = set(re.findall(r'[`"](\w+)[`"]', (ROOT / "docs/results.md").read_text()))
    for schema in (SCHEMA, SCHEMA["$defs"]["region"], SCHEMA["$defs"]["counter"], SCHEMA["$defs"]["part"]):
        assert {key for branch in branches(schema) for key in branch.get("properties", {})} - named == set()


@pytest.mark.parametrize("name", ["version_1_rest", "version_1_run_ids"])
def test_the_fields_that_few_results_have_are_written_as_they_were_read(name):
    written, original = rewritten(FILES[name]), json.loads(FILES[name].read_text())
    assert written["run_ids"] and written == {"run_ids": written["run_ids"]} | original


@pytest.mark.parametrize("name", FILES)
def test_a_second_reading_changes_nothing(name):
    Path("once.json").write_text(json.dumps(rewritten(FILES[name]), sort_keys=True))
    assert rewritten("once.json") == rewritten(FILES[name])


def test_an_exit_that_a_file_lacks_is_no_success():
    Path("bare.json").write_text('{"format": "perfroi", "version": 1}')
    assert rewritten("bare.json")["exit"] is None


def test_parameters_keep_all_of_their_digits():
    regions = rewritten(save("in.json", [made_region("r", [1], params={"x": x}) for x in (0.3, 0.1 + 0.2)]))["regions"]
    assert [float(region["params"]["x"]) for region in regions] == [0.3, 0.1 + 0.2]


@pytest.mark.parametrize("values", ["5:1 3:1", "3:1,5:1", "3 5", "3:1 5:", f"3:1 {2**64}:1"])
def test_a_broken_histogram_is_refused(values):
    path = save("in.json", [made_region("r", [3, 5], {"cycles": counter([3, 5]) | {"values": values}})])
    assert "VALUE:CALLS" in execute(PERFROI, "report", path, status=125).stderr


def test_a_histogram_that_misses_calls_gives_no_percentiles():
    path = save("in.json", [made_region("r", [3, 5], {"cycles": counter([3, 5]) | {"values": "3:1"}})])
    assert rewritten(path)["regions"][0]["counters"]["cycles"]["p50"] is None


@pytest.mark.parametrize("names, status", [(4096, 0), (4097, 125)])
def test_the_limit_on_a_path(names, status):
    done = execute(PERFROI, "report", save("in.json", [made_region(["r"] * names, [1])]), status=status)
    assert ("the limit is 4096" in done.stderr) == bool(status)


@pytest.mark.parametrize("listed", [True, False])
def test_a_small_file_cannot_imply_a_huge_result(listed):
    """Two thousand events in twenty thousand regions would take 4 GB."""
    events, regions = [f"e{i}" for i in range(2000)], [{"name": f"r{i}"} for i in range(20_000)]
    if listed:
        fields = {"events": [{"name": event} for event in events], "regions": regions}
    else:
        fields = {"regions": [*regions, {"name": "last", "counters": dict.fromkeys(events)}]}
    Path("in.json").write_text(json.dumps({"format": "perfroi", "version": 1} | fields))
    done = execute("/usr/bin/time", "-f%M", PERFROI, "report", "in.json", status=125, timeout=20)
    assert "counters are missing" in done.stderr and (SANITIZED or int(done.stderr.split()[-1]) < 256 << 10)


@pytest.mark.parametrize("excess", [0, 1])
@pytest.mark.parametrize("what, limit", [("different parameters", 256), ("events", 8192), ("metrics", 8192), ("sampled events", 1024)])
def test_the_limits_on_parameters_events_and_metrics(what, limit, excess):
    names = [f"n{index}" for index in range(limit + excess)]
    fields = {
        "different parameters": {"regions": [{"params": {name: 1}} for name in names]},
        "events": {"total": {"counters": {name: {"sum": 1} for name in names}}},
        "metrics": {"metrics": [{"name": name, "formula": "1"} for name in names]},
        "sampled events": {"total": {"profiles": [{"event": name} for name in names]}},
    }
    Path("in.json").write_text(json.dumps({"format": "perfroi", "version": 1} | fields[what]))
    done = execute(PERFROI, "report", "in.json", status=125 * excess)
    assert (f"more than {limit} {what}" in done.stderr) == bool(excess)


def test_no_command_writes_a_result_that_is_past_the_limit_on_parameters():
    files = [save(f"{index}.json", [made_region("r", [1], params={f"p{index}": 1})]) for index in range(257)]
    assert "more than 256 different parameters" in execute(PERFROI, "merge", *files, status=125).stderr
    for option in ("--param", "--sweep"):
        assert "more than 100 times" in execute(PERFROI, "run", *(f"{option}=p{index}=1" for index in range(101)), "true", status=125).stderr
