#include "report/comparison_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "report/grid.h"

static const struct {
	const char *word, *text;
} verdicts[] = {
	[VERDICT_PASS] = { "pass", "The gate passes" },
	[VERDICT_FAIL] = { "FAIL", "The gate fails: a change is past its limit" },
	[VERDICT_UNDECIDED] = { "undecided",
				"The gate is undecided: there are too few runs for this much variation" },
	[VERDICT_MISSING] = { "missing", "The gate cannot decide: a region is missing" },
	[VERDICT_NULL] = { "no number",
			   "The gate cannot decide: an event has no number to compare" },
	[VERDICT_BROKEN] = { "broken", "The gate cannot decide: a run failed" },
	[VERDICT_INCOMPLETE] = { "incomplete",
				 "The gate cannot decide: the results are incomplete, or did not count the same calls" },
};

const char *verdict_word(const struct change *change)
{
	return change->gated ? verdicts[change->verdict].word : nullptr;
}

const char *verdict_text(enum verdict verdict)
{
	return verdicts[verdict].text;
}

static char *percent_text(double fraction)
{
	double percent = 100 * fraction, size = fabs(percent);
	if (!isfinite(percent))
		return xstrdup(isnan(percent) ? "n/a" : "+inf");
	if (size < 1e-10)
		return xstrdup("0%");
	return size < 0.095 ? xasprintf("%+.2g%%", percent)
			    : xasprintf("%+.*f%%", size < 0.995 ? 2 : size < 999.5, percent);
}

static void add_value(struct grid *grid, const struct runs *runs, const char *unit)
{
	AUTO_FREE char *amount = amount_text(runs->mean, unit);
	if (runs->running < 1)
		grid_cell(grid, "%s (ran %.0f%%)", amount, floor(100 * runs->running));
	else
		grid_cell(grid, "%s", amount);
}

static void add_row(struct grid *grid, const struct comparison *comparison,
		    const struct change *change)
{
	grid_cell(grid, "%s", change->region);
	grid_cell(grid, "%s%s%s", change->measure, *change->basis ? " " : "", change->basis);
	add_value(grid, &change->a, change->unit);
	add_value(grid, &change->b, change->unit);
	grid_take(grid, percent_text(change->change));
	AUTO_FREE char *low = percent_text(change->low), *high = percent_text(change->high);
	if (isnan(change->low) || change->exact)
		grid_cell(grid, change->exact ? "exact" : "n/a");
	else if (comparison->simulated &&
		 (change->a.values.count < 2 || change->b.values.count < 2))
		grid_cell(grid, "one run");
	else
		grid_cell(grid, "%s to %s", low, high);
	if (change->gated)
		grid_cell(grid, "%s (limit %+g%%)", verdict_word(change), 100 * change->limit);
	else
		grid_cell(grid, "%s",
			  !change->significant ? ""
			  : change->change > 0 ? "higher"
					       : "lower");
}

static void print_changes(const struct comparison *comparison, const struct style *style, FILE *out)
{
	CLEANUP(grid_finish) struct grid grid = { .keys = 2 };
	AUTO_FREE char *interval = xasprintf("%g%% interval", 100 * comparison->confidence);
	const char *titles[] = { "region", "event", "A", "B", "change", interval, "verdict" };
	for (size_t i = 0; i < LENGTH(titles); i++)
		grid_column(&grid, titles[i], i >= 2 && i + 1 < LENGTH(titles));
	bool has_remarks = false;
	EACH(change, comparison->changes)
		has_remarks |= *change->remarks;
	if (has_remarks)
		grid_column(&grid, "remarks", false);
	EACH(change, comparison->changes) {
		add_row(&grid, comparison, change);
		if (has_remarks)
			grid_cell(&grid, "%s", change->remarks);
	}
	style->grid(&grid, out);
	fputc('\n', out);
}

static void print_differences(const struct comparison *comparison, const struct style *style,
			      FILE *out)
{
	CLEANUP(grid_finish) struct grid grid = { 0 };
	grid_column(&grid, "setting that differs", false);
	grid_column(&grid, "A", false);
	grid_column(&grid, "B", false);
	EACH(difference, comparison->differences) {
		grid_cell(&grid, "%s", difference->setting);
		grid_cell(&grid, "%s", difference->a ?: "(none)");
		grid_cell(&grid, "%s", difference->b ?: "(none)");
	}
	style->grid(&grid, out);
	fputc('\n', out);
}

void comparison_print_qualifiers(const struct comparison *comparison, bool with_remarks,
				 const struct style *style, FILE *out)
{
	CLEANUP(strings_finish) struct strings lines = {};
	if (comparison->differences.count)
		print_differences(comparison, style, out);
	EACH(change, comparison->changes) {
		if (change->reason)
			strings_take(&lines, xasprintf("n/a: %s", change->reason));
		if (with_remarks && *change->remarks)
			strings_take(&lines, xasprintf("%s: %s", change->region, change->remarks));
	}
	strings_sort_unique(&lines);
	EACH(line, lines)
		style->paragraph(*line, out);
	EACH(note, comparison->notes)
		style->paragraph(*note, out);
}

void comparison_print(const struct comparison *comparison, const struct style *style, FILE *out)
{
	size_t a = 0, b = 0;
	EACH(change, comparison->changes) {
		a = MAX(a, change->a.values.count);
		b = MAX(b, change->b.values.count);
	}
	AUTO_FREE char *heading =
		a || b ? xasprintf("A is %s (%zu run%s); B is %s (%zu run%s).", comparison->name_a,
				   a, a == 1 ? "" : "s", comparison->name_b, b, b == 1 ? "" : "s")
		       : xasprintf("A is %s; B is %s.", comparison->name_a, comparison->name_b);
	style->paragraph(heading, out);
	if (style != &style_markdown)
		fputc('\n', out);
	if (comparison->changes.count)
		print_changes(comparison, style, out);
	comparison_print_qualifiers(comparison, false, style, out);
	AUTO_FREE char *verdict = xasprintf("%s.", verdict_text(comparison->verdict));
	if (comparison->gated)
		style->paragraph(verdict, out);
}

void comparison_print_csv(const struct comparison *comparison, FILE *out)
{
	static const char *const texts[] = {
		"region", "event", "unit", "basis", "verdict", "reason"
	};
	static const char *const numbers[] = {
		"a",	 "b",	   "change", "low",	  "high",
		"limit", "runs_a", "runs_b", "running_a", "running_b"
	};
	CLEANUP(grid_finish) struct grid grid = { 0 };
	for (size_t i = 0; i < LENGTH(texts); i++)
		grid_column(&grid, texts[i], false);
	for (size_t i = 0; i < LENGTH(numbers); i++)
		grid_column(&grid, numbers[i], true);
	grid_column(&grid, "remarks", false);
	EACH(change, comparison->changes) {
		const char *words[] = { change->region, change->measure,      change->unit,
					change->basis,	verdict_word(change), change->reason };
		const double values[] = { change->a.mean,
					  change->b.mean,
					  change->change,
					  change->low,
					  change->high,
					  change->limit,
					  (double)change->a.values.count,
					  (double)change->b.values.count,
					  change->a.running,
					  change->b.running };
		for (size_t i = 0; i < LENGTH(words); i++)
			grid_cell(&grid, "%s", words[i] ?: "");
		for (size_t i = 0; i < LENGTH(values); i++)
			grid_take(&grid,
				  isnan(values[i]) ? xstrdup("") : xasprintf("%.15g", values[i]));
		grid_cell(&grid, "%s", change->remarks);
	}
	grid_print_csv(&grid, out);
}
