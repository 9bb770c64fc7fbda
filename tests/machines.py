"""Constructed sysfs trees, so that perfroi and perf can encode events for CPUs that are not here."""

import os
from pathlib import Path

from harness import PERFROI, execute

INTEL_FORMAT = {
    "event": "config:0-7", "umask": "config:8-15", "edge": "config:18", "pc": "config:19", "any": "config:21",
    "inv": "config:23", "cmask": "config:24-31", "offcore_rsp": "config1:0-63", "ldlat": "config1:0-15",
    "frontend": "config1:0-23",
}  # fmt: skip
AMD_FORMAT = {
    "event": "config:0-7,32-35", "umask": "config:8-15", "edge": "config:18", "inv": "config:23",
    "cmask": "config:24-31",
}  # fmt: skip
ARM_EVENTS = {
    "cpu_cycles": 0x11, "inst_retired": 0x08, "br_mis_pred": 0x10, "l1d_cache": 0x04, "l1d_cache_refill": 0x03,
    "l2d_cache": 0x16, "l2d_cache_refill": 0x17, "dtlb_walk": 0x34, "itlb_walk": 0x35, "ll_cache_rd": 0x36,
    "ll_cache_miss_rd": 0x37, "op_retired": 0x3A, "op_spec": 0x3B, "stall_slot_backend": 0x3D,
    "stall_slot_frontend": 0x3E, "stall_slot": 0x3F,
}  # fmt: skip
JOULES_A_COUNT = "2.3283064365386962890625e-10"

Encoding = dict[str, int | str]


class Machine:
    """A folder that stands for /sys, and the id of its CPU."""

    def __init__(self, root: Path | str, cpuid: str) -> None:
        self.root = Path(root).resolve()
        self.types: dict[str, int] = {}
        self.env = os.environ | {"PERFROI_SYSFS": str(self.root), "SYSFS_PATH": str(self.root)}
        self.env |= {"PERFROI_CPUID": cpuid, "PERF_CPUID": cpuid, "PERFROI_EVENT_PATH": ""}
        self.env["LIBPFM_FORCE_PMU"] = "perf_raw"  # so that the real CPU's names stay out
        self.write("devices/system/cpu/online", "0")
        self.pmu("software", 1)

    def write(self, path: str, text: object) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(f"{text}\n")

    def pmu(self, name: str, number: int, **files: str | dict[str, str]) -> None:
        self.types[name] = number
        for entry, content in {"type": str(number), **files}.items():
            for file, text in content.items() if isinstance(content, dict) else [("", content)]:
                self.write(f"bus/event_source/devices/{name}/{entry}/{file}", text)

    def listing(self, *options: object) -> dict[str, dict[str, str]]:
        """What `perfroi list` prints under each heading."""
        sections: dict[str, dict[str, str]] = {"events": {}, "metrics": {}, "lacking": {}}
        for block in execute(PERFROI, "list", *options, env=self.env).stdout.split("\n\n"):
            heading, *rows = block.splitlines() or [""]
            cells = (row.strip().partition("  ") for row in rows)
            sections[heading] = {name: text.strip() for name, _, text in cells}
        return sections

    def encodings(self, *options: object) -> dict[str, list[Encoding]]:
        """The fields that are not zero, of each encoding of each event."""
        events = self.listing(*options)["events"]
        return {name: list(map(self.fields, text.split("  ")[0].split(" + "))) for name, text in events.items()}

    def fields(self, origin: str) -> Encoding:
        terms = dict(term.split("=") for term in origin.split(","))
        if "pmu" in terms:
            terms.setdefault("type", str(self.types[terms.pop("pmu")]))
        return {name: int(value, 0) for name, value in terms.items() if int(value, 0)}

    def refusal(self, *options: object) -> str:
        return execute(PERFROI, "list", *options, env=self.env, status=125).stderr


def intel(root: Path | str, model: str = "55-4") -> Machine:
    machine = Machine(root, f"GenuineIntel-6-{model}")
    aliases = {"cpu-cycles": "event=0x3c", "instructions": "event=0xc0", "mem-loads": "event=0xcd,umask=0x1,ldlat=3"}
    machine.pmu("cpu", 4, format=INTEL_FORMAT, events=aliases)
    return machine


def hybrid(root: Path | str, model: str = "97-2") -> Machine:
    machine = Machine(root, f"GenuineIntel-6-{model}")
    aliases = {"slots": "event=0x00,umask=0x4", "topdown-retiring": "event=0x00,umask=0x80"}
    machine.pmu("cpu_core", 4, cpus="0-15", format=INTEL_FORMAT, events=aliases)
    machine.pmu("cpu_atom", 10, cpus="16-23", format=INTEL_FORMAT)
    return machine


def amd(root: Path | str, model: str = "25-11-1") -> Machine:
    machine = Machine(root, f"AuthenticAMD-{model}")
    machine.pmu("cpu", 4, format=AMD_FORMAT)
    return machine


def arm(root: Path | str, midr: str = "410fd4f0") -> Machine:
    machine = Machine(root, f"0x00000000{midr}")
    aliases = {name: f"event={code:#06x}" for name, code in ARM_EVENTS.items()}
    machine.pmu("armv8_pmuv3_0", 8, cpus="0-63", format={"event": "config:0-15"}, events=aliases)
    return machine


def with_uncore(machine: Machine) -> Machine:
    fields = {"event": "config:0-7", "umask": "config:8-15"}
    reads = {"cas_count_read": "event=0x04,umask=0x03", "clockticks": "event=0x00"}
    reads |= {"cas_count_read.scale": "6.103515625e-5", "cas_count_read.unit": "MiB"}
    for box in range(2):
        machine.pmu(f"uncore_imc_{box}", 20 + box, cpumask="0", format=fields, events=reads)
    filtered = fields | {"filter_state": "config1:17-26", "filter_opc": "config2:4-7,60-63"}
    machine.pmu("uncore_cha_0", 30, cpumask="0", format=filtered, events={"clockticks": "event=0x00"})
    energy = {"energy-pkg": "event=0x02", "energy-pkg.scale": JOULES_A_COUNT, "energy-pkg.unit": "Joules"}
    machine.pmu("power", 40, cpumask="0", format={"event": "config:0-7"}, events=energy)
    return machine
