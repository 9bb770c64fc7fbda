"""Reads each plot back, from where its marks lie against its axes."""

import math
import random
import re
import resource
import xml.etree.ElementTree as tree
from pathlib import Path

import pytest
from harness import PERFROI, WORKLOAD, execute
from made_results import HOSTILE_NAMES, counter, made_region, repeated, save, tally
from toolchain import needs_node

pytestmark = needs_node

SUFFIXES = {"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "Ki": 2**10, "Mi": 2**20, "%": 0.01, "ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}


def place(node):
    return [float(number) for number in re.match(r"translate\(([^,]+),([^)]+)\)", node.get("transform")).groups()]


class Plot:
    def __init__(self, *arguments, command="report", **options):
        self.svg = execute(PERFROI, command, "--format", "svg", *arguments, **options).stdout
        self.root = tree.fromstring(self.svg)
        self.text = " ".join(self.root.itertext())

    def groups(self, name):
        return [group for group in self.root.findall(".//{*}g") if name in group.get("class", "")]

    def marks(self, kind):
        return [node for group in self.groups(f"mark-{kind} role-mark") for node in group]

    def labels(self, axis):
        return [node.text for node in self.groups("role-axis-label")[axis]]

    def ticks(self, axis):
        """(value, pixel) of each tick on the x (0) or y (1) axis."""
        ticks = self.groups("role-axis-tick")[axis]
        numbers = [re.fullmatch(r"\+?(-?[\d.]+) ?(.*)", label.replace("−", "-")) for label in self.labels(axis)]
        return [(float(number[1]) * SUFFIXES[number[2]], place(tick)[axis]) for number, tick in zip(numbers, ticks)]

    def at(self, axis, value, scale=float):
        """Where a value belongs, to within the rounding of ticks to pixels."""
        (low, start), *_, (high, end) = self.ticks(axis)
        return pytest.approx(start + (end - start) * (scale(value) - scale(low)) / (scale(high) - scale(low)), abs=1.5)

    def boxes(self):
        pattern = r"M([^,]+),([^h]+)h([^v]+)v([^h]+)h"
        return [[float(number) for number in re.match(pattern, node.get("d")).groups()] for node in self.marks("rect")]


def refusal(*arguments, **options):
    done = execute(PERFROI, "report", *arguments, status=125, **options)
    assert done.stdout == ""
    return done.stderr


def test_bars_of_a_distribution_have_the_shares_of_its_values():
    save("a.json", [made_region("row", [900] * 10, {"page-faults": counter([0] * 6 + [2] * 3 + [9])})])
    plot = Plot("--plot-event", "Page-Faults", "a.json")
    assert [(x + width / 2, y) for x, y, width, _ in plot.boxes()] == [
        (plot.at(0, value), plot.at(1, share)) for value, share in ((0, 0.6), (2, 0.3), (9, 0.1))
    ]
    assert "10 calls, from 0 to 9" in plot.text and "page-faults per call" in plot.text


def test_an_even_spread_gives_even_bars_however_the_buckets_fall():
    save("a.json", [made_region("row", list(range(3000, 9000)))])
    heights = [height for *_, height in Plot("a.json").boxes()[1:-1]]
    assert len(heights) > 20 and max(heights) - min(heights) < 0.01


def test_an_outlier_is_counted_and_does_not_squeeze_the_rest():
    plot = Plot(save("a.json", [made_region("row", [1000 + i % 100 for i in range(999)] + [5_000_000])]))
    assert len(plot.boxes()) > 20 and "1,000 calls, from 1 µs to 5 ms; 1 past the right edge" in plot.text


@pytest.mark.parametrize("seed", range(6))
def test_shares_of_any_distribution_add_up_to_one(seed):
    draw = random.Random(seed)
    values = [int(draw.lognormvariate(seed * 5, 0.1 + seed % 3)) for _ in range(draw.choice([30, 400]))]
    save("a.json", [made_region("row", values)])
    plot = Plot("a.json")
    (_, bottom), *_, (share, top) = plot.ticks(1)
    heights = [height for *_, height in plot.boxes()]
    raised = 2 * heights.count(2) * share / (bottom - top)
    assert 0.98 <= sum(heights) * share / (bottom - top) <= 1.02 + raised


def sweep_of(latencies, **fields):
    """Three runs a size, of two calls that do 100 units each. The fastest call takes the latency."""
    regions = []
    for size, latency in latencies.items():
        runs = [[100 * latency * slow, 300 * latency * slow] for slow in (1, 2, 3)]
        regions.append(made_region("chase", **repeated(runs), params={"size": size}, work=600))
        for run in regions[-1]["runs"]:
            run["work"] = 200
    return save("a.json", regions, **fields)


def test_a_sweep_has_log_axes_and_a_band_from_its_runs():
    latencies = {"4k": 1, "1M": 12, 32768: 4, "64MiB": 90}
    plot = Plot(sweep_of(latencies))
    expected = [(4096, 1), (32768, 4), (2**20, 12), (2**26, 90)]

    def points(factor):
        return [[plot.at(0, size, math.log), plot.at(1, latency * factor, math.log)] for size, latency in expected]

    assert [place(node) for node in plot.marks("symbol")] == points(4)
    outline = [[float(x), float(y)] for x, y in re.findall(r"([\d.]+),([\d.]+)", plot.marks("area")[0].get("d"))]
    assert outline == points(2) + points(6)[::-1]
    assert "time per unit of work" in plot.text and "least to greatest run" in plot.text


def test_threads_that_overlap_in_a_region_are_not_drawn_as_a_speed_up():
    regions = [made_region("solve", [8000], scope="process", params={"threads": 1})]
    regions += [regions[0] | {"params": {"threads": n}, "calls": n, "overlapped": n, "time": {"sum": 8000}} for n in (2, 8)]
    plot = Plot("--plot", "sweep", save("a.json", regions))
    assert [place(node)[1] for node in plot.marks("symbol")] == [plot.at(1, 8000, math.log)] * 3
    assert "time per run" in plot.text and "10 calls overlapped" in plot.text


def test_a_probe_shows_its_fastest_calls_and_marks_the_caches():
    plot = Plot(sweep_of({4096: 1, 32768: 1, 65536: 4, 2**20: 4}, settings={"probe_l1_size": 32768}))
    assert [place(node)[1] for node in plot.marks("symbol")] == [plot.at(1, ns, math.log) for ns in (1, 1, 4, 4)]
    assert "L1 32Ki" in plot.text and place(plot.marks("rule")[0])[0] == plot.at(0, 32768, math.log)


def test_curves_differ_by_more_than_colour():
    regions = [made_region("sort", [n * (i + 1)], params={"n": n, "kind": kind}) for n in (1, 10, 100) for i, kind in enumerate("abcdefghij")]
    plot = Plot(save("a.json", regions))
    assert len({node.get("d") for node in plot.marks("symbol")}) == len(plot.marks("line")) == 8
    assert "8 of 10 curves" in plot.text and "kind=a" in plot.text
    assert "kind=i" not in plot.text and "kind=i" in Plot("--plot-region", "sort kind=i n=1", "a.json").text
    assert Plot("--plot-parameter", "kind", "a.json").labels(0) == list("abcdefghij")


def test_a_null_is_a_gap_with_its_reason_and_zero_is_a_point():
    cells = [counter([0]), counter([50]), {"sum": None, "reason": "the kernel detached it"}, counter([9000])]
    save("a.json", [made_region("fill", [5], {"faults": cell}, params={"n": 10**i}) for i, cell in enumerate(cells)])
    plot = Plot("--plot-event", "faults", "a.json")
    points = [place(node) for node in plot.marks("symbol")]
    assert [x for x, _ in points] == [plot.at(0, n, math.log) for n in (1, 10, 1000)]
    assert (0, pytest.approx(points[0][1], abs=1)) == plot.ticks(1)[0]
    assert plot.marks("line")[0].get("d").count("M") == 2
    assert "1 of 4 not measured: the kernel detached it" in plot.text


def test_a_plot_says_what_was_multiplexed_or_narrowed():
    cycles = counter([70, 80], mode="user", enabled_ns=100000, running_ns=99999)
    save("a.json", [made_region("row", [5, 6], {"cycles": cycles})], events=[{"name": "cycles", "mode": "user"}])
    text = Plot("--plot-event", "cycles", "a.json").text
    assert "cycles:u per call" in text and "scaled up from 99.9% of the time" in text


def test_a_plot_tells_of_the_marks_the_runs_and_a_crash():
    row = made_region("row", **repeated([[40], [60]]), overhead=25)
    text = Plot("--plot", "regions", save("a.json", [row], exit={"signal": 11})).text
    assert all(piece in text for piece in ("own cost is 25%", "Summed over the runs", "ended by signal 11"))


def test_a_plot_keeps_the_greatest_rows_and_says_so():
    spots = [{"function": f"f{n}", "samples": n} for n in range(1, 12)]
    profile = {"event": "cpu-clock", "samples": 66, "lost": 0, "throttled": 0, "spots": spots}
    for side in (0, 1):
        regions = [made_region(f"r{n}", **repeated([[1000 + side * 100 * n + i] for i in range(3)]), profiles=[profile]) for n in range(1, 21)]
        save(f"{side}.json", regions)
    for plot, names, caption in (
        (Plot("--plot", "regions", "1.json"), [f"r{n}" for n in range(20, 10, -1)], "The 10 greatest of 20"),
        (Plot("--plot", "hot-spots", "1.json"), [f"f{n}" for n in range(11, 1, -1)], "The 10 hottest functions of 11"),
    ):
        assert plot.labels(1) == names and caption in plot.text
    changes = Plot("0.json", "1.json", command="compare")
    assert changes.labels(1) == [f"r{n}" for n in range(20, 4, -1)]
    assert "The 16 clearest changes of 21" in changes.text


@pytest.mark.parametrize("worse, labelled", [(39, True), (40, False)])
def test_only_the_forty_worst_points_of_a_scatter_get_labels(worse, labelled):
    for side, heap in enumerate((1000, 9000)):
        save(f"{side}.json", [made_region(f"r{i}", [heap]) for i in range(worse)] + [made_region("lone", [5000 + side])])
    assert ("lone" in Plot("0.json", "1.json", command="correlate").text) == labelled


def test_the_spread_names_the_slowest_rank():
    ranks = [tally([time], rank=rank, host=f"node{rank}") for rank, time in enumerate([1000, 1000, 3000, 1000])]
    plot = Plot(save("a.json", [made_region("solve", [1000, 1000, 3000, 1000], threads=ranks)]))
    assert [y for _, y, *_ in plot.boxes()] == [plot.at(1, time) for time in (1000, 1000, 3000, 1000)]
    assert place(plot.marks("rule")[0])[1] == plot.at(1, 1500)
    assert "rank 2 (node2), +100%" in plot.text


def test_hot_spots_add_up_the_lines_of_a_function():
    spots = [{"function": name, "line": i, "samples": samples} for i, (name, samples) in enumerate([("f", 40), ("g", 35), ("g", 25)])]
    profile = {"event": "cpu-clock", "samples": 100, "lost": 7, "throttled": 0, "spots": spots}
    plot = Plot(save("a.json", [made_region("solve", [5], profiles=[profile])]))
    assert plot.labels(1) == ["g", "f"]
    assert [width for _, _, width, _ in plot.boxes()] == [plot.at(0, 0.6), plot.at(0, 0.4)]
    assert "7 lost" in plot.text


def test_a_scatter_has_equal_axes_a_diagonal_and_labels():
    pairs = {"fft": (1000, 3000), "lu": (90000, 50000), "bfs": (2000000, 2000000)}
    for side in (0, 1):
        save(f"{side}.json", [made_region(name, [5], {"instructions": counter([pair[side]])}) for name, pair in pairs.items()])
    plot = Plot("--plot-event", "instructions", "0.json", "1.json", command="correlate")
    (diagonal,) = plot.marks("rule")
    side = place(diagonal)[1]
    assert (float(diagonal.get("x2")), float(diagonal.get("y2"))) == (side, -side)
    assert [(value, pytest.approx(side - pixel, abs=1)) for value, pixel in plot.ticks(1)] == plot.ticks(0)
    points = sorted(place(node) for node in plot.marks("symbol"))
    assert points == [[plot.at(0, a, math.log), plot.at(1, b, math.log)] for a, b in pairs.values()]
    assert {node.text for node in plot.marks("text")} == {"y = x", *pairs}


def test_changes_are_drawn_with_their_intervals():
    for side, slow in enumerate((1000, 1500)):
        noise = [-20, 10, 0, 20, -10]
        save(f"{side}.json", [made_region(name, **repeated([[time + n] for n in noise])) for name, time in (("same", 1000), ("slower", slow))])
    plot = Plot("0.json", "1.json", command="compare")
    assert plot.labels(1) == ["slower", "(whole run)", "same"]
    points = plot.marks("symbol")[::2]
    assert [place(node)[0] for node in points] == [plot.at(0, 0.5), plot.at(0, 0)]
    assert [node.get("fill") == "white" for node in points] == [False, True]
    for point, bar in zip(points, plot.marks("rule")[1:4:2]):
        assert place(bar)[0] + 2 < place(point)[0] < place(bar)[0] + float(bar.get("x2")) - 2


@pytest.mark.parametrize("name, shown", HOSTILE_NAMES.items())
def test_names_stay_text(name, shown):
    regions = [made_region([name], [5, n], {name: counter([3, n])}, params={name: n}) for n in (10, 20)]
    plot = Plot("--plot-event", shown, save("a.json", regions))
    assert " ".join(plot.groups("role-title-text")[0].itertext()) == f"{shown} by {shown}"
    assert len(plot.marks("symbol")) == 2
    assert {node.tag.split("}")[1] for node in plot.root.iter()} <= {"svg", "g", "rect", "path", "line", "text", "tspan"}


@pytest.mark.parametrize("kind", ["distribution", "regions", "sweep"])
def test_it_is_a_column_wide_in_legible_type_however_long_the_names(kind):
    regions = [made_region(["W" * 300 + end], [5, n], params={"n" * 200: n}) for n in (10, 20) for end in "ab"]
    plot = Plot("--plot", kind, save("a.json", regions))
    assert plot.root.get("width") == "320"
    assert min(float(size) for size in re.findall(r'font-size="([\d.]+)px"', plot.svg)) >= 10
    assert plot.ticks(0)[-1][1] - plot.ticks(0)[0][1] > 80


@pytest.mark.parametrize(
    "options, cause",
    [
        ("--plot pie", "no plot 'pie' here; there is: sweep, hot-spots"),
        ("--plot sweep", "no region has a parameter that varies"),
        ("--plot hot-spots --plot-region row", "'row' lacks samples"),
        ("--plot-region nowhere", "no region 'nowhere' here"),
        ("--plot-event nothing", "no event or metric 'nothing' here; there is: time, cycles"),
        ("--plot-event cycles", "cycles was not measured: no PMU"),
        ("--plot-statistic min", "applies only to a sweep"),
    ],
)
def test_a_plot_that_cannot_be_drawn_says_why(options, cause):
    save("a.json", [made_region("row", [5, 6], {"cycles": {"sum": None, "reason": "no PMU"}})])
    assert cause in refusal("--format", "svg", *options.split(), "a.json")


def test_only_svg_needs_node():
    save("a.json", [made_region("row", [5, 6])])
    bare = {"env": {"PATH": str(Path.cwd())}}
    assert "Install Node.js 26" in refusal("--format", "svg", "-o", "a.svg", "a.json", **bare)
    assert not Path("a.svg").exists()
    assert execute(PERFROI, "report", "--format", "html", "a.json", **bare).stdout.endswith("</html>\n")


def test_a_measured_sweep_shows_one_fault_a_page():
    walk = [WORKLOAD, "page-walk", "--size", "{size}", "--stride", resource.getpagesize(), "--pages", "small"]
    execute(PERFROI, "run", "-e", "page-faults", "--sweep", "size=1M,2M,4M", "--", *walk)
    plot = Plot("--only", "first-touch", "--plot-event", "page-faults")
    assert [place(node) for node in plot.marks("symbol")] == [[plot.at(0, size << 20, math.log), plot.at(1, 1, math.log)] for size in (1, 2, 4)]
