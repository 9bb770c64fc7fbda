"""What the integration tests and the benchmarks share: building programs and running perfroi."""

import hashlib
import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("PERFROI_BUILD", ROOT / "build")).resolve()
PERFROI = BUILD / "perfroi"
WORKLOAD = BUILD / "perfroi-workload"
SANITIZED = "PERFROI_SANITIZER_REPORTS" in os.environ
PROGRAMS = ROOT / "tests/integration/programs"
INCLUDES = [f"-I{ROOT}/target", f"-I{ROOT}/protocol"]

Json = dict[str, Any]


def execute(*command: object, status: int | None = 0, **options: Any) -> subprocess.CompletedProcess[str]:
    """Runs a command, with its output captured, and checks its exit status unless that is None."""
    options.setdefault("timeout", 120)
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", **options)
    assert status in (None, done.returncode), f"{words}: {done.returncode}\n{done.stdout[-2000:]}{done.stderr[-4000:]}"
    return done


def build(source: str | Path, *flags: object, compiler: str | None = None) -> Path:
    """Compiles a program (by default from integration/programs) as a user would, once for each change."""
    source = PROGRAMS / source
    compiler = compiler or ("c++" if source.suffix == ".cpp" else "cc")
    key = hashlib.sha1(repr((source, flags, compiler)).encode()).hexdigest()[:10]
    program = BUILD / "programs" / key / source.stem
    folders = (ROOT / "target", ROOT / "protocol", source.parent)
    inputs = [source, *(flag for flag in flags if isinstance(flag, Path))]
    inputs += [header for folder in folders for header in folder.rglob("*.h")]
    if not program.exists() or program.stat().st_mtime < max(path.stat().st_mtime for path in inputs):
        program.parent.mkdir(parents=True, exist_ok=True)
        strict = ["-O2", "-g", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror"]
        execute(compiler, *strict, *INCLUDES, source, "-o", program, *flags)
    return program


def measure(*arguments: object, command: str = "run", via: Sequence[object] = (PERFROI,), **options: Any) -> Json:
    """Runs perfroi in the current directory and gives the result, with its streams added."""
    done = execute(*via, *command.split(), "-o", "result.json", *arguments, **options)
    return json.loads(Path("result.json").read_text()) | {"stdout": done.stdout, "stderr": done.stderr}


def region(result: Json, path: str, **params: object) -> Json:
    """The one region with this path, such as "solve/row", and these parameters."""
    found = [
        entry
        for entry in result["regions"]
        if "/".join(entry["path"]) == path and params.items() <= entry.get("params", {}).items()
    ]
    assert len(found) == 1, f"{path}: {[entry['path'] for entry in result['regions']]}"
    return found[0]


def total(entry: Json, event: str) -> Any:
    """The sum of an event in a region, in one of its parts, or in the result's total."""
    return entry["counters"][event]["sum"]


def notes(result: Json, kind: str) -> dict[str | None, int]:
    """How often each subject has a note of this kind."""
    return {note.get("subject"): note["count"] for note in result.get("notes", []) if note["kind"] == kind}
