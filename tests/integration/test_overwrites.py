"""No command replaces a file that it reads or runs, or another run's result."""

import json
import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest
import simulated
from daemons import eventually as wait_until
from harness import PERFROI, build, execute, measure
from made_results import made_region, save

# OUT is the output, which leads to the file that the case names second.
CASES = [
    ("run -o OUT -- ./app", "app"),
    ("run -o OUT -- app", "app"),
    ("run -o OUT -- env ./app", "app"),
    ("run -o OUT -- cat data", "data"),
    ("run -o OUT -- true -fdata", "data"),
    ("run -o OUT -- true --inputs=other,data", "data"),
    ("run -o OUT -- true --input=data", "data"),
    ("run -o OUT -- sh -c cat<data", "data"),
    ("run -o OUT --sweep n=x,ta -- true da{n}", "data"),
    ("run -o OUT -M ./set -- true", "set"),
    ("run -o OUT -- true", "stdin"),
    ("sim qemu -o OUT -- ./app", "app"),
    ("sim qemu -o OUT --simulator ./app -- true", "app"),
    ("stat -o OUT ./app", "app"),
    ("stat -o OUT cat data", "data"),
    ("stat -o OUT --pre ./app true", "app"),
    ("import -o OUT m5out/stats.txt", "m5out/stats.txt"),
    ("import -o OUT m5out", "m5out/stats.txt"),
    ("import -o OUT --log log m5out", "log"),
    ("import -o OUT --program app m5out", "app"),
    ("merge -o OUT results", "results/a.json"),
    ("report -f csv -o OUT results/a.json", "results/a.json"),
    ("compare -f csv -o OUT results/a.json results/b.json", "results/b.json"),
    ("compare -f csv -o OUT -- true -- ./app", "app"),
    ("correlate -f csv -o OUT results results", "results/b.json"),
]


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize("arguments, victim", CASES)
def test_an_output_is_never_an_input(arguments, victim, link):
    for directory in ("m5out", "results"):
        os.mkdir(directory)
    shutil.copy("/bin/true", "app")
    files = {"data": "1", "stdin": "1", "set": "m = calls\n", "log": simulated.boundaries("begin a", "end a")}
    for name, text in (files | {"m5out/stats.txt": simulated.gem5_stretches([1, 2, 3])}).items():
        Path(name).write_text(text)
    for name in "ab":
        save(f"results/{name}.json", [made_region("solve", [1])])
    output = "link" if link else f"m5out/../{victim}"
    if link:
        link(victim, output)
    before = Path(victim).read_bytes()
    with open("stdin") as stdin:
        words = arguments.replace("OUT", output).split()
        done = execute(PERFROI, *words, status=None, stdin=stdin, env=os.environ | {"PATH": f".:{os.defpath}"})
    assert done.returncode in (125, 255) and "both an input and the output" in done.stderr
    assert "instead" not in done.stderr and Path(victim).read_bytes() == before


def test_the_backup_of_the_default_file_and_a_trace_are_outputs_too():
    for name, arguments in (("perfroi.json.old", []), ("out.trace", ["--trace", "-o", "out"])):
        Path(name).write_text("data")
        assert "both an input" in execute(PERFROI, "run", *arguments, "--", "cat", name, status=125).stderr


def test_an_input_s_trace_is_an_input():
    measure("--trace", "--", "true")
    os.symlink("result.json.trace", "link")
    assert "both an input" in execute(PERFROI, "merge", "-o", "link", "result.json", status=125).stderr


@pytest.mark.parametrize(
    "arguments, status",
    [
        ("-r 20 -- env ./absent", 127),
        ("-- env ./absent", 127),
        ("-- false", 1),
        ("--warmup 1 -- false", 1),
        ("--sweep n=1,2 -- false {n}", 1),
        ("--trace -r 2 -- false", 1),
    ],
)
@pytest.mark.parametrize("output, path", [(["-o", "good.json"], "good.json"), ([], "perfroi.json")])
def test_a_run_that_measured_nothing_leaves_the_earlier_result(arguments, status, output, path):
    execute(PERFROI, "run", "--trace", *output, "--", build("fresh_pages.c"), 1)
    before = {file: file.read_bytes() for file in Path().iterdir()}
    done = execute(PERFROI, "run", "-q", *output, *arguments.split(), status=status)
    failed_path = path.replace(".json", ".failed.json")
    assert failed_path in done.stderr and json.loads(Path(failed_path).read_text())["exit"] == {"code": status}
    assert {file: file.read_bytes() for file in before} == before


def test_a_failed_simulation_leaves_the_earlier_result():
    if not shutil.which(f"qemu-{platform.machine()}"):
        pytest.skip("QEMU's user-mode emulator is not installed")
    measure("-r", 2, "--", "true", command="sim qemu")
    assert measure("-r", 2, "--", "false", command="sim qemu", status=1)["command"] == ["true"]


def test_a_failed_run_that_measured_something_is_the_result():
    measure("--", "true")
    assert measure("--", "false", status=1)["command"] == ["false"]
    measure("-r", 2, "--", "true")
    assert measure("--", "sh", "-c", f"{build('fresh_pages.c')} 1; false", status=1)["regions"]
    assert os.listdir() == ["result.json"]


def test_stat_keeps_its_file_if_the_command_cannot_start():
    Path("out").write_text("earlier")
    assert execute(PERFROI, "stat", "-o", "out", "./absent", status=None).returncode
    assert Path("out").read_text() == "earlier"


@pytest.mark.parametrize("has_earlier", [False, True])
@pytest.mark.parametrize("output", [[], ["-o", "out.json"]])
def test_runs_side_by_side_all_keep_their_results_and_traces(output, has_earlier):
    if has_earlier:
        execute(PERFROI, "run", *output, "--", "sh", "-c", "true", "0")
    script = f"touch started$0; until [ -e go ]; do sleep 0.01; done; {build('fresh_pages.c')} $0"
    runs = [
        subprocess.Popen([PERFROI, "run", "-q", "--trace", *output, "--", "sh", "-c", script, str(n)])
        for n in range(1, 9)
    ]
    wait_until(lambda: len(list(Path().glob("started*"))) == 8)
    Path("go").touch()
    assert [run.wait(60) for run in runs] == [0] * 8
    results = {json.loads(path.read_text())["command"][3]: path for path in Path().glob("*.json")}
    assert bool(results.pop("0", None)) == (has_earlier and not output)
    assert sorted(results) == list("12345678")
    for pages, path in results.items():
        assert f'"page-faults":{pages},' in execute(PERFROI, "report", "-f", "trace", path).stdout.replace(":u", "")


def test_a_program_that_a_wrapper_finds_on_the_path_is_an_input():
    os.mkdir("bin")
    shutil.copy("/bin/true", "bin/app")
    environment = os.environ | {"PATH": f"bin:{os.defpath}"}
    assert (
        "both an input"
        in execute(PERFROI, "run", "-o", "bin/app", "--", "env", "app", env=environment, status=125).stderr
    )


def test_stat_appends_to_a_file_that_its_command_names():
    for _ in range(2):
        execute(PERFROI, "stat", "--append", "-o", "log", "sh", "-c", "echo line >>log")
    assert Path("log").read_text().count("line\n") == 2


def test_runs_that_start_and_end_during_another_all_keep_their_results_and_traces():
    script = "touch started; until [ -e go ]; do sleep 0.01; done"
    with subprocess.Popen([PERFROI, "run", "-q", "--", "sh", "-c", script]):
        wait_until(Path("started").exists)
        try:
            for pages in range(1, 5):
                execute(PERFROI, "run", "--trace", "--", build("fresh_pages.c"), pages)
                assert json.loads(Path("perfroi.json").read_text())["command"][1] == str(pages)
        finally:
            Path("go").touch()
    results = {json.loads(path.read_text())["command"][1]: path for path in Path().glob("*.json")}
    assert sorted(results) == ["-c", *"1234"]
    for pages in "1234":
        trace = execute(PERFROI, "report", "-f", "trace", results[pages]).stdout
        assert f'"page-faults":{pages},' in trace.replace(":u", "")
