"""A secret on a command line reaches no file, whichever command records it."""

import json
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import simulated
from daemons import Site
from harness import PERFROI, build, execute, measure
from made_results import made_region, save

SECRET = "hunter2"
COMMAND = ["env", f"PASSWORD={SECRET}", "true", "--token", SECRET, f"https://user:{SECRET}@host/"]
RECORDED = ["env", "PASSWORD=REDACTED", "true", "--token", "REDACTED", "https://user:REDACTED@host/"]


def assert_no_file_has_the_secret(directory="."):
    contents = [path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()]
    assert any(b"REDACTED" in content for content in contents)
    assert not any(SECRET.encode() in content for content in contents)


@pytest.mark.parametrize("command", ["run", "run -r 2 --trace", "sim qemu", "sim callgrind"])
def test_a_measurement_and_its_reports(command):
    simulator = {"sim qemu": f"qemu-{platform.machine()}", "sim callgrind": "valgrind"}.get(command)
    if simulator and not shutil.which(simulator):
        pytest.skip(f"{simulator} is not installed")
    result = measure("--", *COMMAND, command=command)
    assert result["command"] == RECORDED and SECRET not in result["stderr"]
    for extension in ("html", "md", "tex", "txt"):
        execute(PERFROI, "report", "-o", f"report.{extension}", "result.json")
    assert_no_file_has_the_secret()


def test_the_command_itself_gets_the_secret():
    assert measure("--", "env", f"PASSWORD={SECRET}", "printenv", "PASSWORD")["stdout"] == f"{SECRET}\n"


def test_swept_secrets_stay_different_points():
    result = measure(
        "--sweep", f"p={SECRET},{SECRET}x", "--sweep", "n=2", "--", "env", "TOKEN={p}", "true", "{n}", "--password=2a"
    )
    labels = [re.fullmatch(r"REDACTED-\w{8}-(\d)", point["params"]["p"])[1] for point in result["points"]]
    assert labels == ["1", "2"] and [point["params"]["n"] for point in result["points"]] == [2, 2]
    assert_no_file_has_the_secret()


def test_redacted_points_of_two_experiments_are_never_paired():
    for name, values in (("a.json", "x,y"), ("b.json", "y,x")):
        execute(PERFROI, "run", "-r", 2, "-o", name, "--sweep", f"p={values}", "--", "true", "--pass={p}")
    done = execute(PERFROI, "compare", "--fail-above", "time=1000000%", "a.json", "b.json", status=3)
    assert "PERFROI_REDACT=0" in done.stdout


def test_the_ranks_of_a_job_share_their_redacted_points():
    for rank in "01":
        environment = {"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": "2", "PMIX_NAMESPACE": "job"}
        arguments = ["-o", "rank{rank}.json", "--sweep", "p=x,y", "--", "true", "--pass={p}"]
        execute(PERFROI, "run", *arguments, env=os.environ | environment)
    assert len(measure("rank0.json", "rank1.json", command="merge")["points"]) == 2


def test_a_secret_that_only_a_swept_program_marks():
    assert measure("--sweep", "c=a,mysql", "--", "true", "{c}", f"-p{SECRET}")["command"] == [
        "true",
        "{c}",
        "-pREDACTED",
    ]


def test_the_command_parameters_of_an_old_merge_stay_different_points():
    commands = [f"app --password={SECRET}", f"app --password={SECRET}x"]
    save("old.json", [made_region("solve", [1], params={"command": command}) for command in commands])
    regions = json.loads(execute(PERFROI, "report", "-f", "json", "old.json").stdout)["regions"]
    assert [entry["params"]["command"] for entry in regions] == [
        "app --password=REDACTED",
        "app --password=REDACTED # 2",
    ]


@pytest.mark.parametrize("arguments", [["stat", "-o", "out"], ["compare", "-r", "2", "-o", "out.md", "--", *COMMAND]])
def test_stat_and_compare(arguments):
    execute(PERFROI, *arguments, "--", *COMMAND)
    assert_no_file_has_the_secret()


def test_a_running_process():
    with subprocess.Popen(["sh", "-c", "read line", f"--password={SECRET}"], stdin=subprocess.PIPE) as process:
        measure("-p", process.pid, "--", *COMMAND)
    assert_no_file_has_the_secret()


def test_a_daemon_s_target():
    with Site() as site:
        site.start()
        target = site.spawn(site.served, f"--password={SECRET}")
        target.do("faults", 1, 1)
        site.finish(target)
        assert_no_file_has_the_secret(site.root)


def test_an_imported_command_line():
    text = simulated.callgrind("begin thread 1 a", "end thread 1 a").replace(
        "\npid: 1\n", f"\npid: 1\ncmd: env PASSWORD={SECRET} app\n"
    )
    assert SECRET in text
    measure("-", command="import", input=text)
    assert_no_file_has_the_secret()


def test_a_file_that_holds_a_secret_passes_it_to_no_other():
    os.mkdir("out")
    save("a.json", [made_region("solve", [1])], command=COMMAND)
    save("b.json", [made_region("solve", [1])], command=[*COMMAND, "more"])
    execute(PERFROI, "report", "-o", "out/report.html", "a.json")
    execute(PERFROI, "merge", "-o", "out/merged.json", "a.json", "b.json")
    execute(PERFROI, "compare", "-o", "out/changes.md", "a.json", "b.json")
    assert_no_file_has_the_secret("out")


def test_the_environment_can_turn_redaction_off():
    result = measure("--", build("fresh_pages.c"), "--key=name", env=os.environ | {"PERFROI_REDACT": "0"})
    assert result["command"][1] == "--key=name"
