"""What marks cost in instructions, beside PAPI's, where counts are exact: in the emulated guest."""

import json
import statistics
from contextlib import closing
from pathlib import Path

from guest import Guest, Unavailable
from harness import region
from timing import heading, row

SOURCE = Path(__file__).resolve().parent / "programs/pair_instructions.c"
BOTH = ("cycles", "instructions")
BY_MODE = ("instructions:u", "instructions:k")


def ours(guest: Guest, events: tuple[str, ...], *flags: str, user_access: int = 1) -> tuple[float, list[float]]:
    """A pair's instructions in all, and the median of each event that its region is charged."""
    choice = ["-e", ",".join(events)] if events else []
    result = guest.measure(*choice, "--", guest.build(SOURCE, *flags), sysctl={"kernel.perf_user_access": user_access})
    return float(result["stdout"]), [region(result, "pair")["counters"][event]["p50"] for event in events]


def papi(guest: Guest, events: tuple[str, ...]) -> tuple[float, list[float]]:
    names = [f"perf::{event.upper()}".replace(":U", ":u=1:k=0").replace(":K", ":u=0:k=1") for event in events]
    folder = "-".join(events).replace(":", "")
    env = {"PAPI_EVENTS": ",".join(names), "PAPI_OUTPUT_DIRECTORY": folder}
    done = guest.execute(guest.build(SOURCE, "-DPAPI", "-lpapi"), env=env)
    (report,) = Path(folder).rglob("*.json")
    (thread,) = json.loads(report.read_text())["threads"].values()
    charged = [statistics.median(int(call[name]) for call in thread["regions"].values()) for name in names]
    assert all(charged), "PAPI counted nothing"
    return float(done.stdout.split()[0]), charged


def main() -> None:
    heading("A thread region on hardware counters (instructions, in the arm64 guest)")
    try:
        guest = Guest()
    except Unavailable as why:
        return row("skipped", str(why))
    with closing(guest):
        (pair, (_, charged)), (_, (_, kernel)) = ours(guest, BOTH), ours(guest, BY_MODE)
        (theirs, _), (_, (their_user, their_kernel)) = papi(guest, BOTH), papi(guest, BY_MODE)
        row("charged to an empty region, user", f"{charged - kernel:.0f}; PAPI {their_user:,.0f}", "at most 80", charged <= 80)
        row("charged to an empty region, kernel", f"{kernel:.0f}; PAPI {their_kernel:,.0f}", "none", kernel == 0)
        row("a pair in all", f"{pair:.0f}; PAPI {theirs:,.0f}; 1/{theirs / pair:.1f}", "1/25 of PAPI, and of 8,800", pair <= min(theirs, 8800) / 25)
        for name, (cost, _) in {
            "a pair around work": ours(guest, BOTH, "-DTURNS=100"),
            "a pair with the five default events": ours(guest, ()),
            "a pair with no reads in user space": ours(guest, BOTH, user_access=0),
        }.items():
            row(name, f"{cost:,.0f}; 1/{theirs / cost:.1f} of PAPI's with two events")
