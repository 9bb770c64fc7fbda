"""Runs the main() of every bench_NAME.py, or of those named, in a scratch directory."""

import contextlib
import importlib
import sys
import tempfile
import traceback
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

known = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
if unknown := set(sys.argv[1:]) - set(known):
    sys.exit(f"no benchmark is called {', '.join(unknown)}; there are: {', '.join(known)}")
broken = []
for name in sys.argv[1:] or known:
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        try:
            importlib.import_module(f"bench_{name}").main()
        except Exception:
            traceback.print_exc()
            broken.append(name)
print("\nGoals missed:", "; ".join(importlib.import_module("timing").missed) or "none")
if broken:
    sys.exit(f"These benchmarks failed: {', '.join(broken)}")
