"""The bandwidth workload beside likwid-bench, and how long the probe takes to find what."""

import json
import os
import re
import shutil
from pathlib import Path

from harness import PERFROI, WORKLOAD, execute
from timing import heading, row, seconds

K, M = 1 << 10, 1 << 20
# Size, threads, our --access, the families of likwid-bench's kernels that do the same, and bytes in all.
CASES = [
    (16 * K, 1, "read", "load", 16 << 30),
    (16 * K, 1, "write", "store", 8 << 30),
    (256 * K, 1, "read", "load", 8 << 30),
    (256 * K, 1, "write", "store", 8 << 30),
    (512 * M, 1, "lines", "clload", 4 << 30),
    (512 * M, 1, "read", "load", 4 << 30),
    (512 * M, 1, "write", "store", 4 << 30),
    (512 * M, 1, "stream", "store_mem", 4 << 30),
    (512 * M, 2, "read", "load", 8 << 30),
    (512 * M, 2, "stream", "store_mem", 8 << 30),
]


def ours(size: int, threads: int, access: str, passes: int) -> float:
    """GB/s over one long trial, as likwid-bench takes it, and not the best of several."""
    options = ["--size", size, "--threads", threads, "--access", access, "--passes", passes]
    return float(execute(WORKLOAD, "bandwidth", *options, "--trials", 1).stdout.split()[0])


def likwid(kernel: str, size: int, threads: int, passes: int) -> float:
    """GB/s, or 0 if this CPU cannot run the kernel."""
    done = execute("likwid-bench", "-t", kernel, "-w", f"N:{size}B:{threads}", "-i", passes, status=None)
    figures = dict(re.findall(r"^(.+?):\s+([\d.]+)$", done.stdout, re.M))
    if done.returncode != 0:
        return 0
    assert int(figures["Data volume (Byte)"]) == size * passes, done.stdout
    return float(figures["MByte/s"]) / 1000


def bandwidth(size: int, threads: int, access: str, family: str, volume: int) -> None:
    passes = volume // size
    listed = execute("likwid-bench", "-a").stdout
    kernels = re.findall(rf"^({family}(?:_(?:sse|avx|avx512|neon|sve))?) ", listed, re.M)
    best = max(kernels, key=lambda kernel: likwid(kernel, size, threads, passes))
    # A run inside a cache is short, and its speed swings with the core's neighbours and its pages.
    turns = [(ours(size, threads, access, passes), likwid(best, size, threads, passes)) for _ in range(9 if size < M else 3)]
    own, peer = (max(figures) for figures in zip(*turns))
    figures = f"{own:.1f} GB/s, {best} {peer:.1f}: {own / peer:.2f}x"
    row(f"{access}, {size // K:,} KiB, {threads} thread(s)", figures, "0.95x", own >= 0.95 * peer)


def probe() -> None:
    took = seconds(lambda: execute(PERFROI, "probe", "-o", "probe.json"))
    row("perfroi probe", f"{took:.1f} s", "30 s", took < 30)
    settings = json.loads(Path("probe.json").read_text())["settings"]
    for level in ("l1", "l2"):
        found, claimed = (float(settings.get(f"{who}_{level}_size", 0)) / K for who in ("probe", "sysfs"))
        near = claimed / 1.25 <= found <= claimed * 1.25
        row(f"{level.upper()} size", f"{found:.0f} KiB, sysfs {claimed:.0f}", "within a step", near)


def main() -> None:
    heading("perfroi-workload bandwidth, beside the best of likwid-bench's kernels")
    if not shutil.which("likwid-bench"):
        row("not measured", "likwid-bench is not installed")
    else:
        for case in CASES:
            if case[1] <= len(os.sched_getaffinity(0)):
                bandwidth(*case)
    heading("The probe")
    probe()
