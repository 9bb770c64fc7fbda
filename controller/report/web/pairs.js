// The pages that set two results side by side: a correlation, and a comparison.

const MOST_MEASURES = 8;
const MOST_POINTS = 20000; // in all the scatter plots that open with the page

// Plots of the first measures, and a table of the one that is picked.
function pairsBody(report, plot, plots, columnsOf) {
  const detail = element("div.regions");
  const first = report.measures.slice(0, plots);
  const show = (measure) =>
    fill(
      detail,
      !first.includes(measure) && element("div.plots", {}, plotCard(plot, report, { measure })),
      table(
        [
          textColumn("region", (row) => row.name),
          ...report.sides.map((side, i) => ({
            title: `${"AB"[i]}: ${side}`,
            value: (row) => row.values[i],
            show: (row) => reading(row.values[i], measure.unit, { reason: row.reason, running: row.running[i] }),
          })),
          ...columnsOf(measure),
        ],
        measure.rows,
      ),
    );
  const measure = defaultMeasure(report);
  if (!measure) return [];
  show(measure);
  return [
    element(
      "div.plots",
      {},
      first.map((each) => plotCard(plot, report, { measure: each })),
    ),
    section(
      "Regions",
      element(
        "nav",
        {},
        picker(
          "Event",
          report.measures.map((each) => [each.name, each]),
          measure,
          show,
        ),
      ),
      detail,
    ),
  ];
}

function correlationPage(report) {
  const points = most(report.measures.map((measure) => measure.rows.length));
  const plots = Math.max(1, Math.min(MOST_MEASURES, Math.floor(MOST_POINTS / points)));
  const summary = table(
    [
      textColumn("event", (measure) => measure.name),
      ...report.sides.map((side, i) => textColumn(`in ${"AB"[i]}`, (measure) => measure.labels[i])),
      numberColumn("regions", (measure) => measure.rows.length),
      numberColumn("mean absolute error", (measure) => measure.mape, percent),
      numberColumn("Pearson", (measure) => measure.pearson),
      numberColumn("Spearman", (measure) => measure.spearman),
    ],
    report.measures,
  );
  return {
    title: `${report.sides[1]} against ${report.sides[0]}`,
    facts: report.sides.map((side, i) => `${"AB"[i]}: ${side} (${report.sources[i]})`),
    body: [
      notesSection(report.notes),
      section("Agreement", summary),
      pairsBody(report, "scatter", plots, () => [numberColumn("error", (row) => row.error, change)]),
      report.leftovers.length &&
        section(
          "On one side only",
          table(
            ["kind", "name", "side"].map((field) => textColumn(field, (row) => row[field])),
            report.leftovers,
          ),
        ),
    ],
  };
}

function comparisonPage(report) {
  const columns = () => [
    numberColumn("change", (row) => row.change, change),
    numberColumn("from", (row) => row.low, change),
    numberColumn("to", (row) => row.high, change),
    textColumn("basis", (row) => row.basis),
    textColumn("runs", (row) => row.runs.join(" and ")),
    textColumn("verdict", (row) =>
      [
        row.significant && (row.change > 0 ? "more" : "less"),
        row.verdict && `gate at ${change(row.limit)}: ${row.verdict}`,
        row.exact && "exact",
        row.reason,
        row.remarks,
      ]
        .filter(Boolean)
        .join("; "),
    ),
  ];
  const settings = [
    textColumn("setting", (row) => row[0]),
    ...report.sides.map((side, i) => textColumn(`${"AB"[i]}: ${side}`, (row) => row[i + 1] ?? "")),
  ];
  return {
    title: `From ${report.sides[0]} to ${report.sides[1]}`,
    facts: [
      report.simulated && "simulated",
      `${percent(report.confidence)} confidence`,
      report.verdict,
    ],
    body: [
      notesSection(report.notes.map((text) => ({ text }))),
      report.settings.length && section("Settings that differ", table(settings, report.settings)),
      pairsBody(report, "changes", MOST_MEASURES, columns),
    ],
  };
}
