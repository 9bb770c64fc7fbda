"""Every option in every command's --help has an effect, or is refused by name, in every format."""

import json
import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import simulated
from harness import PERFROI, WORKLOAD, build, execute
from made_results import counter, made_region, save, tally

FORMATS = ["table", "csv", "markdown", "latex", "html", "svg"]
PLOT_OPTIONS = {
    "plot": "--plot regions",
    "plot-event": "--plot-event branches",
    "plot-region": "--plot distribution | --plot-region other",
    "plot-parameter": "--plot-parameter m",
    "plot-statistic": "--plot-statistic min",
}
FILTER_OPTIONS = {"only": "--only x", "exclude": "--exclude x", "skip": "--skip 1"}
EVENT_OPTIONS = {"event": "-e minor-faults", "metric": "--metric m=calls*2", "metrics": "-M {metric_set}"}
OUTPUT_OPTIONS = {"output": "-o other.json", "quiet": "-q", "param": "--param a=1"}
TRIAL_OPTIONS = {
    "repeat": "-r 3",
    "warmup": "--warmup 2",
    "sweep": "--sweep n=1,2",
    "pin": "--pin {cpu}",
    "ignore-failure": "--ignore-failure",
}
SUBJECT_OPTIONS = {"pid": "-p {pid}", "tid": "-t {pid}", "all-cpus": "-a", "cpu": "-C {cpu}"}
RECORDING_OPTIONS = {
    "trace": "--trace",
    "sample": "--sample page-faults",
    "sample-period": "--sample-period 9",
    "sample-frequency": "--sample-frequency 9",
    "sample-stop": "--sample-stop 9",
    "sample-stacks": "--sample-stacks",
    "sample-addresses": "--sample-addresses",
    "sample-weights": "--sample-weights",
    "sample-branches": "--sample-branches",
}
LAUNCH_OPTIONS = {
    "passes": "--passes",
    "no-thp": "--no-thp",
    "no-aslr": "--no-aslr",
    "control": "--control fifo:{fifo}",
}
MEASUREMENT_OPTIONS = FILTER_OPTIONS | TRIAL_OPTIONS | SUBJECT_OPTIONS | LAUNCH_OPTIONS
MODEL_OPTIONS = {name: f"--{name} 64K" for name in ("l1i", "l1d", "l2", "llc", "page-size")} | {
    "tlb": "--tlb 32",
    "stlb": "--stlb none",
    "cache": "--cache",
    "sysroot": "--sysroot /",
}

# For each command, an example of each option. "A | B" shows the effect of B where A is given.
EXAMPLES = {
    "report": PLOT_OPTIONS
    | {
        "format": "-f json | -f csv",
        "output": "-o out",
        "only": "--only inner",
        "exclude": "--exclude solve,outer",
        "sort": "--sort cycles",
        "top": "--top 1",
        "event": "-e cycles",
        "metric": "--metric m=cycles*2",
        "self": "--self",
        "inclusive": "--self | --inclusive",
        "net": "--net",
        "threads": "--threads",
        "ranks": "--ranks",
        "runs": "--runs",
        "stats": "--stats",
        "per": "--per work",
        "cutoff": "--cutoff 1000000",
        "hot": "--hot 1",
    },
    "compare": PLOT_OPTIONS
    | MEASUREMENT_OPTIONS
    | EVENT_OPTIONS
    | {
        "format": "-f table | -f csv",
        "output": "-o out",
        "event": "-e cycles",
        "only": "--only inner",
        "exclude": "--exclude inner",
        "ignore-failure": "--fail-above time=1000% | --ignore-failure",
        "fail-above": "--fail-above time=5%",
        "fail-below": "--fail-below time=5%",
        "statistic": "--statistic max",
        "show": "--show cycles",
        "confidence": "--confidence 99%",
        "self": "--self",
        "net": "--net",
        "max-runs": "--max-runs 30",
        "max-time": "--max-time 30",
    },
    "correlate": PLOT_OPTIONS
    | {
        "format": "-f table | -f csv",
        "output": "-o out",
        "event": "-e branches",
        "map": "--map time=cycles",
        "per-call": "--per-call",
        "raw": "--raw",
        "max-error": "--max-error 1%",
        "max-mape": "--max-mape 1%",
    },
    "run": MEASUREMENT_OPTIONS | RECORDING_OPTIONS | EVENT_OPTIONS | OUTPUT_OPTIONS,
    "sim": FILTER_OPTIONS | TRIAL_OPTIONS | OUTPUT_OPTIONS | MODEL_OPTIONS | {"simulator": "--simulator ./absent"},
    "import": OUTPUT_OPTIONS
    | {
        "format": "-f zsim",
        "log": "--log {log}",
        "names": "--names a,b,c",
        "skip": "--skip 1",
        "stat": "--stat simTicks",
        "partial": "--partial",
        "program": "--program {program}",
    },
    "merge": {"output": "-o other.json", "quiet": "-q"},
    "list": EVENT_OPTIONS | {"all": "--all"},
    "doctor": {"format": "--format json", "json": "--json"},
    "stat": SUBJECT_OPTIONS
    | {
        "event": "-e minor-faults",
        "detailed": "-d",
        "null": "-n",
        "delay": "-D 1000",
        "control": "--control absent",
        "interval-print": "-I 1000",
        "interval-count": "--interval-count 1",
        "repeat": "-r 2",
        "pre": "--pre >pre",
        "post": "--post >post",
        "field-separator": "-x,",
        "json-output": "-j",
        "output": "-o out",
        "log-fd": "--log-fd 1",
        "no-aggr": "-A",
        "summary": "-I 1000 | --summary",
        "no-csv-summary": "-x, -I 1000 --summary | --no-csv-summary",
        "table": "-r 2 | --table",
        "verbose": "-x, -e L1-icache-prefetch-misses | -v",
    },
}
# Options whose effect needs a daemon, hardware counters, a locale or many seconds, by the file that tests it.
TESTED_ELSEWHERE = {
    "daemon": dict.fromkeys(
        [*FILTER_OPTIONS, *EVENT_OPTIONS, "checkpoint", "dir", "output"],
        "test_daemon_options.py",
    ),
    "status": dict.fromkeys(["all", "dir", "interval", "watch"], "test_daemon_options.py"),
    "snapshot": dict.fromkeys(["dir", "output", "quiet", "since-last"], "test_daemon_options.py"),
    "stop": {"dir": "test_daemon_options.py"},
    "attach": {"dir": "test_daemon_options.py"},
    "probe": dict.fromkeys(["max-size", "output", "pin", "rounds"], "test_probe.py"),
    "stat": dict.fromkeys(["append", "no-big-num", "no-inherit", "no-scale", "sync", "timeout"], "test_stat*.py"),
}
# These change what is counted, and have no field of their own in a result.
RECORDED_OPTIONS = {*MEASUREMENT_OPTIONS, *RECORDING_OPTIONS, *MODEL_OPTIONS, "log", "names", "partial", "program"} - {
    "repeat",
    "sweep",
}


def list_options(command):
    """Each long name in --help, with all the spellings on its row."""
    text = execute(PERFROI, command, "--help", env=os.environ | {"ARGP_HELP_FMT": "rmargin=999,opt-doc-col=99"}).stdout
    rows = [re.findall(r"(?<![\w-])--?\w[\w-]*", row[:98]) for row in text.splitlines() if re.match(" {2,6}-", row)]
    options = {name[2:]: row for row in rows for name in row if name.startswith("--")}
    return {name: row for name, row in options.items() if name not in ("help", "usage")}


def test_each_option_of_each_command_has_a_test():
    for command in re.findall(r"(?m)^  (\w+) ", execute(PERFROI, "--help").stdout):
        options, elsewhere = list_options(command), TESTED_ELSEWHERE.get(command, {})
        assert set(options) == {*EXAMPLES.get(command, {}), *elsewhere}, command
        for name, pattern in elsewhere.items():
            source = "".join(path.read_text() for path in Path(__file__).parent.glob(pattern))
            assert any(re.search(f'[" ]{spelling}[" =]', source) for spelling in options[name]), (command, name)


def make_result(name, factor, sampled):
    """Has something for each option to act on: nesting, threads, runs, work, two parameters and marks."""

    def make_figures(times):
        return {
            "time": times,
            "counters": {"cycles": counter([9000 - time for time in times]), "branches": counter(times)},
        }

    def make_entry(path, base, params):
        runs = [[factor * (base + run), base + 90 * params["n"] + 7 * params["m"]] for run in range(4)]
        spots = [{"function": function, "samples": 1} for function in "fg"]
        return made_region(
            path,
            **make_figures([time for run in runs for time in run]),
            params=params,
            work=100,
            runs=[tally(**make_figures(run), work=25) for run in runs],
            threads=[tally(**make_figures(runs[tid] + runs[tid + 2]), tid=tid, work=50) for tid in range(2)],
            profiles=[{"event": "branches", "samples": 2, "spots": spots}] * sampled,
        )

    regions = [
        make_entry(path, base, {"n": n, "m": m})
        for n in (1, 2, 3)
        for m in (1, 2)
        for path, base in (("solve", 2000), ("solve/inner", 500), ("other", 900))
    ]
    cost = tally(**make_figures([20])) | {"counters": {"cycles": counter([5]), "branches": counter([5])}}
    return save(name, regions, costs={"thread": {"own": cost, "enclosing": cost}}, exit={"code": factor - 1}).resolve()


@pytest.fixture
def values():
    """What the examples' placeholders stand for."""
    os.mkfifo("fifo")
    Path("set").write_text("m = calls * 2\n")
    Path("log").write_text(simulated.boundaries("begin a", "end a"))
    paths = {"fifo": Path("fifo").resolve(), "metric_set": Path("set").resolve(), "log": Path("log").resolve()}
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield paths | {"pid": process.pid, "cpu": min(os.sched_getaffinity(0)), "program": WORKLOAD}


def observe(command, arguments, describe):
    """Runs in an empty directory, and returns the process and a description of what it did."""
    directory = Path(tempfile.mkdtemp(dir="."))
    done = execute(PERFROI, *command.split(), *arguments, cwd=directory, status=None)
    return done, (done.returncode, describe(done), {path.name: describe_file(path) for path in directory.iterdir()})


def describe_file(path):
    if path.suffix != ".json":
        return None
    result = json.loads(path.read_text())
    entries = [(entry["path"], entry["calls"]) for entry in result["regions"]]
    return (
        result["settings"],
        result["events"],
        result["metrics"],
        result["total"]["calls"],
        len(result["points"]),
        entries,
    )


def check_example(command, name, values, operands, describe=lambda done: done.stdout, common=()):
    """Returns what the command did without and with the option, unless it was refused by name."""
    context, _, option = (text.format(**values).split() for text in EXAMPLES[command.split()[0]][name].rpartition("|"))
    done, changed = observe(command, [*common, *context, *option, *operands], describe)
    if name == "plot-region" and common[1] != "svg":
        name = "plot"  # its example's first option
    if done.returncode >= 125:
        assert re.search(
            rf"--{name}\b|(?<![\w-]){option[0]}\b|'{option[-1]}'| {option[-1]}$", done.stderr, re.MULTILINE
        ), done.stderr
        return None
    _, unchanged = observe(command, [*common, *context, *operands], describe)
    assert changed != unchanged, f"--{name} had no effect"
    return unchanged, changed


def list_cases(command, formats):
    return [(name, output_format) for name in EXAMPLES[command] for output_format in formats]


def require_format(output_format):
    if output_format == "svg" and not shutil.which("node"):
        pytest.skip("Node.js is not installed")


@pytest.mark.parametrize("name, output_format", list_cases("report", [*FORMATS, "json", "folded"]))
def test_report_options(name, output_format, values):
    require_format(output_format)
    result = make_result("a.json", 1, sampled=name == "hot")
    if (name, output_format) == ("self", "folded"):
        expected = execute(PERFROI, "report", "-f", "folded", result).stdout  # always self costs
        assert execute(PERFROI, "report", "-f", "folded", "--self", result).stdout == expected
        return
    check_example("report", name, values, [result], common=["-f", output_format])


@pytest.mark.parametrize("name", EXAMPLES["report"])
def test_report_options_on_a_trace(name, values):
    execute(
        PERFROI, "run", "--trace", "-e", "page-faults,task-clock", "--exclude", "empty", "--", build("nested_faults.c")
    )
    result = Path("perfroi.json").resolve()
    if name == "event":
        assert (
            "task-clock"
            not in execute(PERFROI, "report", "-f", "trace", "-e", "page-faults", "--only", "inner", result).stdout
        )
    elif name == "inclusive":  # a trace has only inclusive calls
        assert '"outer"' in execute(PERFROI, "report", "-f", "trace", "--inclusive", "--only", "outer", result).stdout
    else:
        check_example("report", name, values, [result], common=["-f", "trace"])


@pytest.mark.parametrize(
    "command, name, output_format",
    [("compare", *case) for case in list_cases("compare", FORMATS)]
    + [("correlate", *case) for case in list_cases("correlate", [*FORMATS, "json"])],
)
def test_options_on_two_results(command, name, output_format, values):
    require_format(output_format)
    results = [make_result("a.json", 1, sampled=False), make_result("b.json", 2, sampled=False)]
    check_example(command, name, values, results, common=["-f", output_format])


@pytest.mark.parametrize("name", [*MEASUREMENT_OPTIONS, "max-runs", "max-time"])
def test_compare_gives_its_commands_each_option_or_refuses_it(name, values):
    """With one value on both sides, the options show in the runs and regions, or in what the command sees."""
    script = "grep -E 'THP|Cpus_allowed_list' /proc/self/status; cat /proc/self/personality; echo $PERF_CTL | grep -c fifo$; exec $0 1 2"
    command = ["sh", "-c", script, build("fresh_pages.c")]
    if name in ("passes", "ignore-failure", *SUBJECT_OPTIONS):
        source = EXAMPLES["compare"][name].rpartition("|")[2].format(**values).split()
        done = execute(PERFROI, "compare", "-r", 2, *source, "--", "true", "--", "false", status=None)
        assert done.returncode == (0 if name == "ignore-failure" else 5) or "perf_event_paranoid" in done.stderr
        return

    def describe(done):
        return re.findall(r"(?m)^(?:THP.*|Cpus.*|\d+$|touch.*skipped|touch|A is.*)", done.stdout)

    operands = ["--", *command, *["{n}"] * (name == "sweep"), "--", *command, *["{n}"] * (name == "sweep")]
    if name in FILTER_OPTIONS:
        option = {"only": "--only x", "exclude": "--exclude touch", "skip": "--skip 1"}[name].split()
        assert (
            observe("compare", ["-r", 2, *option, *operands], describe)[1]
            != observe("compare", ["-r", 2, *operands], describe)[1]
        )
    elif name != "pin" or len(os.sched_getaffinity(0)) > 1:
        check_example("compare", name, values, operands, describe, common=["-r", 2])


def check_measurement(command, name, values, operands, common=()):
    outcome = check_example(command, name, values, operands, lambda done: bool(done.stderr), common)
    if outcome and name in RECORDED_OPTIONS:
        (before, *_), (after, *_) = (files["perfroi.json"] for _, _, files in outcome)
        assert before != after, f"--{name} is not in the settings"


@pytest.mark.parametrize("name", EXAMPLES["run"])
def test_run_options(name, values):
    if name == "pin" and len(os.sched_getaffinity(0)) == 1:
        pytest.skip("there is only one CPU")
    if name in ("all-cpus", "cpu") and os.geteuid():
        pytest.skip("counting CPUs needs root")
    sampling = ["--sample", "page-faults"] if name.startswith("sample-") else []
    check_measurement("run", name, values, ["--", "true", "{n}"], sampling)


@pytest.mark.parametrize("simulator", ["qemu", "callgrind"])
@pytest.mark.parametrize("name", EXAMPLES["sim"])
def test_sim_options(name, simulator, values):
    if not shutil.which(f"qemu-{platform.machine()}" if simulator == "qemu" else "valgrind"):
        pytest.skip(f"{simulator} is not installed")
    check_measurement(f"sim {simulator}", name, values, ["--", "true", "{n}"])


@pytest.mark.parametrize("name", EXAMPLES["import"])
def test_import_options(name, values):
    Path("stats.txt").write_text(simulated.gem5_stretches([10, 20, 30]))
    check_measurement("import", name, values, [Path("stats.txt").resolve()])


@pytest.mark.parametrize("name", EXAMPLES["merge"])
def test_merge_options(name, values):
    check_measurement("merge", name, values, [make_result("a.json", 1, sampled=False)])


@pytest.mark.parametrize(
    "command, name", [(command, name) for command in ("list", "doctor") for name in EXAMPLES[command]]
)
def test_list_and_doctor_options(command, name, values):
    check_example(command, name, values, [], lambda done: done.stdout[:1] if command == "doctor" else done.stdout)


@pytest.mark.parametrize("name", EXAMPLES["stat"])
def test_stat_options(name, values):
    if name in ("all-cpus", "cpu") and os.geteuid():
        pytest.skip("counting CPUs needs root")

    def describe(done):
        return [
            re.findall(r"[a-z][a-z-]+|[,{]\D", re.sub("#.*", "", text.replace("# Table", "table")))
            for text in (done.stdout, done.stderr)
        ]

    check_example("stat", name, values, ["--", "sleep", "0.01"], describe)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("report -o m.prom a.json", "no format 'prom'"),
        ("compare -o m.prom a.json a.json", "no format 'prom'"),
        ("correlate -o m.prom a.json a.json", "no format 'prom'"),
        ("run -o out.csv -- true", "perfroi report"),
        ("merge -o out.html a.json", "perfroi report"),
        ("compare --sample cpu-clock -- true -- true", "--sample"),
        ("stat --summary true", "--summary"),
        ("stat -I 100 --summary --no-csv-summary true", "--no-csv-summary"),
        ("stat --append true", "--append"),
        ("compare --trace -- true -- true", "--trace"),
        ("report --stats --hot 3 a.json", "--hot"),
        ("report --inclusive self.json", "--inclusive"),
        ("correlate --raw net.json net.json", "--raw"),
        ("compare --statistic p99 --show calls a.json a.json", "--statistic"),
        ("compare --fail-above time=5% -r 9 --max-runs 8 -- true -- true", "--max-runs"),
        ("run -a --pin 0", "--pin"),
        ("run -a --no-aslr", "--no-aslr"),
        ("list --all -e faults", "--all"),
        ("stat -n -e faults true", "--event"),
        ("stat -r 2 -x, --table true", "--table"),
    ],
)
def test_options_that_would_be_ignored_together_are_refused(arguments, cause):
    make_result("a.json", 1, sampled=False)
    for adjustment in ("self", "net"):
        execute(PERFROI, "report", f"--{adjustment}", "-o", f"{adjustment}.json", "a.json")
    done = execute(PERFROI, *arguments.split(), status=None)
    assert done.returncode >= 125 and cause in done.stderr
