// Each kind of plot as Vega marks. These know nothing of regions: they take rows of numbers.
// Shape, dash, fill or a label carries every distinction that colour does, for print in grey.

const BLUE = "#17518f";
const PALE_BLUE = "#86add6";
const ROW_HEIGHT = 17;
const CURVE_STYLES = {
  stroke: [BLUE, "#d1600a", "#11734f", "#b5478f", INK, "#2f93c9", "#8a6d00", "#7b8490"],
  shape: ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-left", "triangle-right"],
  strokeDash: [
    [1, 0],
    [5, 2],
    [1.5, 2],
    [7, 2, 1.5, 2],
    [1, 0],
    [5, 2],
    [1.5, 2],
    [7, 2, 1.5, 2],
  ],
};
const MOST_CURVES = CURVE_STYLES.shape.length;

const onX = (field, offset) => ({ scale: "x", field, offset });
const onY = (field, offset) => ({ scale: "y", field, offset });
const plotHeight = (width) => Math.min(Math.round(90 + width * 0.28), 236);

// A channel that is not an object is a constant.
function mark(type, data, channels) {
  const update = Object.fromEntries(
    Object.entries(channels).map(([name, value]) => [
      name,
      typeof value === "object" && !Array.isArray(value) ? value : { value },
    ]),
  );
  return { type, ...(data && { from: { data } }), encode: { update } };
}

// bars: { from, to, share }; rules: { name, value }, in ascending order.
function histogramFigure({ bars, rules, logarithmic, label, unit, noun }, width) {
  const edges = bars.flatMap((bar) => [bar.from, bar.to]);
  if (bars.length < 4) edges.push(edges[0] + 5 * (edges[1] - edges[0]));
  const tallest = most(bars.map((bar) => bar.share));
  const y = linearAxis("y", `share of ${noun}s`, [tallest * 1.2], "share", { nice: false });
  if (tallest > 0.8) y.guide.values = [0, 0.25, 0.5, 0.75, 1];
  const x = logarithmic
    ? logAxis("x", label, edges, tickStyle(unit))
    : linearAxis("x", label, edges, tickStyle(unit), { zero: false, nice: false, padding: 12 });
  x.guide.grid = false;
  if (!logarithmic && bars.every((bar) => bar.whole)) x.guide.tickMinStep = 1;
  // The first label goes left of its rule and the second right, where there is room.
  const flipped = "(datum.row ? scale('x', datum.value) + datum.room > width : scale('x', datum.value) > datum.room)";
  return {
    height: plotHeight(width),
    axes: [x, y],
    data: {
      bars: bars.filter((bar) => bar.share > 0),
      rules: rules.map((rule, row) => ({ ...rule, row, room: textWidth(rule.name, SMALL_FONT) + 6 })),
    },
    marks: [
      // However rare a value was, it shows.
      mark("rect", "bars", {
        x: onX("from", 0.4),
        x2: onX("to", -0.4),
        fill: PALE_BLUE,
        stroke: BLUE,
        strokeWidth: 0.5,
        y: { signal: "min(scale('y', datum.share), height - 2)" },
        y2: { signal: "height" },
      }),
      mark("rule", "rules", {
        x: onX("value"),
        y: { signal: "datum.row * 13" },
        y2: { signal: "height" },
        stroke: INK,
        strokeDash: [3, 2],
      }),
      mark("text", "rules", {
        x: onX("value"),
        y: { signal: "datum.row * 13 + 1" },
        text: { field: "name" },
        baseline: "top",
        align: { signal: `${flipped} ? 'right' : 'left'` },
        dx: { signal: `${flipped} ? -4 : 4` },
      }),
    ],
  };
}

// curves: { name, points: [{ x, y, low, high }] }. With `names`, each x is an index into them.
// landmarks: { name, x }.
function curvesFigure({ curves, names, landmarks, parameter, binary, label, unit }, width) {
  const points = curves.flatMap((curve, series) => curve.points.map((point) => ({ ...point, series })));
  const legend = curves.map((curve) => shorten(curve.name, width - 100, FONT));
  const styled = (scale) => ({ scale, field: "series" });
  const line = { x: onX("x"), y: onY("y"), defined: { signal: "datum.y != null" } };
  const dodged = onX(
    "x",
    names
      ? {
          signal: `(datum.series - ${(curves.length - 1) / 2}) * min(7, 0.7 * width / ${names.length * curves.length})`,
        }
      : 0,
  );
  const measured = points.filter((point) => point.y != null);
  const dense = most(curves.map((curve) => curve.points.length)) > width / 14;
  return {
    height: plotHeight(width),
    axes: [
      names
        ? namesAxis("x", parameter, names, width)
        : logAxis(
            "x",
            parameter,
            points.map((point) => point.x),
            binary ? "binary" : "count",
          ),
      logAxis(
        "y",
        label,
        measured.flatMap((point) => [point.y, point.low, point.high]),
        tickStyle(unit),
      ),
    ],
    signals: { legend },
    data: { points, measured, landmarks },
    scales: Object.entries(CURVE_STYLES).map(([name, range]) => ({
      name,
      type: "ordinal",
      domain: curves.map((_, i) => i),
      range,
    })),
    legends:
      curves.length < 2
        ? []
        : [
            {
              fill: "stroke",
              shape: "shape",
              orient: "bottom",
              direction: "horizontal",
              symbolSize: 50,
              symbolStrokeWidth: 0,
              columns: Math.max(1, Math.floor((width - 70) / (most(legend.map((name) => textWidth(name, FONT))) + 26))),
              encode: labelled("legend[datum.value]"),
            },
          ],
    marks: [
      mark("rule", "landmarks", { x: onX("x"), y: 0, y2: { signal: "height" }, stroke: FAINT_INK, strokeDash: [2, 3] }),
      mark("text", "landmarks", { x: onX("x", -3), y: 2, text: { field: "name" }, align: "right", baseline: "top" }),
      // Between names there is nothing to interpolate: each point has a bar, and no line.
      names
        ? mark("rule", "measured", { x: dodged, y: onY("low"), y2: onY("high"), stroke: styled("stroke") })
        : {
            type: "group",
            from: { facet: { name: "curve", data: "points", groupby: "series" } },
            marks: [
              mark("area", "curve", {
                ...line,
                y: onY("low"),
                y2: onY("high"),
                fill: styled("stroke"),
                fillOpacity: 0.22,
              }),
              mark("line", "curve", {
                ...line,
                stroke: styled("stroke"),
                strokeDash: styled("strokeDash"),
                strokeWidth: 1.4,
              }),
            ],
          },
      mark("symbol", "measured", {
        x: dodged,
        y: onY("y"),
        shape: styled("shape"),
        fill: styled("stroke"),
        size: dense ? 16 : 38,
      }),
    ],
  };
}

// rows: { name, ... }, one under another, each with its name at the left.
function listing(rows, x, width, marks) {
  return {
    height: Math.max(rows.length, 2) * ROW_HEIGHT,
    axes: [
      x,
      namesAxis(
        "y",
        null,
        rows.map((row) => row.name),
        width,
      ),
    ],
    data: { rows: rows.map((row, index) => ({ ...row, index })) },
    marks,
  };
}

// rows: { name, value, text }.
function barsFigure({ rows, label, style }, width) {
  const x = linearAxis(
    "x",
    label,
    rows.map((row) => row.value),
    style,
  );
  x.guide.tickCount = width < 400 ? 3 : 5;
  return listing(rows, x, width, [
    mark("rect", "rows", {
      x: { scale: "x", value: 0 },
      x2: onX("value"),
      yc: onY("index"),
      height: 12,
      fill: PALE_BLUE,
    }),
    mark("text", "rows", {
      x: { signal: "scale('x', max(datum.value, 0)) + 3" },
      y: onY("index"),
      text: { field: "text" },
      baseline: "middle",
    }),
  ]);
}

// rows: { name, value, low, high, sure }. A bar far longer than the rest stops at the edge, with no cap.
function intervalsFigure({ rows, label }, width) {
  const bounds = rows.flatMap((row) => [row.low, row.high]).filter(Number.isFinite);
  const typical = bounds.map(Math.abs).sort((a, b) => a - b)[bounds.length >> 1] ?? 0;
  const reach = 2 * Math.max(typical, most(rows.map((row) => Math.abs(row.value))));
  const values = [...rows.map((row) => row.value), ...bounds.map((bound) => Math.max(-reach, Math.min(bound, reach)))];
  const x = linearAxis("x", label, values, "change", { nice: false, padding: 8 });
  x.guide.tickCount = width < 400 ? 3 : 5;
  const end = (field) => ({
    signal: `clamp(scale('x', clamp(isValid(datum.${field}) ? datum.${field} : datum.value, -1e30, 1e30)), 0, width)`,
  });
  const cap = (field) =>
    mark("rule", "rows", {
      x: end(field),
      y: onY("index", -3),
      y2: onY("index", 3),
      stroke: BLUE,
      opacity: { signal: `inrange(scale('x', datum.${field}), [0, width]) ? 1 : 0` },
    });
  return listing(rows, x, width, [
    mark("rule", null, { x: { scale: "x", value: 0 }, y: 0, y2: { signal: "height" }, stroke: INK }),
    mark("rule", "rows", { x: end("low"), x2: end("high"), y: onY("index"), stroke: BLUE, strokeWidth: 1.4 }),
    cap("low"),
    cap("high"),
    mark("symbol", "rows", {
      x: onX("value"),
      y: onY("index"),
      size: 44,
      stroke: BLUE,
      strokeWidth: 1.2,
      fill: { signal: `datum.sure ? '${BLUE}' : 'white'` },
    }),
  ]);
}

// members: { number, value }; `top` is the number of the one that stands out.
function spreadFigure({ members, top, noun, mean, label, unit }, width) {
  const values = members.map((member) => member.value);
  const numbers = members.map((member) => member.number);
  const slots = most(numbers) - least(numbers) + 1;
  const x = linearAxis("x", noun, numbers, "whole", {
    zero: false,
    nice: false,
    domain: [least(numbers) - 0.6, most(numbers) + 0.6],
  });
  x.guide.grid = false;
  const fill = { signal: `datum.number == top ? '${BLUE}' : '${PALE_BLUE}'` };
  return {
    height: plotHeight(width),
    axes: [x, linearAxis("y", label, values, tickStyle(unit))],
    signals: { top, mean, slots },
    data: { members },
    marks: [
      slots > 64
        ? mark("symbol", "members", {
            x: onX("number"),
            y: onY("value"),
            fill,
            size: { signal: "datum.number == top ? 40 : 9" },
          })
        : mark("rect", "members", {
            xc: onX("number"),
            width: { signal: "min(0.7 * width / slots, 40)" },
            y: onY("value"),
            y2: { scale: "y", value: 0 },
            fill,
          }),
      mark("rule", null, {
        x: 0,
        x2: { signal: "width" },
        y: { scale: "y", signal: "mean" },
        stroke: INK,
        strokeDash: [3, 2],
      }),
    ],
  };
}

// Gives each point in turn the first place beside it that is free. Vega's own needs a canvas.
function placeLabels(points, side) {
  const crowding = ({ x, y }) => -least(points.map((point) => Math.hypot(point.x - x, point.y - y)));
  const diagonal = [0.9, 0.7, 0.5, 0.3, 0.1]
    .map((share) => ({ name: "y = x", x: share * side, y: (1 - share) * side }))
    .reduce((a, b) => (crowding(b) < crowding(a) ? b : a));
  const taken = points.map(({ x, y }) => ({ left: x - 3, right: x + 3, top: y - 3, bottom: y + 3 }));
  const overlap = (a, b) => a.left < b.right && a.right > b.left && a.top < b.bottom && a.bottom > b.top;
  const free = (box) =>
    box.left >= 0 &&
    box.right <= side &&
    box.top >= -4 &&
    box.bottom <= side &&
    !taken.some((other) => overlap(box, other));
  return [diagonal, ...points.slice(0, 40)].flatMap(({ x, y, name }) => {
    const text = shorten(name, side * 0.5, SMALL_FONT);
    const width = textWidth(text, SMALL_FONT);
    const sides = side - y > x ? [-1, 1] : [1, -1]; // away from the diagonal, if there is room
    const box =
      sides
        .flatMap((sign) =>
          [2, 8, -5].map((dy) => {
            const [left, middle] = [sign > 0 ? x + 6 : x - 6 - width, y + dy * sign];
            return {
              text,
              left,
              right: left + width,
              top: middle - 5,
              bottom: middle + 5,
              x: x + 6 * sign,
              y: middle,
              sign,
            };
          }),
        )
        .find(free) ??
      (name === "y = x" && { text, x, y: y + 8, sign: 1 });
    if (box) taken.push(box);
    return box || [];
  });
}

// points: { name, x, y }, those that most need a label first.
function scatterFigure({ points, labels, unit }) {
  const values = points.flatMap((point) => [point.x, point.y]);
  const wide = most(values) > 20 * least(values.filter((value) => value > 0));
  const axis = (name, i) =>
    (wide ? logAxis : linearAxis)(name, labels[i], wide ? values : [...values, most(values) * 1.04], tickStyle(unit));
  return {
    axes: ["x", "y"].map(axis),
    data: { points, labels: [] },
    annotate: (view) =>
      placeLabels(
        points.map(({ name, x, y }) => ({ name, x: view.scale("x")(x), y: view.scale("y")(y) })),
        view.width(),
      ),
    marks: [
      mark("rule", null, {
        x: 0,
        y: { signal: "height" },
        x2: { signal: "width" },
        y2: 0,
        stroke: FAINT_INK,
        strokeDash: [4, 3],
      }),
      mark("symbol", "points", {
        x: onX("x"),
        y: onY("y"),
        fill: BLUE,
        fillOpacity: 0.8,
        size: points.length > 200 ? 10 : 36,
      }),
      mark("text", "labels", {
        x: { field: "x" },
        y: { field: "y" },
        text: { field: "text" },
        baseline: "middle",
        align: { signal: "datum.sign > 0 ? 'left' : 'right'" },
      }),
    ],
  };
}
