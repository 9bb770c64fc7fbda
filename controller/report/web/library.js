// Links Vega's modules, and turns a figure into SVG with them.

const vegaExports = {};

function vegaRequire(request) {
  const name = request === "vega-selections" ? "vega-selection" : request; // Debian's file name
  if (!vegaExports[name]) vegaModules[name]((vegaExports[name] = {}), {}, vegaRequire);
  return vegaExports[name];
}

Object.assign(
  vegaRequire("vega-dataflow").transforms,
  ...["vega-transforms", "vega-view-transforms", "vega-encode"].map(vegaRequire),
);
vegaRequire("vega-functions").expressionFunction("tick", tick);
vegaRequire("vega-scenegraph").textMetrics.width = (item, text) =>
  textWidth(String(text ?? ""), (item.fontSize ?? FONT) * (item.fontWeight === "bold" ? 1.07 : 1));

const COLUMN_WIDTH = 320; // 3.33 in, at which the type is 8 pt
const TYPEFACE = "Helvetica, Arial, sans-serif";
const FONT = 11;
const SMALL_FONT = 10;
const INK = "#1b2430";
const FAINT_INK = "#525c69";

const THEME = {
  background: "white",
  aria: false,
  text: { font: TYPEFACE, fontSize: SMALL_FONT, fill: INK },
  title: {
    anchor: "start",
    frame: "bounds",
    offset: 8,
    font: TYPEFACE,
    fontSize: 12,
    color: INK,
    subtitleFont: TYPEFACE,
    subtitleFontSize: SMALL_FONT,
    subtitleColor: FAINT_INK,
    subtitlePadding: 4,
  },
  axis: {
    labelFont: TYPEFACE,
    labelFontSize: FONT,
    labelColor: INK,
    labelLimit: 0,
    labelSeparation: 5,
    titleFont: TYPEFACE,
    titleFontSize: FONT,
    titleColor: INK,
    titleFontWeight: "normal",
    titlePadding: 6,
    domainColor: FAINT_INK,
    tickColor: FAINT_INK,
    gridColor: "#e2e5e9",
  },
  axisX: { labelFlush: 12 },
  legend: { labelFont: TYPEFACE, labelFontSize: FONT, labelColor: INK, labelLimit: 0, offset: 8, columnPadding: 12 },
};

// Users' text reaches Vega only as the values of data and of signals, never as a field's name, a
// key or a part of an expression.
async function drawFigure({ title, captions, height, axes, signals = {}, data, annotate, ...rest }, width) {
  const room = width - 12;
  const values = {
    ...signals,
    names: axes.find((axis) => axis.names)?.names,
    heading: wrap(title, room, 12 * 1.07),
    captions: unique(captions.filter(Boolean)).flatMap((text) => wrap(text, room, SMALL_FONT)),
    axisTitles: axes.map((axis) =>
      shorten(axis.title ?? "", axis.scale.name === "x" ? room - 70 : (height ?? room - 70), FONT),
    ),
  };
  const specification = {
    width,
    height,
    padding: 5,
    autosize: { type: "fit-x", contains: "padding" },
    title: { text: { signal: "heading" }, subtitle: { signal: "captions" } },
    signals: [
      ...Object.entries(values).map(([name, value]) => ({ name, value })),
      ...(height ? [] : [{ name: "height", update: "width" }]),
    ],
    data: Object.entries(data).map(([name, rows]) => ({ name, values: rows })),
    axes: axes.map(({ guide, title: named }, i) => ({
      ...guide,
      ...(named && { title: { signal: `axisTitles[${i}]` } }),
    })),
    ...rest,
    scales: [...axes.map((axis) => axis.scale), ...(rest.scales ?? [])],
  };
  // Vega logs its errors and goes on, which would leave a plot with a part missing.
  const failures = [];
  const logger = { level() {}, warn() {}, info() {}, debug() {}, error: (error) => failures.push(error) };
  const { View } = vegaRequire("vega-view");
  const view = new View(vegaRequire("vega-parser").parse(specification, THEME), { renderer: "none", logger });
  await view.runAsync();
  if (annotate) await view.data("labels", annotate(view)).runAsync();
  const svg = await view.toSVG();
  view.finalize();
  if (failures.length) throw failures[0];
  return svg;
}
