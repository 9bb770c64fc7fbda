// Run by Node.js: writes the plot that the options chose, or else why it cannot.

function named(items, wanted, names, what) {
  const matching = (fold) => items.filter((item) => names(item).some((name) => fold(name) === fold(wanted)));
  const found = [(name) => name, (name) => name.toLowerCase()].map(matching).find((same) => same.length);
  const known = found ? [] : unique(items.map((item) => names(item)[0]));
  return (
    found ??
    refuse(
      `there is no ${what} '${wanted}' here; there is: ${known.slice(0, 12).join(", ")}${known.length > 12 ? ", ..." : ""}`,
    )
  );
}

function choosePlot(report, wanted) {
  const regionNames = (region) => [
    pathText(region),
    regionName(region),
    region.path[region.path.length - 1] ?? "total",
  ];
  if (!report.regions && wanted.region != null) refuse(`--plot-region does not apply to a ${report.kind}`);
  const regions = wanted.region == null ? report.regions : named(report.regions, wanted.region, regionNames, "region");
  const suited = (plot) => regions.filter((region) => plot.suits(region, report));
  const plots = PLOTS.filter((plot) => plot.of === report.kind);
  const plot =
    wanted.plot == null
      ? plots.find((each) => !each.suits || suited(each).length)
      : named(plots, wanted.plot, ({ name }) => [name], "plot")[0];
  const measure =
    wanted.event == null
      ? (defaultMeasure(report) ?? refuse("there is nothing to draw"))
      : named(report.measures, wanted.event, ({ name }) => [name, name.replace(/:u$/, "")], "event or metric")[0];
  for (const option of ["parameter", "statistic"])
    if (wanted[option] != null && plot.name !== "sweep") refuse(`--plot-${option} applies only to a sweep`);
  const statistic =
    wanted.statistic == null
      ? null
      : named(STATISTICS, wanted.statistic, ({ name, field }) => [name, field ?? name], "statistic")[0];
  if (statistic?.field && measure.derived) refuse(`${measure.name} is a ratio of sums, and has no ${statistic.name}`);
  if (!plot.suits) return [plot, { measure }];

  let candidates = suited(plot);
  if (!candidates.length)
    refuse(`${wanted.region == null ? "no region has" : `'${wanted.region}' lacks`} ${plot.needs}`);
  if (plot.name === "sweep") {
    const among = new Set(candidates);
    const varied = ({ parameters }) => parameters.some(({ name }) => name === wanted.parameter);
    const possible = report.sweeps.filter((sweep) => sweep.regions.some((region) => among.has(region)));
    candidates = (possible.find(varied) ?? possible[0]).regions.filter((region) => among.has(region));
  }
  return [plot, { measure, region: defaultRegion(candidates, measure), parameter: wanted.parameter, statistic }];
}

async function main() {
  const report = openReport(JSON.parse(require("fs").readFileSync(3, "utf8")));
  const [plot, choice] = choosePlot(report, report.choice);
  process.stdout.write(`${await drawPlot(plot, report, choice, COLUMN_WIDTH)}\n`);
}

main().catch((error) => {
  if (error instanceof Refusal) process.stdout.write(error.message);
  else process.stderr.write(String(error));
  process.exitCode = 1;
});
