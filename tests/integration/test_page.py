"""The HTML report, in Chromium."""

import json
import random
import shlex
import shutil
import time
from pathlib import Path

import pytest
from harness import PERFROI, build, execute
from made_results import HOSTILE_NAMES, counter, made_region, many_regions, repeated, save, tally
from toolchain import needs_node

pytest.importorskip("selenium", reason="the page is tested through python3-selenium")
pytestmark = pytest.mark.skipif(not shutil.which("chromedriver"), reason="the page is tested in Chromium")


@pytest.fixture(scope="module")
def browser():
    from browser import Browser

    with Browser() as opened:
        yield opened


def show(browser, *arguments, command="report"):
    Path("page.html").write_text(execute(PERFROI, command, "--format", "html", *arguments).stdout)
    browser.get_log("performance")
    browser.open("page.html")


def rows(browser, table=".tree"):
    script = "return [...document.querySelectorAll(arguments[0] + ' tbody tr')].map(row => [...row.cells].map(cell => cell.textContent))"
    return browser.execute_script(script, table)


def names(browser):
    return browser.texts(".tree .name")


def solver():
    def counters(*faults):
        return {"page-faults": counter(list(faults))}

    return save(
        "a.json",
        [
            made_region("setup", [2_000_000], counters(8192)),
            made_region("solve", [3_000_000, 5_000_000], counters(10, 30)),
            made_region("solve/halo", [400, 500, 600], counters(7, 7, 7)),
            made_region("solve/row", [1000, 1500], counters(1, 2), work=50),
        ],
    )


def test_the_tree_sorts_within_each_parent_and_folds(browser):
    show(browser, solver())
    assert rows(browser) == [
        ["(whole run)", "1", "", "10 ms", "8,232"],
        ["setup", "1", "", "2 ms", "8,192"],
        ["solve", "2", "", "8 ms", "40"],
        ["halo", "3", "", "1.5 µs", "21"],
        ["row", "2", "50", "2.5 µs", "3"],
    ]
    browser.click(".tree th button", "time")
    assert names(browser)[1:] == ["solve", "row", "halo", "setup"]
    browser.click(".tree th button", "time")
    assert names(browser)[1:] == ["setup", "solve", "halo", "row"]
    browser.click(".tree tr:nth-child(3) .fold")
    assert names(browser)[1:] == ["setup", "solve"]


def test_costs_can_be_per_call_or_per_unit_of_work(browser):
    show(browser, solver())
    browser.click("option", "per call")
    assert rows(browser)[-1][3:] == ["1.25 µs", "1.5"]
    browser.click("option", "per unit of work")
    assert [row[3] for row in rows(browser)[-2:]] == ["n/a", "50 ns"]


def test_a_cost_per_call_leaves_out_calls_that_overlapped_or_did_not_close(browser):
    partly = made_region("partly", [100, 300], calls=6, overlapped=4)
    partly["time"] |= {"sum": 9000, "count": 2}
    show(browser, save("a.json", [partly, made_region("open", [1], unclosed=1) | {"time": {"sum": 700}}]))
    browser.click("option", "per call")
    assert [row[2] for row in rows(browser)[1:]] == ["200 ns", "n/a"]


def test_a_narrow_window_gets_plots_that_are_drawn_for_it(browser):
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {"width": 400, "height": 800, "deviceScaleFactor": 1, "mobile": False})
    try:
        show(browser, solver())
        zooms = "return [...document.querySelectorAll('figure svg')].map(svg => svg.clientWidth / svg.getAttribute('width'))"
        assert browser.execute_script(zooms) == [1, 1]
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


@needs_node
def test_a_selected_region_has_the_plot_that_the_svg_has(browser):
    show(browser, solver())
    browser.click(".tree .name", "row")
    browser.click("option", "page-faults")
    assert "2 calls, from 1 to 2" in browser.texts("figure.distribution")[0]
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(Path.cwd())})
    browser.click("figure.distribution button", "Save SVG")
    saved, deadline = Path("distribution.svg"), time.monotonic() + 60
    while not (saved.exists() and saved.stat().st_size) and time.monotonic() < deadline:
        time.sleep(0.02)
    options = ["--format", "svg", "--plot-region", "solve/row", "--plot-event", "page-faults"]
    assert saved.read_text() == execute(PERFROI, "report", *options, "a.json").stdout


def test_it_shows_what_a_reader_must_know(browser):
    counters = {
        "cycles": counter([70, 80], mode="user", enabled_ns=1000, running_ns=437),
        "branches": {"sum": None, "reason": "the kernel detached it"},
        "energy": {"sum": 3},
    }
    save(
        "a.json",
        [made_region("row", [5, 6], counters, overhead=4)],
        events=[{"name": "cycles", "mode": "user"}, {"name": "branches"}, {"name": "energy", "unit": "Joules", "shared": True}],
        settings={"governor": "powersave"},
        notes=[{"kind": "end-without-begin", "subject": "halo", "text": "It never began.", "count": 3}],
        exit={"signal": 11},
    )
    show(browser, "a.json")
    assert browser.texts(".tree th")[3:] == ["cycles:u", "branches", "energy (shared)"]
    assert rows(browser)[1][3:] == ["43.7%150", "n/a", "3 Joules"] and browser.texts(".tree .name ~ .badge") == ["marks 36%"]
    assert browser.texts(".notes li") == ["halo: It never began. (3 times)", "branches in row: the kernel detached it"]
    assert "governorpowersave" in browser.texts("dl div") and "ended by signal 11" in browser.texts(".facts")[0]
    browser.click("option", "branches")
    assert "branches was not measured: the kernel detached it" in browser.texts("figure.distribution")[0]


def everywhere(file, name):
    """A result that has this name in every place where users' text goes."""
    lists = {
        "spots": [{"function": name, "module": name, "file": name, "line": 1, "samples": 3}],
        "pages": [{"mapping": name, "address": "0x1000", "samples": 3}],
        "branches": [{"from": name, "to": name, "taken": 3, "mispredicted": 1}],
    }
    profile = {"event": name, "samples": 3, "lost": 0, "throttled": 0, "latency": counter([4, 5, 9], count=3)} | lists
    counters = {name: counter([3, 4])}
    ranks = [tally([5], {name: counter([3])}, rank=rank, host=name) for rank in (0, 1)]
    regions = [made_region([name], [5, 6], counters, params={name: value}, threads=ranks, profiles=[profile]) for value in (name, "b")]
    notes = [{"kind": name, "subject": name, "text": name, "count": 1}]
    return save(file, regions, command=[name], source=name, settings={name: name}, notes=notes, events=[{"name": name, "unit": name, "origin": name}])


@pytest.mark.parametrize("name, shown", HOSTILE_NAMES.items())
def test_names_stay_text_and_nothing_is_fetched(browser, name, shown):
    show(browser, everywhere("a.json", name))
    (command,) = browser.texts("h1")  # quoted where a shell would need it
    assert [shown] in ([command], shlex.split(command)) and names(browser)[1] == f"{shown} {shown}={shown}"
    assert len(browser.texts("figure svg")) == 5 and not browser.texts("img, main script")
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = {event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"}
    assert requests == {Path("page.html").resolve().as_uri()}


def random_result(draw):
    def values():
        base, spread = draw.choice([0, 1, 70, 10**6, 2**55]), draw.choice([0, 1, 50, 10**5, 10**12])
        return [base + int(spread * draw.random() ** 4) for _ in range(calls)]

    def counters():
        return {"faults": counter(values()) if draw.random() < 0.8 else {"sum": None, "reason": "it was detached"}}

    regions = []
    for path in ("a", "a/b", "c/d"):
        for n in draw.sample([0, 0.5, 1, 3, "4k", 10**12, -1, "many"], 2):
            calls = draw.choice([1, 2, 150])
            threads = [tally(values(), counters()) for _ in range(draw.choice([0, 2, 70]))]
            regions.append(made_region(path, values(), counters(), params={"n": n}, work=draw.choice([0, 7]), threads=threads))
    return save("a.json", regions, total=tally([1], {"faults": {"sum": 1}}))


@pytest.mark.parametrize("seed", range(4))
def test_any_numbers_give_plots_whose_marks_are_inside_them(browser, seed):
    strays = """return [...document.querySelectorAll("figure svg")].flatMap((svg) => {
        const frame = svg.getBoundingClientRect();
        const outside = (box) => box.left < frame.left - 1 || box.right > frame.right + 1 || box.top < frame.top - 1 || box.bottom > frame.bottom + 1;
        const nodes = [...svg.querySelectorAll(".role-mark > *, text:not([opacity='0'])")];
        return nodes.filter((node) => /NaN|undefined|Infinity/.test(node.outerHTML) || outside(node.getBoundingClientRect())).map((node) => node.outerHTML);
    })"""
    show(browser, random_result(random.Random(seed)))
    for event in ("time", "faults"):
        browser.click("option", event)
        for row in range(len(names(browser))):
            browser.execute_script("document.querySelectorAll('.tree tbody tr')[arguments[0]].click()", row)
            browser.settle()
            assert browser.execute_script(strays) == []


def test_a_result_without_regions_has_a_page(browser):
    show(browser, save("a.json", []))
    assert names(browser) == ["(whole run)"]


def test_every_one_of_ten_thousand_regions_can_be_reached(browser):
    show(browser, many_regions("a.json", 10_000, calls=3))
    first = len(names(browser))
    assert first < 1000
    browser.execute_script("document.querySelector('.tree .table').scrollTop = 1e9")
    browser.settle()
    assert len(names(browser)) > first
    browser.find_element("css selector", "input").send_keys("KERNEL 9999")
    browser.click(".tree .name")
    assert names(browser) == browser.texts(".detail h2") == ["phase 99/kernel 9999"]


def test_eight_sweeps_open_with_the_page_and_a_ninth_with_its_region(browser):
    show(browser, save("a.json", [made_region(f"r{i}", [n], params={f"p{i}": n}) for i in range(9) for n in (1, 2)]))
    assert len(browser.texts("main > .plots figure.sweep svg")) == 8 and "r8 by p8" not in browser.texts("main")[0]
    browser.click(".tree .name", "r8")
    assert "r8 by p8" in browser.texts(".detail figure.sweep")[0]


@pytest.mark.parametrize("regions, events, plots", [(2, 9, 8), (5001, 4, 3)])
def test_a_correlation_opens_with_few_plots_and_draws_any_other(browser, regions, events, plots):
    counters = {f"e{i}": {"sum": 5} for i in range(events - 1)}
    save("a.json", [{"path": [f"r{i}"], "calls": 1, "time": {"sum": 1 + i}, "counters": counters} for i in range(regions)])
    show(browser, "a.json", "a.json", command="correlate")
    assert len(browser.texts("figure.scatter svg")) == plots
    browser.click("option", browser.texts("option")[-1])
    assert len(browser.texts("figure.scatter svg")) == plots + 1


def test_a_correlation_has_its_scatter_and_its_worst_regions_first(browser):
    for file, counts in (("a.json", {"fft": 1000, "lu": 2000, "gone": 1}), ("b.json", {"fft": 1100, "lu": 1000})):
        save(file, [made_region(name, [5], {"instructions": counter([count])}) for name, count in counts.items()])
    show(browser, "a.json", "b.json", command="correlate")
    browser.click("option", "instructions")
    assert rows(browser, ".regions") == [["lu", "2,000", "1,000", "−50%"], ["fft", "1,000", "1,100", "+10%"]]
    assert any("Mean absolute error 30%" in text for text in browser.texts("figure.scatter"))
    assert "gone" in browser.texts("td")


def test_a_comparison_has_its_intervals_and_the_settings_that_differ(browser):
    for file, time_, governor in (("a.json", 1000, "performance"), ("b.json", 1500, "powersave")):
        save(file, [made_region("solve", **repeated([[time_ + n] for n in (-10, 0, 10)]))], settings={"governor": governor})
    show(browser, "a.json", "b.json", command="compare")
    (solve,) = [row for row in rows(browser, ".regions") if row[0] == "solve"]
    assert solve[1:4] == ["1 µs", "1.5 µs", "+50%"] and 40 < float(solve[4][:-1]) < 50 < float(solve[5][:-1]) < 60
    assert ["governor", "performance", "powersave"] in rows(browser, "main") and browser.texts("figure.changes svg")


def test_a_real_profile_shows_its_shares_and_pages(browser):
    sampling = ("--sample", "page-faults:u", "--sample-addresses")
    execute(PERFROI, "run", *sampling, "--", build("sampled.c", "-pthread"), "pages", 292)
    show(browser, "perfroi.json")
    (detail,) = browser.texts("section.detail")
    assert "Hot spots of touch" in detail and "in_inner" in detail and "100%" in detail and "0.333%" in detail
    assert "97.3%" in detail
    browser.click("td", "(whole run)")
    assert "Hot spots of code outside the regions" in browser.texts("section.detail")[0]
