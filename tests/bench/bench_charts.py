"""The time to write the page and to open it, and to draw one SVG beside Matplotlib."""

import sys
from pathlib import Path

from browser import Browser
from harness import PERFROI, execute
from made_results import made_region, many_regions, repeated, save
from timing import heading, medians, row, seconds

MATPLOTLIB = """
import json, matplotlib.pyplot as plot
regions = json.load(open("sweep.json"))["regions"]
sizes = [region["params"]["size"] for region in regions]
runs = [[run["time"]["sum"] for run in region["runs"]] for region in regions]
plot.figure(figsize=(3.33, 2.8))
plot.loglog(sizes, [sum(times) / len(times) for times in runs], marker="o")
plot.fill_between(sizes, list(map(min, runs)), list(map(max, runs)), alpha=0.2)
plot.savefig("peer.svg")
"""


def report(form: str, result: str) -> float:
    return seconds(lambda: execute(PERFROI, "report", "--format", form, "-o", f"report.{form}", result))


def time_svg() -> None:
    sizes = [int(4096 * 1.25**i) for i in range(50)]
    save("sweep.json", [made_region("chase", **repeated([[size + run] for run in range(5)]), params={"size": size}) for size in sizes])
    ours, peer, floor = medians(
        lambda: report("svg", "sweep.json"),
        lambda: seconds(lambda: execute(sys.executable, "-c", MATPLOTLIB)),
        lambda: seconds(lambda: execute("node", "-e", "")),
    )
    assert all(Path(file).read_text().count("<path") > 10 for file in ("report.svg", "peer.svg"))
    figures = f"{ours * 1e3:.0f} ms; Matplotlib {peer / ours:.1f}x that; {ours / floor:.1f}x an empty node"
    row("SVG of a sweep of 50 points", figures, "2x Matplotlib", peer >= 2 * ours)


def opening(browser: Browser) -> float:
    browser.get("about:blank")
    return seconds(lambda: browser.open("report.html"))


def time_correlation(browser: Browser) -> None:
    Path("report.html").write_text(execute(PERFROI, "correlate", "--format", "html", "many.json", "many.json").stdout)
    (opened,) = medians(lambda: opening(browser), rounds=3)
    assert len(browser.texts("figure.scatter .mark-symbol path")) >= 10_000
    row("open their correlation", f"{opened:.2f} s until painted", "under 2 s", opened < 2)


def time_page(browser: Browser, count: int) -> None:
    many_regions("many.json", count)
    page, table, opened = medians(lambda: report("html", "many.json"), lambda: report("table", "many.json"), lambda: opening(browser), rounds=3)
    assert browser.texts("figure.distribution svg") and f"{count:,} regions" in browser.texts(".facts span")
    size = Path("report.html").stat().st_size / 1e6
    row(f"write the page, {count:,} regions", f"{page * 1e3:.0f} ms, {size:.1f} MB; {page / table:.2f}x the table")
    row(f"open it in Chromium, {count:,} regions", f"{opened:.2f} s until painted", "under 2 s", opened < 2)


def main() -> None:
    heading("Charts (each region has five histograms of 200 calls)")
    time_svg()
    with Browser() as browser:
        for count in (10, 1000, 10_000):
            time_page(browser, count)
        time_correlation(browser)
