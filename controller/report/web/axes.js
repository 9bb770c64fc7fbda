// Scales and their ticks. An axis is { scale, guide, title }, in Vega's terms.

const tickStyle = (unit) => (unit === "ns" ? "time" : "count");

function axisOf(name, title, scale, guide) {
  return {
    title,
    scale: { name, range: name === "x" ? "width" : "height", ...scale },
    guide: { scale: name, orient: name === "x" ? "bottom" : "left", ...guide },
  };
}

const labelled = (signal) => ({ labels: { update: { text: { signal } } } });
const numbered = (style) => ({ grid: true, labelOverlap: "greedy", encode: labelled(`tick(datum.value, '${style}')`) });

function linearAxis(name, title, values, style, scale = {}) {
  const [low, high] = [least(values), most(values)];
  const domain = low === 0 && high === 0 ? [0, style === "change" ? 0.01 : 1] : [low, high];
  const whole = style !== "share" && style !== "change" && values.every(Number.isInteger);
  return axisOf(
    name,
    title,
    { type: "linear", domain, zero: true, nice: 5, ...scale },
    { ...numbered(style), tickCount: 5, ...(whole && { tickMinStep: 1 }) },
  );
}

// The closest-spaced round numbers of which at most seven lie in the range.
function logTicks(low, high, style) {
  const base = style === "binary" ? 2 : 10;
  const first = Math.floor(Math.log(low) / Math.log(base)) - 1;
  const powers = Array.from({ length: Math.log(high / low) / Math.log(base) + 4 }, (_, i) => first + i);
  const power = (exponent) => (base === 2 ? 2 ** exponent : Number(`1e${exponent}`));
  const ladder = (stride, multiples) =>
    powers
      .filter((exponent) => exponent % stride === 0)
      .flatMap((exponent) => multiples.map((multiple) => +(multiple * power(exponent)).toPrecision(15)))
      .filter((value) => value >= low && value <= high);
  const fine =
    base === 10
      ? [
          [1, 1.5, 2, 3, 4, 5, 6, 8],
          [1, 2, 5],
          [1, 3],
        ]
      : [];
  return (
    [
      ...fine.map((multiples) => ladder(1, multiples)),
      ...[1, 2, 3, 4, 5, 10].map((stride) => ladder(stride, [1])),
    ].find((ticks) => ticks.length <= 7) ?? [low, high]
  );
}

// Zero has no logarithm. It gets a place just under the least other value, unless the others lie
// so close together that a linear axis serves.
function logAxis(name, title, values, style) {
  const positive = values.filter((value) => value > 0);
  const span = most(positive) / least(positive);
  if (least(values) < 0 || (least(values) === 0 && !(span >= 10))) return linearAxis(name, title, values, style);
  const margin = Math.max(span ** 0.04, Math.sqrt(2.5 / span));
  const [low, high] = [least(positive) / margin, most(positive) * margin];
  const ticks = logTicks(low, high, style);
  if (positive.length === values.length)
    return axisOf(name, title, { type: "log", domain: [low, high] }, { ...numbered(style), values: ticks });
  return axisOf(
    name,
    title,
    { type: "symlog", constant: low / span ** 0.08, domain: [0, high] },
    { ...numbered(style), values: [0, ...ticks] },
  );
}

// A row, or a column, for each name. The values on it are indices into the names.
function namesAxis(name, title, all, width) {
  const names = all.map((text) => shorten(text, name === "y" ? width * 0.42 : 80, FONT));
  const crowded = (most(names.map((text) => textWidth(text, FONT))) + 6) * names.length > width - 80;
  const style =
    name === "y"
      ? { ticks: false, domain: false, labelPadding: 6 }
      : crowded && {
          labelAngle: -90,
          labelAlign: "right",
          labelBaseline: "middle",
          labelOverlap: "greedy",
          labelSeparation: 0,
        };
  const scale = { type: "point", padding: 0.6, domain: names.map((_, i) => i) };
  return { ...axisOf(name, title, scale, { encode: labelled("names[datum.value]"), ...style }), names };
}
