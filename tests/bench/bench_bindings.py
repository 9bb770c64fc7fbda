"""What a region costs through a run-time name, another language or a task, beside the C macro."""

import sys
from collections.abc import Callable

from bench_core import EVENTS, PROGRAMS, find_papi, papi
from bindings import SHARED, Missing, fortran, python_environment, rust
from harness import build, measure
from timing import heading, medians, row

CALLS = 1_000_000


def cost(*command: object, calls: int, regions: int = 1, **options: object) -> float:
    """Every program runs two rounds, and times the second."""
    result = measure("-q", "-e", EVENTS, "--", *command, **options)
    assert (len(result["regions"]), sum(entry["calls"] for entry in result["regions"])) == (regions, 2 * calls)
    return float(result["stdout"])


def in_c(way: str, names: int = 1) -> float:
    return cost(build(PROGRAMS / "names.c"), CALLS, names, way, calls=1 if way == "task" else CALLS, regions=names)


def beside_the_macro(path: str, contender: Callable[[], float], goal: float | None = 1.5) -> None:
    """The fastest of several turns each: a busy sibling core would slow either by half."""
    us, macro = map(min, zip(*((contender(), in_c("literal")) for _ in range(7))))
    row(path, f"{us:.1f} ns; the macro {macro:.1f} ns ({us / macro:.2f}x)", f"at most {goal}x" if goal else "", not goal or us <= goal * macro)


def names() -> None:
    beside_the_macro("a run-time name", lambda: in_c("cycling"))
    for count in (100, 10_000):
        beside_the_macro(f"{count:,} names, in turn", lambda: in_c("cycling", count))
        beside_the_macro(f"{count:,} names, at random", lambda: in_c("random", count))
    beside_the_macro("a suspend and a resume", lambda: in_c("task"), None)


def in_fortran() -> None:
    program = fortran(PROGRAMS / "fortran_pairs.f90", *SHARED)
    beside_the_macro("Fortran, shared library", lambda: cost(program, CALLS, calls=CALLS))


def in_rust() -> None:
    program = rust(PROGRAMS / "rust_pairs.rs")
    beside_the_macro("Rust", lambda: cost(program, CALLS, calls=CALLS))


def in_python() -> None:
    environment, peer_program, calls = python_environment(), find_papi(), 50_000
    if not peer_program:
        raise Missing("no PAPI here knows this CPU; set PAPI_DIR to a newer one")
    for way in ("block", "decorator", "block_in_coroutine", "coroutine", "generator_step"):
        command = [sys.executable, PROGRAMS / "python_pairs.py", calls, way]
        us, peer = medians(
            lambda: cost(*command, calls=1 if way == "generator_step" else calls, env=environment),
            lambda: papi(peer_program, (20_000, 0, 0, 1)),
            rounds=3,
        )
        row(f"Python, a {way.replace('_', ' ')}", f"{us:.0f} ns; PAPI from C {peer:.0f} ns ({peer / us:.1f}x)", "cheaper", us < peer)


def main() -> None:
    heading("Names, tasks and other languages")
    names()
    for language, time_it in (("Fortran", in_fortran), ("Rust", in_rust), ("Python", in_python)):
        try:
            time_it()
        except Missing as why:
            row(language, f"not measured: {why}")
