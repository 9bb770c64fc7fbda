// A table that sorts, folds where its rows have children, and grows as it is scrolled.

const ROWS_AT_ONCE = 150;
const collator = new Intl.Collator("en", { numeric: true });

// A column is { title, value(row), show(row), text }: `value` sorts it, and is shown unless `show` is given.
const textColumn = (title, value, show) => ({ title, value, show, text: true });
const numberColumn = (title, value, format = amount) => ({ title, value, show: (row) => format(value(row)) });

function ordered(rows, { column, descending }) {
  if (!column) return rows;
  const compare = column.text ? collator.compare : (a, b) => (a > b) - (a < b);
  return rows
    .map((row) => [column.value(row), row])
    .sort(([a], [b]) => (a == null) - (b == null) || compare(a, b) * (descending ? -1 : 1))
    .map(([, row]) => row);
}

// `state` outlives the table, so that its order and folds survive a change of its columns.
function table(columns, rows, { state = {}, childrenOf = () => [], onSelect } = {}) {
  state.folded ??= new Set();
  const body = element("tbody");
  const headings = columns.map((column) =>
    element(
      `th.${column.text ? "text" : ""}`,
      { scope: "col" },
      element("button", { onclick: () => sortBy(column), title: column.detail ?? "" }, column.title),
    ),
  );
  const box = element(
    "div.table",
    { onscroll: () => box.scrollTop + 2 * box.clientHeight > box.scrollHeight && grow() },
    element("table", {}, element("thead", {}, element("tr", {}, headings)), body),
  );
  let lines = [];

  function sortBy(column) {
    state.descending = state.title === column.title ? !state.descending : !column.text;
    state.title = column.title;
    refresh();
  }

  function fold(row, event) {
    event.stopPropagation();
    if (!state.folded.delete(row)) state.folded.add(row);
    refresh(body.rows.length);
  }

  function select(row, line) {
    body.querySelector(".selected")?.classList.remove("selected");
    line.classList.add("selected");
    onSelect((state.selected = row));
  }

  function lineOf([row, depth]) {
    const cells = columns.map((column) =>
      element(`td.${column.text ? "text" : ""}`, {}, (column.show ?? column.value)(row)),
    );
    const line = element(`tr.${row === state.selected ? "selected" : ""}`, {}, cells);
    if (!onSelect) return line;
    const open = !state.folded.has(row);
    cells[0].style.setProperty("--depth", depth);
    cells[0].prepend(
      childrenOf(row).length
        ? element("button.fold", { onclick: (event) => fold(row, event), ariaExpanded: open, ariaLabel: "Fold" })
        : element("span.fold"),
    );
    return Object.assign(line, {
      tabIndex: 0,
      onclick: () => select(row, line),
      onkeydown: (event) => event.key === "Enter" && event.target === line && select(row, line),
    });
  }

  function grow(count = ROWS_AT_ONCE) {
    body.append(...lines.slice(body.rows.length, body.rows.length + count).map(lineOf));
  }

  function refresh(count = 0) {
    const order = { column: columns.find(({ title }) => title === state.title), descending: state.descending };
    const visit = (siblings, depth) =>
      ordered(siblings, order).forEach((row) => {
        lines.push([row, depth]);
        if (!state.folded.has(row)) visit(childrenOf(row), depth + 1);
      });
    headings.forEach((heading, i) => {
      heading.ariaSort = columns[i] !== order.column ? null : order.descending ? "descending" : "ascending";
    });
    lines = [];
    visit(rows, 0);
    fill(body);
    grow(Math.max(count, ROWS_AT_ONCE));
  }

  refresh();
  requestAnimationFrame(() => {
    const line = body.querySelector(".selected");
    if (line) box.scrollTop = line.offsetTop - box.clientHeight * 0.75;
  });
  return box;
}

// A number with the share of time that it ran, or "n/a" with the reason.
function reading(value, unit, { reason, running }) {
  if (value == null) return element("span.null", { title: reason ?? "" }, "n/a");
  return [
    running < 1 &&
      element("span.badge", { title: "Multiplexed: scaled up from this share of the time" }, runningShare(running)),
    amount(value, unit),
  ];
}
