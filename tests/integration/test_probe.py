"""perfroi probe, end to end. What it finds depends on the machine's load, so the benchmark judges that."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import BUILD, PERFROI, build, execute, measure, region

SHORT = ["--max-size", "1M", "--rounds", 2]


def test_it_sweeps_reports_and_saves():
    cpu = max(os.sched_getaffinity(0))
    result = measure(*SHORT, "--pin", cpu, command="probe")
    sizes = [entry["params"]["size"] for entry in result["regions"] if list(entry.get("params", {})) == ["size"]]
    assert sizes == [n << shift for shift in range(10, 18) for n in (4, 5, 6, 7)] + [1 << 20]
    assert region(result, "latency/chase", size=4096)["work"] == 2 * 10 * 10000
    assert region(result, "same-set/chase", lines=24)["calls"] == 20

    settings, table = result["settings"], result["stdout"]
    assert 0 < settings["probe_l1_latency_ns"] < settings["probe_page_fault_ns"]
    assert settings["probe_l1_read_gbs"] > 0 and settings["probe_l1_write_gbs"] > 0
    claim = Path(f"/sys/devices/system/cpu/cpu{cpu}/cache/index0/size")
    if claim.exists():
        assert settings["sysfs_l1_size"] == int(claim.read_text().strip("K\n")) * 1024
    assert all(word in table for word in ("L1 ways", "line size", "TLB reach", "page fault", "sysfs"))
    assert "probe_memory_latency_ns" not in settings and "see --max-size" in " ".join(table.split())
    assert result["stderr"] == ""


@pytest.mark.skipif(not (BUILD / "controller/report/vega.js").exists(), reason="perfroi was built without charts")
def test_its_result_becomes_an_html_report():
    measure(*SHORT, command="probe")
    page = execute(PERFROI, "report", "--format", "html", "-o", "-", "result.json").stdout
    assert page.endswith("</html>\n") and '"probe_l1_latency_ns"' in page and '"same-set"' in page


def test_it_needs_no_perf_events_and_writes_no_file():
    done = execute(build("without_perf.c"), PERFROI, "probe", *SHORT)
    assert "page fault" in done.stdout and done.stderr == "" and not os.listdir()


def test_an_interrupt_keeps_the_finished_sweeps():
    probe = subprocess.Popen([PERFROI, "probe", "--max-size", "1M", "-r", "1000", "-o", "-"], stdout=subprocess.PIPE)
    children = Path(f"/proc/{probe.pid}/task/{probe.pid}/children")
    seen = set()
    while len(seen) < 3 and probe.poll() is None:
        seen.update(children.read_text().split())
        time.sleep(0.002)
    probe.send_signal(signal.SIGINT)
    result = json.loads(probe.communicate(timeout=60)[0])
    assert probe.returncode == 130
    assert region(result, "latency/chase", size=4096)["calls"] >= 10
    assert not any(name.startswith("probe_") for name in result["settings"])


@pytest.mark.parametrize(
    "options, cause",
    [
        ("--max-size 64k", "1M or more"),
        ("--max-size 1000T", "more than the machine's"),
        ("--rounds 1", "from 2 to"),
        ("--pin 60000", "60000"),
        ("-o missing/result.json", "missing/result.json"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    assert cause in execute(PERFROI, "probe", *options.split(), status=125).stderr


def test_a_missing_workload_is_named():
    alone = Path(shutil.copy(PERFROI, ".")).resolve()
    assert f"{alone}-workload" in execute(alone, "probe", status=125).stderr
