"""Runs each fuzzer from its seeds, for `./dev fuzz`.

A run is short and seeded. With PERFROI_FUZZ_SECONDS it is random, and keeps its corpus for the next.
"""

import os
import shutil
from pathlib import Path

import pytest
from harness import INCLUDES, ROOT, execute
from toolchain import CLANG

HERE = Path(__file__).parent
SANITIZED = ROOT / "build/sanitized"
SECONDS = int(os.environ.get("PERFROI_FUZZ_SECONDS", 0))


@pytest.mark.parametrize("name", sorted(source.stem for source in HERE.glob("*.c")))
def test_fuzzer(name):
    folder = SANITIZED / "fuzz" / name
    if not SECONDS:
        shutil.rmtree(folder, ignore_errors=True)
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    flags = ["-O1", "-g", "-D_GNU_SOURCE", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
    libraries = [SANITIZED / "controller/libcontroller.a", "-ljansson", "-levent_core", "-lz", "-lm"]
    source, program = HERE / f"{name}.c", SANITIZED / "fuzz" / name / name
    execute(CLANG, "-std=gnu23", *flags, *INCLUDES, f"-I{ROOT}/controller", source, *libraries, "-o", program)

    length = [f"-max_total_time={SECONDS}"] if SECONDS else ["-seed=1", "-runs=50000", "-max_total_time=8"]
    limits = ["-timeout=60", "-rss_limit_mb=2048", f"-artifact_prefix={folder}/"]
    done = execute(folder / name, *length, *limits, "corpus", HERE / "seeds" / name, cwd=folder, timeout=SECONDS + 120)
    print(*done.stderr.splitlines()[-2:], sep="\n")
