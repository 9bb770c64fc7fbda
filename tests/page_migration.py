"""Keeps the kernel's memory compaction out of a test of exact page-fault counts.

A program that touches a page while the kernel migrates it takes one more fault, and perfroi counts it.
"""

import re
from pathlib import Path

import pytest
from harness import measure

MAX_ATTEMPT_COUNT = 50


def read_migration_counts():
    return re.findall(r"(?m)^(?:compact_isolated|pgmigrate_\w+) \d+$", Path("/proc/vmstat").read_text())


def measure_without_migration(*arguments, **options):
    """As harness.measure, but discards each run during which pages were migrated, whatever it counted."""
    for _ in range(MAX_ATTEMPT_COUNT):
        counts_before = read_migration_counts()
        result = measure(*arguments, **options)
        if read_migration_counts() == counts_before:
            return result
    pytest.skip(f"the kernel migrated pages during each of {MAX_ATTEMPT_COUNT} runs")
