// Builds the page from the report that it carries.

{
  const report = openReport(JSON.parse(document.getElementById("report").textContent));
  const { title, facts, body } = { result: resultPage, correlation: correlationPage, comparison: comparisonPage }[
    report.kind
  ](report);
  document.title = `${title} · perfroi`;
  fill(
    document.querySelector("main"),
    element(
      "header",
      {},
      element("p.kind", {}, `perfroi ${report.kind}`),
      element("h1", {}, title),
      element(
        "p.facts",
        {},
        facts.filter(Boolean).map((fact) => element("span", {}, fact)),
      ),
    ),
    body,
    element("footer", {}, `Written by perfroi ${report.version}. Plots by Vega.`),
  );
}
