"""The workloads on each architecture: exact counts and cache steps in QEMU, and on bare metal."""

import platform
import shutil
from pathlib import Path

import pytest
from harness import ROOT, build, execute, measure, region, total
from toolchain import CLANG, get_build_compiler

K = 1024
GEOMETRY = ["--cache", "--l1d", "16K,4,64", "--l2", "128K,8,64", "--llc", "1M,16,64"]
L1, L2, LLC, WAYS = 16 * K, 128 * K, 1024 * K, 4
LOADS = 50000


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"{missing[0]} is not installed")


def workload_for(architecture):
    need(f"qemu-{architecture}")
    compiler, target_flags = get_build_compiler(), []
    if architecture != platform.machine():
        need(CLANG, "ld.lld-22", f"{architecture}-linux-gnu-gcc")  # the cross GCC brings libc and libgcc
        compiler, target_flags = CLANG, [f"--target={architecture}-linux-gnu", "-fuse-ld=lld"]
    first, *others = sorted((ROOT / "workloads").glob("*.c"))
    others += [ROOT / f"controller/base/{name}.c" for name in ("error", "memory", "option", "size", "text")]
    flags = [f"-I{ROOT}/controller", "-Wno-missing-field-initializers", "-static", "-g0", '-DPERFROI_VERSION="0"']
    return build(first, *others, "-std=gnu23", *target_flags, *flags, compiler=compiler)


@pytest.fixture(params=["x86_64", "aarch64", "riscv64"])
def architecture(request):
    return request.param


@pytest.fixture
def simulate(architecture):
    program = workload_for(architecture)
    return lambda *arguments, options=(): measure(*GEOMETRY, *options, "--", program, *arguments, command="sim qemu")


def test_instructions_are_exact(simulate):
    counts = [4, 5, 1000, 1001, 123457]
    result = simulate("instructions", "--count", "{n}", options=["--sweep", f"n={','.join(map(str, counts))}"])
    extra = {total(region(result, "instructions/loop", n=n), "instructions") - n for n in counts}
    assert len(extra) == 1 and 0 <= extra.pop() < 40


def test_matmul_loads_and_stores_what_it_says(simulate):
    entry = region(simulate("matmul", "--rows", 50), "matmul/multiply")
    assert 0 <= total(entry, "L1-dcache-loads") - 2 * 50**3 < 20
    assert 0 <= total(entry, "L1-dcache-stores") - 50**2 < 20


def test_latency_steps_at_each_cache(simulate):
    sizes = [size * quarters // 4 for size in (L1, L2, LLC) for quarters in (3, 5)]
    sweep = ["--sweep", f"size={','.join(map(str, sizes))}"]
    result = simulate("latency", "--size", "{size}", "--loads", LOADS, "--trials", 1, options=sweep)
    for size in sizes:
        entry = region(result, "latency/chase", size=size)
        for event, capacity in ("L1-dcache-load-misses", L1), ("LLC-loads", L2), ("LLC-load-misses", LLC):
            assert total(entry, event) / LOADS == pytest.approx(size > capacity, abs=0.01), (size, event)


def test_same_set_steps_past_the_ways_and_at_a_line_of_skew(simulate):
    sweep = ["--sweep", f"n={WAYS},{WAYS + 1}", "--sweep", "skew=56,64"]
    result = simulate("same-set", "--lines", "{n}", "--skew", "{skew}", "--loads", LOADS, options=sweep)
    for n, skew, misses in (WAYS, 56, 0), (WAYS + 1, 56, 1), (WAYS + 1, 64, 0):
        entry = region(result, "same-set/chase", n=n, skew=skew)
        assert total(entry, "L1-dcache-load-misses") / entry["work"] == pytest.approx(misses, abs=0.01)


def test_bandwidth_misses_once_a_line_past_the_cache(simulate):
    sweep = ["--sweep", f"size={L1 // 2},{2 * L1}", "--sweep", "access=read,lines,write"]
    result = simulate("bandwidth", "--size", "{size}", "--access", "{access}", "--passes", 50, options=sweep)
    for access, kind in ("read", "load"), ("lines", "load"), ("write", "store"):
        for size in L1 // 2, 2 * L1:
            entry = region(result, "bandwidth/passes", size=size, access=access)
            misses = total(entry, f"L1-dcache-{kind}-misses")
            assert misses * 64 / entry["work"] == pytest.approx(size > L1, abs=0.01)


def test_page_walk_misses_the_tlb_once_a_page(simulate):
    entry = region(simulate("page-walk", "--size", "16M", "--block", 0), "second-touch")
    assert total(entry, "dTLB-store-misses") == pytest.approx(4096, abs=8)


def test_copy_loops_are_as_written(simulate, architecture):
    words = 8192
    result = simulate("copy", "--length", 8 * words, "--trials", 1)

    def per_word(kernel, event):
        return (total(region(result, kernel), event) - total(region(result, "none"), event)) / words

    loop = 3 if architecture == "riscv64" else 4  # two additions, and a branch with its comparison
    for unroll in 1, 2, 4, 8:
        for kernel in [f"asm-{unroll}", f"c-{unroll}"] + [f"paired-{unroll}"] * (unroll > 1):
            assert per_word(kernel, "L1-dcache-loads") == pytest.approx(1, abs=0.005)
            assert per_word(kernel, "L1-dcache-stores") == pytest.approx(1, abs=0.005)
            assert per_word(kernel, "L1-dcache-load-misses") == pytest.approx(1 / 8, abs=0.005)
            overhead = round((per_word(kernel, "instructions") - 2) * unroll)
            assert overhead in (range(2, 6) if kernel.startswith("c-") else [loop]), kernel


@pytest.mark.parametrize(
    "architecture, cpu, form",
    [
        ("x86_64", "Nehalem", "sse2"),
        ("x86_64", "Haswell", "avx2"),
        ("aarch64", "cortex-a57", "neon"),
        ("aarch64", "max,sve-default-vector-length=32", "sve"),
        ("riscv64", "rv64,v=false", "no"),
    ],
)
def test_copy_takes_the_widest_vectors_that_the_cpu_has(architecture, cpu, form):
    emulate = [f"qemu-{architecture}", "-cpu", cpu, workload_for(architecture)]
    for length, offset in (8, 1), (1000, 3), (4096, 0):
        done = execute(*emulate, "copy", "--length", length, "--dest-offset", offset, "--trials", 1)
        assert f"{form} vectors" in done.stdout


def test_copy_with_risc_v_vectors():
    emulate = ["qemu-riscv64", "-cpu", "rv64,v=true,vext_spec=v1.0", workload_for("riscv64")]
    done = execute(*emulate, "copy", "--length", 1000, "--source-offset", 3, "--trials", 1)
    if "no vectors" in done.stdout:
        pytest.skip("this QEMU does not tell programs of the V extension")
    assert "rvv vectors" in done.stdout


def on_bare_metal(workload, *settings, status=0):
    need(CLANG, "ld.lld-22", "qemu-system-riscv64")
    execute("env", "-u", "CC", ROOT / "workloads/bare/build", workload, *settings, "-Wall", "-Werror")
    board = ["qemu-system-riscv64", "-M", "virt", "-smp", 2, "-bios", "none", "-nographic", "-icount", "shift=0"]
    return execute(*board, "-kernel", f"{workload}.elf", input="", status=status).stdout


@pytest.mark.parametrize(
    "command, inner, work, instructions",
    [
        ("latency size=1.5MiB order=strided loads=30000", "chase", 30000, 3),
        ("same-set lines=9 skew=64 loads=30000", "chase", 30000, 3),
        ("bandwidth size=256k passes=2", "passes", 512 * K, 18 / 64),
        ("bandwidth size=256k passes=2 access=Write", "passes", 512 * K, 10 / 64),
    ],
)
def test_bare_metal(command, inner, work, instructions):
    name = command.split()[0]
    Path("uart.txt").write_text(on_bare_metal(*command.split(), "trials=3"))
    entry = region(measure("uart.txt", command="import"), f"{name}/{inner}")
    assert (entry["calls"], entry["work"]) == (3, 3 * work)
    assert total(entry, "instructions") / entry["work"] == pytest.approx(instructions, rel=0.02)


def test_bare_metal_failures_are_told():
    assert "does not fit in memory" in on_bare_metal("latency", "size=1G", status=125)
    assert "took a trap" in on_bare_metal("latency", "size=200M", "-Wl,--defsym=ram_size=256M", status=125)
    for word, cause in ("threads=2", "but not threads"), ("size=0", "cannot be"), ("order=1", "cannot be"):
        assert cause in execute(ROOT / "workloads/bare/build", "latency", word, status=125).stderr
