"""Regions that signals, jumps, exceptions, cancellation and forks cut across."""

import pytest
from harness import build, measure, notes, region, total

SA_ONSTACK, SA_NODEFER = 0x08000000, 0x40000000


@pytest.fixture
def program():
    return build("interruptions.c", "-pthread")


def calls(result):
    return {"/".join(r["path"]): (r["calls"], r["unclosed"]) for r in result["regions"]}


def test_counting_goes_on_after_a_handler_jumps_out_of_a_mark(program):
    result = measure("-e", "page-faults", "--", program, "timeouts", 60)
    after = region(result, "all/after")
    assert (after["calls"], total(after, "page-faults")) == (60, 180)
    assert calls(result)["all"] == (1, 1) and region(result, "all/try")["calls"] == 60
    assert sum(notes(result, "limit").values()) == region(result, "all/try")["unclosed"] > 0
    assert not notes(result, "end-without-begin") and not notes(result, "damaged")


@pytest.mark.parametrize("flags", [0, SA_ONSTACK, SA_NODEFER])
def test_handlers_mark_while_the_thread_joins_and_its_block_grows(program, flags):
    result = measure("--", program, "storm", flags)
    own = {path: count for path, count in calls(result).items() if not path.endswith("handler")}
    assert own == {str(i): (40, 0) for i in range(500)}
    handlers = [r for r in result["regions"] if r["name"] == "handler"]
    assert all(name.isdigit() or name == "handler" for r in handlers for name in r["path"])
    assert sum(r["calls"] for r in handlers) + notes(result, "limit").get("handler", 0) == int(result["stdout"])


def test_a_thread_that_is_cancelled_inside_a_mark_ends_its_regions_then(program):
    result = measure("--", program, "cancels", 20)
    assert calls(result)["doomed"] == (20, 20) and not notes(result, "damaged")
    assert region(result, "doomed")["time"]["sum"] < int(result["stdout"]) + 1e9


def test_exceptions_and_cancellation_end_scopes():
    result = measure("--", build("exceptions.cpp", "-pthread"))
    assert calls(result) == {"scope": (50, 0), "scope/scope": (50, 0), "scope/scope/unguarded": (50, 50), "caught": (50, 0), "unwound": (1, 0)}


def test_a_threaded_program_may_fork_at_any_moment(program):
    result = measure("-e", "page-faults", "--", program, "threaded_forks", 100)
    assert (calls(result)["parent"], calls(result)["child"], calls(result)["hello"][1]) == ((100, 0), (100, 0), 0)
    assert total(region(result, "child"), "page-faults") == 500 and not result.get("notes")


def test_vfork_and_posix_spawn_leave_the_parent_s_regions_alone(program):
    result = measure("-e", "page-faults", "--", program, "spawns", 5)
    assert calls(result) == {"parent": (5, 0), "parent/own": (5, 0), "spawned": (10, 0)}
    assert [total(region(result, path), "page-faults") for path in ("parent/own", "spawned")] == [10, 70]
