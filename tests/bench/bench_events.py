"""What it costs to look events up, beside perf."""

import json
import subprocess
import tempfile
from pathlib import Path

from harness import PERFROI
from machines import intel
from timing import heading, medians, row, seconds


def compare(path: str, ours: list[object], theirs: list[object], sign: str, env: dict[str, str] | None = None) -> None:
    """Both must print `sign`, which shows that they did the work."""

    def timed(command: list[object]) -> float:
        done = []
        taken = seconds(lambda: done.append(subprocess.run(list(map(str, command)), capture_output=True, text=True, env=env)))
        assert sign in done[0].stdout + done[0].stderr, command
        return taken

    own, peer = medians(lambda: timed(ours), lambda: timed(theirs), rounds=11)
    row(path, f"{own * 1e3:.1f} ms; perf {peer * 1e3:.1f} ms; {peer / own:.1f}x", "2x", peer >= 2 * own)


def main() -> None:
    heading("Looking up events")
    compare("list", [PERFROI, "list"], ["perf", "list"], "page-faults")
    with tempfile.TemporaryDirectory() as folder:
        machine = intel(Path(folder, "sys"))

        def encode(path: str, event: str, config: str) -> None:
            compare(path, [PERFROI, "list", "-e", event], ["perf", "stat", "-vv", "-e", event, "true"], config, machine.env)

        encode("a built-in vendor name", "l1d.replacement", "0x151")
        machine.env["LIBPFM_FORCE_PMU"] = "skx"
        encode("a name from libpfm", "arith.divider_active", "0x1000114")
        filler = {"EventCode": "0x1", "UMask": "0x1", "BriefDescription": "words " * 40, "PublicDescription": "words " * 80}
        events = [filler | {"EventName": f"FILLER.{number}"} for number in range(500)]
        events.append({"EventName": "BACLEARS.ANY", "EventCode": "0xe6", "UMask": "0x1"})
        Path(folder, "core.json").write_text(json.dumps(events))
        machine.env["PERFROI_EVENT_PATH"] = folder
        encode("a name from a JSON file of 500 events", "baclears.any", "0x1e6")
