"""perfroi report and the result file, on results whose right figures are known by construction."""

import csv
import io
import json
import os
import random
import re
from pathlib import Path

import jsonschema
import pytest
from harness import PERFROI, ROOT, build, execute, measure, region

FIXTURES = Path(__file__).parent / "results"
VERSION_1 = FIXTURES / "version_1.json"
SCHEMA = json.loads((ROOT / "docs/result.schema.json").read_text())
HOSTILE = ["=cmd()", "-E1", "</script>", "\x1b[2Jx", "a|b\nc", '"q",;', "\\input{x}%$&_", "\\xff", "\\x5cxff", "2^n www.a.org"]


def report(*arguments, columns="", **options):
    return execute(PERFROI, "report", *arguments, env=os.environ | {"COLUMNS": str(columns)}, **options)


def lines(*arguments):
    return list(csv.DictReader(io.StringIO(report("-f", "csv", *arguments).stdout)))


def values(*arguments, event="faults"):
    return {line["region"]: line["value"] for line in lines(*arguments) if line["event"] == event}


def tally(faults, time=None, **more):
    return {"calls": 1, "time": {"sum": faults if time is None else time}, "counters": {"faults": {"sum": faults}}} | more


def entry(path, faults, scope="thread", **more):
    return {"path": path.split("/"), "scope": scope} | tally(faults, **more)


def save(*regions, **more):
    document = {"format": "perfroi", "version": 1, "total": tally(10**6), "regions": regions} | more
    Path("perfroi.json").write_text(json.dumps(document))


def test_version_1_still_opens_and_nothing_in_it_is_lost():
    written = json.loads(report("-f", "json", VERSION_1).stdout)
    jsonschema.validate(written, SCHEMA)

    def assert_within(old, new):
        if isinstance(old, dict):
            for key in old.keys() - {"metrics", "metrics_running"}:
                assert_within(old[key], new[key])
        elif isinstance(old, list):
            for pair in zip(old, new, strict=True):
                assert_within(*pair)
        else:
            assert new == pytest.approx(old, rel=1e-12)

    assert_within(json.loads(VERSION_1.read_text()), written)
    assert region(written, "solve")["metrics"]["IPC:u"] == 140 / 64
    assert region(written, "solve")["metrics_running"]["IPC:u"] == 0.5


def test_the_fixed_fields_are_enough_and_what_they_lack_is_null():
    jsonschema.validate(json.loads((FIXTURES / "by_hand.json").read_text()), SCHEMA)
    text = report("-f", "json", FIXTURES / "by_hand.json").stdout
    assert '"mean": 8.192, "stddev": 0.4, "p50": 8, "p90": null, "p99": 9' in text
    assert region(json.loads(text), "solve/row")["time"]["sum"] is None
    assert re.search(r"signal 11.*\nsolve/row +1,000 +8,192\n", report(FIXTURES / "by_hand.json").stdout, re.S)


def test_a_missing_mean_follows_from_the_sum():
    save(entry("a", 0, calls=4, counters={"faults": {"sum": 10, "min": 1, "max": 5}}))
    assert [lines()[1][key] for key in ("min", "mean", "max", "stddev")] == ["1", "2.5", "5", ""]


def test_the_schema_refuses_a_null_without_a_reason():
    document = json.loads(VERSION_1.read_text())
    document["total"]["counters"]["cycles"] = {"sum": None}
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document, SCHEMA)


def test_a_resaved_file_reads_the_same():
    resaved = json.dumps(json.loads(VERSION_1.read_text()), sort_keys=True, indent="\t")
    assert report("-", input="\ufeff" + resaved.replace("\n", "\r\n")).stdout == report(VERSION_1).stdout


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: "", "it is empty"),
        (lambda text: "simSeconds 0.1\n", "perfroi import"),
        (lambda text: '{"traceEvents": []}', "not a perfroi result"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2"),
        (lambda text: text.rstrip()[:-1] + ",}", "is not valid JSON"),
        (lambda text: text + text, "more follows"),
        (lambda text: text.replace('"sum": 8192', '"sum": -1'), '(row): in "page-faults", "sum" must be a whole'),
        (lambda text: text.replace('"sum": 8192', '"sum": "8192"'), '"sum" must be a number'),
        (lambda text: text.replace('"scope": "thread"', '"scope": "core"'), '"scope" must be'),
        (lambda text: text.replace('"row", "cell"]', '"row"]'), "same path"),
        (lambda text: text.replace('"settings":', "settings:"), "line 5 is not valid JSON"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(change, cause):
    assert cause in report("-", input=change(VERSION_1.read_text()), status=125).stderr


def test_a_file_cut_anywhere_says_so():
    text = VERSION_1.read_text()
    for length in random.Random(1).sample(range(1, len(text) - 1), 60):
        assert "cut short" in report("-", input=text[:length], status=125).stderr


def test_the_table_qualifies_each_figure():
    text = report(VERSION_1).stdout
    assert re.search(r"\nsolve +process +1 +12.0 ms .* 140,000,000 \(50%\) +0.250 Joules +2.19 \(50%\)", text)
    assert re.search(r"\n  row +thread +1,000 +20.0 ms +20.0 µs .* 8,192 .* n/a \[1\] +2.00 +3.00\n", text)
    assert re.search(r"\n    cell .* 1 unclosed, marks 20%\n", text)
    assert re.search(r"\nsolve/row +thread +4,096,000 +4.88 ns", text)
    assert re.search(r"75.0% +150 +dot \(solver\)\n50.0% +100 +dot.c:12", text)
    assert text.count("counts only in process regions") == 1
    assert all(piece in text for piece in ("cycles:u", "(shared)", "2 lost", "(3 times)"))


@pytest.mark.parametrize("columns", [50, 80, 120])
def test_a_narrow_window_loses_no_number(columns):
    narrow, wide = (report(VERSION_1, columns=width).stdout for width in (columns, ""))
    assert max(map(len, narrow.splitlines())) <= columns
    assert sorted(re.findall(r"\d[\d,.]*", narrow)) == sorted(re.findall(r"\d[\d,.]*", wide))


def test_the_tree_copes_with_missing_parents_and_late_children():
    save(entry("a/b/c", 1), entry("z", 2), entry("a", 3), entry("z/y", 4), entry("q/r", 5))
    names = [line[:6].rstrip() for line in report().stdout.splitlines()[3:9]]
    assert names == ["a", "  b/c", "z", "  y", "q/r", "total"]


def test_runs_and_ranks_get_their_spread():
    ranks = [tally(time, rank=rank, host=f"node{rank}") for rank, time in enumerate([100, 400, 100])]
    save(entry("a", 600, threads=ranks, runs=[tally(190), tally(200), tally(210)]))
    text = report().stdout
    assert re.search(r"\na +3 +200 ns ± 5.0% +200 ± 5.0%", text)
    assert re.search(r"\na +3 +100 ns +200 ns +400 ns +2.00 +rank 1 node1", text)
    assert [line["value"] for line in lines("--runs") if line["event"] == "faults"][:3] == ["190", "200", "210"]
    written = json.loads(report("-f", "json").stdout)
    jsonschema.validate(written, SCHEMA)
    assert region(written, "a")["spread"]["time"]["highest"] == {"rank": 1, "host": "node1"}


def test_self_recovers_what_each_region_of_a_random_tree_did_itself():
    chance = random.Random(2)
    scopes, own = {}, {}
    for index in range(200):
        path = chance.choice(["", *(f"{parent}/" for parent in own)]) + f"r{index}"
        scopes[path], own[path] = chance.choice(["thread", "process"]), chance.randrange(1000)

    def inclusive(path):
        return sum(own[other] for other in own if f"{other}/".startswith(f"{path}/") and scopes[other] == scopes[path])

    save(*(entry(path, inclusive(path), scopes[path]) for path in chance.sample(list(own), len(own))))
    assert values("--self") == {path: str(cost) for path, cost in own.items()} | {"total": "1000000"}
    folded = report("-f", "folded", "-e", "faults").stdout.splitlines()
    assert sorted(folded) == sorted(f"{scopes[p]};{p.replace('/', ';')} {cost}" for p, cost in own.items() if cost)


@pytest.mark.parametrize(
    ("parent", "cause"),
    [(entry("a", 4, skipped=1), "skipped"), (entry("a", 9, skipped=1), "skipped"), (entry("a", 9, overlapped=2), "overlapped"), (entry("a", 4), "counted more")],
)
def test_self_is_null_where_it_cannot_be_known(parent, cause):
    save(parent, entry("a/b", 2), entry("a/c", 3))
    first = lines("--self")[0]
    assert first["value"] == "" and cause in first["reason"]


def test_self_pairs_threads_and_is_taken_before_filtering():
    assert values("--self", "--only", "row", VERSION_1, event="page-faults")["solve/row"] == "8000"
    rows = [line for line in lines("--self", "-t", VERSION_1) if (line["name"], line["event"]) == ("row", "page-faults")]
    assert {line["tid"]: line["value"] for line in rows} == {"100": "5000", "101": "3000"}


def test_net_takes_off_own_and_inner_marks_by_scope():
    thread = {"own": tally(20, calls=10), "enclosing": tally(50, calls=10)}
    process = {"own": tally(30), "enclosing": tally(700)}
    leaf = {"faults": {"sum": 100, "min": 1, "max": 19, "mean": 10, "stddev": 9.5, "values": "1:5 19:5"}}
    save(
        entry("a", 1000, "process", marks=11),
        entry("a/leaf", 100, calls=10, counters=leaf),
        entry("a/tiny", 20, "process"),
        costs={"thread": thread, "process": process},
    )
    assert values("--net") == {"a": str(1000 - 30 - 700 - 50), "a/leaf": "80", "a/tiny": "", "total": "1000000"}
    found = next(line for line in lines("--net") if (line["name"], line["event"]) == ("leaf", "faults"))
    assert [found[key] for key in ("min", "mean", "p90", "max", "basis")] == ["0", "8", "17", "17", "inclusive net"]
    report("--net", "-o", "net.json")
    assert values("--net", "net.json") == values("--net")
    assert "net: regions less" in report("net.json").stdout


def test_net_spreads_parallel_marks_over_the_threads():
    assert values("--net", VERSION_1, event="time")["solve"] == str(12_000_000 - 500 - 5000 * 60 // 2)


def test_filters_sorting_and_metrics():
    save(entry("a", 5, time=30), entry("a/b", 9, time=20), entry("c", 7, time=10, calls=7))
    assert list(values("--sort", "FAULTS")) == ["a/b", "c", "a", "total"]
    assert list(values("--top", "2")) == ["a", "a/b", "total"]
    assert list(values("--only", "a/*, c", "--exclude", "c")) == ["a/b", "total"]
    each = values("--metric", "each = faults / calls", "--sort", "each", "-n", "2", event="each")
    assert each == {"a/b": "9", "a": "5", "total": "1000000"}
    chosen = {line["event"] for line in lines("-e", "instructions, cycles:u", "--stats", VERSION_1)}
    assert chosen == {"time", "instructions:u", "cycles:u"}


def test_statistics_for_a_unit_of_work_and_their_cutoff():
    found = {line["event"]: line for line in lines("--per", "work", VERSION_1)}["page-faults"]
    assert [float(found[key]) for key in ("min", "mean", "max")] == pytest.approx([8 / 4096, 0.002, 9 / 4096])
    text = report("--per", "work", "--cutoff", "0.01", VERSION_1).stdout
    assert "cycles:u" in text and "page-faults" not in text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-e", "cycles"], "no 'cycles'; it has time, faults"),
        (["--sort", "cycles"], "no 'cycles'"),
        (["--metric", "x=cycles"], "no 'cycles'"),
        (["--only", "b"], "matches none"),
        (["--net"], "measured cost"),
        (["--threads", "--runs"], "choose one"),
        (["--per", "work"], "PERFROI_WORK"),
        (["-f", "xls"], "table, csv"),
        (["-o", "./perfroi.json"], "both an input and the output"),
        (["-o", "/dev/full"], "No space left"),
    ],
)
def test_what_cannot_be_shown_is_refused(arguments, cause):
    save(entry("a", 1))
    assert cause in report(*arguments, status=125).stderr


def test_names_stay_text_in_every_format():
    save(*({"path": [name], "params": {"value": name}} | tally(1) for name in HOSTILE))
    for extension in ("txt", "csv", "md", "tex", "folded", "json"):
        report("-o", f"out.{extension}")
        assert "\x1b" not in Path(f"out.{extension}").read_text()
    assert [found["name"] for found in json.loads(Path("out.json").read_text())["regions"]] == HOSTILE
    cells = [cell for line in csv.reader(io.StringIO(Path("out.csv").read_text())) for cell in line]
    assert "'=cmd()" in cells and '"q",;' in cells and not any(cell.startswith(("=", "-")) for cell in cells)
    markdown = [line for line in Path("out.md").read_text().splitlines() if line.startswith("|")]
    assert len({len(re.findall(r"(?<!\\)\|", line)) for line in markdown}) == 1 and "<" not in "".join(markdown)
    assert r"2\^n www\.a.org" in "".join(markdown)
    assert r"\textbackslash{}input\{x\}\%\$\&\_" in Path("out.tex").read_text()
    assert [line.count(";") for line in Path("out.folded").read_text().splitlines()] == [1] * len(HOSTILE)


def test_pandas_reads_the_csv_as_it_is():
    pandas = pytest.importorskip("pandas", reason="python3-pandas is not installed")
    report("-o", "out.csv", VERSION_1)
    frame = pandas.read_csv("out.csv")
    assert all(pandas.api.types.is_numeric_dtype(frame[column]) for column in ("n", "calls", "value", "p99", "running"))
    wide = frame.pivot(index="region", columns="event", values="value")
    assert wide.loc["solve/row", "page-faults"] == 8192 and pandas.isna(wide.loc["solve/row", "power/energy-pkg/"])


def test_samples_fold_under_their_region():
    assert report("-f", "folded", VERSION_1).stdout == "n=4096;solve;row;main;dot 150\nn=4096;solve;row;main;scale 50\n"


def test_a_long_table_is_cut_only_after_a_run():
    save(*(entry(f"r{index}.", index) for index in range(500)))
    brief = execute(PERFROI, "merge", "-o", "merged.json", "perfroi.json").stderr
    assert "r499." in brief and "r1." not in brief and "440 more rows" in brief
    assert len(re.findall(r"^r\d+\.", report().stdout, re.M)) == 500


def test_notes_and_hot_spots_are_cut_only_after_a_run():
    profile = {"event": "cpu-clock", "samples": 1, "spots": [{"function": "f", "samples": 1}]}
    notes = [{"kind": "limit", "text": f"number {index}", "count": 1} for index in range(23)]
    save(*(entry(f"r{index}", 1, profiles=[profile]) for index in range(12)), notes=notes)
    brief, whole = execute(PERFROI, "merge", "-o", "merged.json", "perfroi.json").stderr, report().stdout
    assert [(text.count("note: "), text.count("Hot spots of")) for text in (brief, whole)] == [(20, 10), (23, 12)]
    assert "3 more notes" in brief and "2 more lists" in brief


def test_a_note_names_its_subject_once():
    save(notes=[{"kind": "limit", "subject": "n", "text": text, "count": 1} for text in ("it never began", "'n' never began")])
    assert report().stdout.endswith("note: n: it never began\nnote: 'n' never began\n")


def test_each_reason_has_one_footnote():
    reasons = ["b", "a", "b", "c", "a"]
    save(*(entry(f"r{index}", 1, counters={"faults": {"sum": None, "reason": why}}) for index, why in enumerate(reasons)))
    text = report().stdout
    assert re.findall(r"n/a \[(\d)\]", text) == list("12132") and "[1] b\n[2] a\n[3] c\n" in text


def trace_of(*calls):
    """The events that come of one thread's calls, each a path, a start and an end."""

    def number(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)

    def texts(names):
        return number(len(names)) + b"".join(number(len(name)) + name.encode() for name in names)

    records = [b"\0\7\7\0\1t" + texts(path.split("/")) + texts([]) for path, _, _ in calls]
    records += [number(track) + number(start * 1000) + number((end - start) * 1000) for track, (_, start, end) in enumerate(calls, 1)]
    Path("calls").write_bytes(b"perfroi trace 1 x\n" + b"".join(records))
    save(entry("a", 1), trace="calls", settings={"trace_id": "x"})
    return [event for event in json.loads(report("-f", "trace").stdout)["traceEvents"] if event["ph"] != "M"]


def test_calls_that_nest_stay_on_their_thread():
    calls = [("a/b", 1, 2), ("a/b/c", 4, 5), ("a/b", 3, 6), ("a", 0, 6), ("a/b/c", 8, 9), ("a", 6, 9), ("z", 9, 12), ("z/unclosed", 10, 12)]
    assert [(event["ph"], event["ts"], event["ts"] + event["dur"]) for event in trace_of(*calls)] == [("X", *call[1:]) for call in calls]


def test_no_slice_crosses_another_and_no_call_is_lost():
    chance = random.Random(3)
    calls = [(chance.choice(["a", "a/b", "a/b/c"]), end - chance.randint(1, 25), end) for end in range(30, 3000, 10)]
    events = trace_of(*calls)
    slices = [(event["ts"], event["ts"] + event["dur"]) for event in events if event["ph"] == "X"]
    starts, ends = ({event["id"]: event["ts"] for event in events if event["ph"] == phase} for phase in "be")
    assert sorted(slices + [(starts[key], ends[key]) for key in starts]) == sorted(call[1:] for call in calls)
    assert len(slices) > 100 and not [(a, b) for a in slices for b in slices if a[0] < b[0] < a[1] < b[1]]


def test_a_trace_keeps_to_the_chosen_events_and_to_what_was_measured():
    measure("--trace", "-e", "page-faults,page-faults:u,task-clock", "--", build("nested_faults.c"), 1)
    text = report("-f", "trace", "-e", "page-faults:u,task-clock", "result.json").stdout
    assert re.fullmatch(r'"page-faults:u":\d+,"task-clock(:u)? \(ns\)":\d+', re.search(r'"dur".*"args":\{(.*?)\}', text)[1])
    assert "--net does not apply" in report("-f", "trace", "--net", "result.json", status=125).stderr
    assert "result.json.trace is both an input" in report("-o", "result.json.trace", "result.json", status=125).stderr


def test_a_real_run_fits_the_schema_and_has_exact_self_costs():
    result = measure("--no-thp", "-r", "2", "--sweep", "n=1,2", "--", build("nested_faults.c"), "{n}")
    jsonschema.validate(json.loads(Path("result.json").read_text()), SCHEMA)
    assert re.search(r"\n +empty .* marks \d+%", result["stderr"])
    rows = lines("--self", "--net", "--runs", "--only", "outer,inner", "result.json")
    faults = [line["value"] for line in rows if re.fullmatch("page-faults(:u)?", line["event"]) and line["scope"] != "total"]
    assert faults == ["3"] * 4 + ["20"] * 4


def test_one_call_has_no_deviation():
    save(entry("a", 0, counters={"faults": {"sum": 7, "min": 7, "max": 7}}))
    assert [lines()[1][key] for key in ("min", "mean", "stddev")] == ["7", "7", ""]
    assert region(json.loads(report("-f", "json").stdout), "a")["counters"]["faults"]["stddev"] is None


def test_a_mean_that_rounds_to_a_whole_number_is_written_the_same_twice():
    save(entry("a", 0, calls=3, counters={"faults": {"sum": 15, "min": 4, "max": 6, "mean": 5.000000000000001}}))
    report("-o", "once.json")
    assert report("-f", "json", "once.json").stdout == Path("once.json").read_text()


def test_a_formula_may_use_metrics_and_a_metric_replaces_its_namesake():
    save(entry("a", 3), entry("b", 5), metrics=[{"name": "m", "formula": "faults + 1"}])
    assert values("--metric", "n = m * 2", "--metric", "o = n - m", event="o")["a"] == "4"
    assert list(values("--sort", "m * 2")) == ["b", "a", "total"]
    assert json.loads(report("--metric", "m = 7", "-f", "json").stdout)["metrics"] == [{"name": "m", "formula": "7"}]


def test_top_takes_an_event_that_was_only_sampled():
    profiles = [{"event": "cpu-clock", "samples": 1, "spots": [{"function": "f", "samples": 1}]}]
    save(entry("a", 3, profiles=profiles), entry("b", 5, profiles=profiles))
    assert report("-e", "cpu-clock", "--top", "1", "-f", "folded").stdout == "b;f 1\n"


def test_each_function_lists_its_own_three_hottest_lines():
    spots = [{"function": "gf"[n % 2], "file": "a.c", "line": n, "samples": n} for n in range(9, 0, -1)] + [{"function": "e", "samples": 1}]
    save(entry("a", 1, profiles=[{"event": "faults", "samples": 46, "spots": spots}]))
    assert "".join(re.findall(r"(?:(?<=a\.c:)\d|\w(?= \(\?\)))", report().stdout)) == "f975g864e"


def test_a_net_figure_says_how_much_was_taken_off():
    save(entry("a", 1000, marks=6, overhead=600), costs={"thread": {"own": tally(0), "enclosing": tally(100)}})
    report("--net", "-o", "net.json")
    for arguments in (["--net"], ["net.json"]):
        assert re.search(r"\na +1 +400 ns +400 +marks 60% taken off\n", report(*arguments).stdout)


def test_one_null_time_does_not_switch_a_report_to_an_event():
    save(entry("a", 9, time=1), entry("a/b", 1, time=30), entry("c", 5, time=20))
    assert list(values("--self", "--top", "2")) == ["a/b", "c", "total"]
    assert "cannot fold time of region 'a'" in report("-f", "folded", status=125).stderr
