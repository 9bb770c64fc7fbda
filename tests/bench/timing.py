"""How a benchmark reports: each row is a ratio to a peer or a floor from the same run."""

import statistics
import time
from collections.abc import Callable

from harness import execute

missed: list[str] = []


def heading(title: str) -> None:
    print(f"\n{title}", flush=True)


def row(path: str, figures: str, goal: str = "", met: bool = True) -> None:
    """Prints one line, with a verdict if it has a goal."""
    verdict = f"  [{goal}: {'met' if met else 'MISSED'}]" if goal else ""
    print(f"  {path:<46} {figures}{verdict}", flush=True)
    if not met:
        missed.append(path)


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def medians(*contenders: Callable[[], float], rounds: int = 5) -> list[float]:
    """Takes turns, so that a change in the machine's speed falls on every contender alike."""
    turns = [[contender() for contender in contenders] for _ in range(rounds)]
    return [statistics.median(figures) for figures in zip(*turns)]


def peak_megabytes(*command: object) -> float:
    """Through time(1), since a child of Python would inherit Python's own peak."""
    return int(execute("/usr/bin/time", "-f%M", *command).stderr.split()[-1]) * 1024 / 1e6
