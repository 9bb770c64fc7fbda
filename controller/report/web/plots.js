// Every plot, defined once for the page and for the SVG. Each takes the report, a choice of
// { measure, region, parameter, statistic, per } and a width, and gives a figure or throws a Refusal.

class Refusal extends Error {}

function refuse(message) {
  throw new Refusal(message);
}

const MOST_ROWS = 16;
const leftOut = (shown, all, which) => shown < all && `The ${shown} ${which} of ${amount(all)}.`;

const summedCaption = (regions, measure) =>
  !measure.derived && regions.some((region) => runsOf(region) > 1) && "Summed over the runs.";

function measured(tallies, measure) {
  const kept = tallies.filter((tally) => tally.cells[measure.index].sum != null);
  return kept.length ? kept : refuse(`${measure.name} was not measured: ${tallies[0].cells[measure.index].reason}`);
}

function distributionFigure(distribution, { scale, unit }, label, noun, width) {
  const rules = [
    ["median", distribution.p50],
    ["p99", distribution.p99],
  ]
    .filter(([name]) => name === "median" || distribution.count >= 100)
    .map(([name, value]) => ({ name: `${name} ${amount(value * scale, unit)}`, value: value * scale }));
  const { beyond, ...shape } = histogram(distribution, scale);
  const [min, max] = [distribution.min, distribution.max].map((value) => amount(value * scale, unit));
  return {
    ...histogramFigure({ ...shape, rules, label, unit, noun }, width),
    captions: [
      `${plural(distribution.count, noun)}, ${distribution.min === distribution.max ? `at ${min}` : `from ${min} to ${max}`}` +
        (beyond ? `; ${amount(beyond)} past the right edge.` : "."),
    ],
  };
}

function distributionPlot(report, { measure, region }, width) {
  if (measure.derived) refuse(`${measure.name} is a ratio of sums, and has no distribution`);
  const { calls } = measured([region], measure)[0].cells[measure.index];
  if (!calls?.bins) refuse(`${regionName(region)} has no histogram of ${measure.name}`);
  const figure = distributionFigure(calls, measure, measureLabel(measure, "calls"), "call", width);
  return {
    ...figure,
    title: regionName(region),
    captions: [
      ...figure.captions,
      calls.count < region.calls &&
        `${amount(region.calls - calls.count)} more overlapped or did not close, and are left out.`,
      ...caveats([region], measure),
    ],
  };
}

function sweepPlot(report, { measure, region, parameter: wanted, statistic: asked }, width) {
  const sweep =
    report.sweeps.find(({ regions }) => regions.includes(region)) ??
    refuse(`no parameter varies in ${pathText(region)}`);
  const statistic = measure.derived || sweep.per === "runs" ? STATISTICS[0] : (asked ?? report.statistic);
  const parameter =
    wanted == null
      ? sweep.parameters[0]
      : (sweep.parameters.find(({ name }) => name === wanted) ??
        refuse(
          `'${wanted}' does not vary in ${pathText(region)}; these do: ${sweep.parameters.map(({ name }) => name).join(", ")}`,
        ));
  const others = (member) =>
    member.params.filter(([name]) => name !== parameter.name && sweep.parameters.some((swept) => swept.name === name));
  const all = groups(
    sweep.regions.filter((member) => paramOf(member, parameter.name) != null),
    (member) => JSON.stringify([member.path, member.scope, others(member)]),
  );
  const shown = all.slice(0, MOST_CURVES);
  const chosen = all.find((members) => members.includes(region));
  if (chosen && !shown.includes(chosen)) shown[MOST_CURVES - 1] = chosen;
  measured(shown.flat(), measure);

  const onePath = unique(shown.map(([first]) => pathText(first))).length === 1;
  const position = (value) => (parameter.numeric ? sweptNumber(value) : parameter.values.indexOf(value));
  const curves = shown.map((members) => ({
    name: (onePath && paramsText(others(members[0]))) || regionName(members[0], others(members[0])),
    points: members
      .map((member) => ({
        x: position(paramOf(member, parameter.name)),
        ...sweepPoint(member, measure, sweep.per, statistic),
      }))
      .sort((a, b) => a.x - b.x),
  }));
  const points = curves.flatMap((curve) => curve.points);
  if (points.every(({ y }) => y == null)) refuse(`no ${statistic.name} of ${measure.name} was recorded`);
  const bands = unique(points.map((point) => point.band)).filter(Boolean);
  const numbers = parameter.values.map(sweptNumber);
  const binary =
    numbers.every((x) => Math.log2(x) % 1 === 0) ||
    numbers.filter((x) => x && x % 1024 === 0).length > numbers.length / 2;
  return {
    ...curvesFigure(
      {
        landmarks:
          parameter.name === "size"
            ? cacheSizes(report).filter(({ x }) => x > least(numbers) && x < most(numbers))
            : [],
        curves,
        binary,
        parameter: parameter.name,
        names: parameter.numeric ? null : parameter.values,
        label: measureLabel(measure, sweep.per),
        unit: measure.unit,
      },
      width,
    ),
    title: `${onePath ? pathText(shown[0][0]) : "Regions"} by ${parameter.name}`,
    captions: [
      `${statistic.caption}${bands.length ? `; ${parameter.numeric ? "band" : "bar"}: ${bands.join(", or ")}` : ""}.`,
      shown.length < all.length && `${shown.length} of ${amount(all.length)} curves.`,
      ...caveats(shown.flat(), measure),
    ],
  };
}

function spreadPlot(report, { measure, region }, width) {
  const { noun, members: all } = membersOf(region);
  if (all.length < 2) refuse(`${regionName(region)} ran on one rank and one thread`);
  if (measure.derived) refuse(`${measure.name} is a ratio of sums; a spread is of an event or of time`);
  measured(region.parts, measure);
  const members = all
    .filter(({ parts }) => parts.every((part) => valueOf(part, measure) != null))
    .map(({ number, parts }) => ({
      number,
      who: parts[0].host ?? (parts[0].tid && `tid ${parts[0].tid}`),
      value: sum(parts.map((part) => valueOf(part, measure))),
    }));
  if (!members.length) refuse(`no ${noun} has all of its ${measure.name} measured`);
  const mean = sum(members.map((member) => member.value)) / members.length;
  const folded = region.parts.map((part) => part.folded).filter(Boolean);
  const top = members.reduce((a, b) => (b.value > a.value ? b : a));
  return {
    ...spreadFigure({ members, top: top.number, noun, mean, label: measureLabel(measure), unit: measure.unit }, width),
    title: `${regionName(region)} across ${plural(all.length, noun)}`,
    captions: [
      `Dashed: the mean, ${amount(mean, measure.unit)}.` +
        (top.value > mean
          ? ` Greatest: ${noun} ${top.number}${top.who ? ` (${top.who})` : ""}, ${change(top.value / mean - 1)}.`
          : ""),
      all.some(({ parts }) => parts.length > 1) && `Each ${noun} is the sum of its threads.`,
      noun === "thread" &&
        folded.length &&
        `${amount(sum(folded))} more threads were added together, and are left out.`,
      summedCaption([region], measure),
      ...caveats(region.parts, measure),
    ],
  };
}

// The profile of the chosen event if it was sampled, and else the first.
function profileOf({ measure, region }, usable, what) {
  const profiles = (region.profiles ?? []).filter(usable);
  return (
    profiles.find(({ event }) => event === measure.name) ??
    profiles[0] ??
    refuse(`${regionName(region)} has no ${what}`)
  );
}

const lossCaption = ({ lost, throttled }) =>
  lost + throttled > 0 && `${amount(lost)} lost; throttled ${plural(throttled, "time")}.`;

// A sample belongs to one region alone, so the total has only those that fell in none.
const sampledName = (report, region) =>
  region.path.length || report.regions.every((each) => !each.path.length)
    ? regionName(region)
    : `code outside the regions ${paramsText(region.params)}`.trim();

function hotSpotsPlot(report, choice, width) {
  const profile = profileOf(choice, ({ spots }) => spots.length, "samples: see run --sample");
  const all = hotFunctions(profile);
  const rows = all.slice(0, 10).map(({ name, share }) => ({ name, value: share, text: percent(share) }));
  return {
    ...barsFigure({ rows, label: "share of samples", style: "share" }, width),
    title: `Hot spots of ${sampledName(report, choice.region)}`,
    captions: [
      `${plural(profile.samples, "sample")} of ${profile.event}.`,
      lossCaption(profile),
      leftOut(rows.length, all.length, "hottest functions"),
    ],
  };
}

function sampleLatencyPlot(report, choice, width) {
  const profile = profileOf(choice, ({ latency }) => latency?.bins, "samples with weights");
  const figure = distributionFigure(profile.latency, { scale: 1 }, "latency (cycles)", "sample", width);
  return {
    ...figure,
    title: `${profile.event} in ${sampledName(report, choice.region)}`,
    captions: [...figure.captions, lossCaption(profile)],
  };
}

function regionsPlot(report, { measure, per }, width) {
  const named = report.regions.filter((region) => region.path.length);
  const regions = named.length ? named : report.regions;
  const all = measured(regions, measure)
    .map((region) => ({ region, value: valueOf(region, measure, per) }))
    .filter(({ value }) => value != null);
  if (!all.length) refuse(per === "work" ? "no region declared any work" : "every call overlapped or did not close");
  const rows = all
    .sort((a, b) => b.value - a.value)
    .slice(0, 10)
    .map(({ region, value }) => ({ name: regionName(region), value, text: amount(value, measure.unit) }));
  return {
    ...barsFigure({ rows, label: measureLabel(measure, per), style: tickStyle(measure.unit) }, width),
    title: `Regions by ${measure.name}`,
    captions: [
      leftOut(rows.length, all.length, "greatest"),
      !per && summedCaption(regions, measure),
      ...caveats(regions, measure),
    ],
  };
}

function scatterPlot(report, { measure }) {
  if (!measure.rows.length) refuse(`no region has ${measure.name} on both sides`);
  const figures = [
    ["Mean absolute error", measure.mape, percent],
    ["Pearson", measure.pearson, amount],
    ["Spearman", measure.spearman, amount],
  ];
  return {
    ...scatterFigure({
      points: measure.rows.map(({ name, values: [x, y] }) => ({ name, x, y })),
      labels: report.sides.map((side, i) => `${side}: ${measureLabel({ ...measure, name: measure.labels[i] })}`),
      unit: measure.unit,
    }),
    title: `${measure.name} in ${plural(measure.rows.length, "region")}`,
    captions: [
      figures
        .filter(([, value]) => value != null)
        .map(([name, value, format]) => `${name} ${format(value)}.`)
        .join(" "),
      !measure.judged && "The two sides do not count the same thing.",
      multiplexCaption(measure.rows.flatMap((row) => row.running)),
    ],
  };
}

function changesPlot(report, { measure }, width) {
  const all = measure.rows.filter((row) => Number.isFinite(row.change));
  if (!all.length) refuse(`no region has a change in ${measure.name} that can be drawn`);
  const shown = [...all]
    .sort((a, b) => !a.significant - !b.significant || Math.abs(b.change) - Math.abs(a.change))
    .slice(0, MOST_ROWS)
    .sort((a, b) => b.change - a.change);
  const rows = shown.map(({ name, change: value, low, high, significant }) => ({
    name,
    value,
    low,
    high,
    sure: !!significant,
  }));
  const bare = shown.find((row) => row.low == null);
  const label = `change ${unique(shown.map((row) => row.basis)).join(" or ")}`;
  return {
    ...intervalsFigure({ rows, label }, width),
    title: `${measure.name}, from ${report.sides[0]} to ${report.sides[1]}`,
    captions: [
      report.simulated && shown.every((row) => row.low === row.high)
        ? all.every((row) => row.exact)
          ? "The simulated counts repeated exactly."
          : "Simulated, from one run."
        : shown.some((row) => row.low != null) &&
          `Bars: ${percent(report.confidence)} confidence for all together; one with no cap goes on past the edge. Filled: it leaves out 0.`,
      bare && `No bar: ${bare.reason}.`,
      leftOut(rows.length, all.length, "clearest changes"),
      all.length < measure.rows.length &&
        `${plural(measure.rows.length - all.length, "region")} with no finite change left out.`,
      multiplexCaption(shown.flatMap((row) => row.running)),
    ],
  };
}

// `suits` tells the regions that a plot can be of. The first plot that some region suits is the default.
const PLOTS = [
  {
    name: "sweep",
    of: "result",
    make: sweepPlot,
    needs: "a parameter that varies: see run --sweep",
    suits: (region, report) => report.swept.has(region),
  },
  {
    name: "hot-spots",
    of: "result",
    make: hotSpotsPlot,
    needs: "samples: see run --sample",
    suits: (region) => region.profiles?.some(({ spots }) => spots.length),
  },
  {
    name: "spread",
    of: "result",
    make: spreadPlot,
    needs: "several ranks or threads: see merge",
    suits: (region) => membersOf(region).members.length > 1,
  },
  {
    name: "distribution",
    of: "result",
    make: distributionPlot,
    needs: "a histogram of two or more calls",
    suits: (region) => region.cells.some(({ calls }) => calls?.bins && calls.count > 1),
  },
  {
    name: "sample-latency",
    of: "result",
    make: sampleLatencyPlot,
    needs: "samples with weights",
    suits: (region) => region.profiles?.some(({ latency }) => latency?.bins),
  },
  { name: "regions", of: "result", make: regionsPlot },
  { name: "scatter", of: "correlation", make: scatterPlot },
  { name: "changes", of: "comparison", make: changesPlot },
];

// Readies a report as it came from perfroi.
function openReport(report) {
  if (report.kind === "comparison")
    report.measures = groups(report.changes, (row) => row.measure).map((rows) => ({
      name: rows[0].measure,
      unit: rows[0].unit,
      rows,
    }));
  report.measures.forEach((measure, index) =>
    Object.assign(measure, { index, scale: measure.scale ?? 1, net: report.net }),
  );
  if (report.kind !== "result") return report;
  const less = [report.self && "nested regions", report.net && "the cost of the marks"].filter(Boolean);
  report.caption = less.length && `Less ${less.join(" and ")}.`;
  // probe reads the fastest call of each point, since interference only ever adds time.
  report.statistic = STATISTICS[report.settings.some(([name]) => /^(probe|sysfs)_l/.test(name)) ? 2 : 0];
  linkRegions(report);
  report.sweeps = sweeps(report);
  report.swept = new Set(report.sweeps.flatMap((sweep) => sweep.regions));
  return report;
}

// The first that has a number anywhere: a simulator may know nothing of time.
function defaultMeasure({ measures, regions }) {
  const known = (measure) =>
    regions ? regions.some((region) => valueOf(region, measure) != null) : measure.rows.length;
  return measures.find(known) ?? measures[0];
}

// A named region before a whole run, one that was called again before one that was not, and
// then the costliest.
function defaultRegion(regions, measure) {
  const rank = (region) => (region.path.length > 0) * 2 + (region.calls > (region.runs?.length ?? 1));
  return regions.reduce((a, b) => ((rank(b) - rank(a) || valueOf(b, measure) - valueOf(a, measure)) > 0 ? b : a));
}

function drawPlot(plot, report, choice, width) {
  const figure = plot.make(report, choice, width);
  const outcome = report.outcome && `The run: ${report.outcome}.`;
  return drawFigure({ ...figure, captions: [...figure.captions, report.caption, outcome] }, width);
}
