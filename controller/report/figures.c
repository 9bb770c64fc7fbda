/* The main section: each row's sums and metrics, or its statistics. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/page.h"
#include "results/metrics.h"
#include "results/remarks.h"

static char *remarks_on(struct page *page, const struct row *row)
{
	const struct tally *tally = row->tally;
	char *remarks = tally_format_remarks(page->result, row->region, tally, true);
	if (tally->unclosed)
		page_legend(
			page,
			"unclosed: still open, and counted up to the last reading; left out of the statistics.");
	if (tally->overlapped)
		page_legend(
			page,
			"overlapped: open at the same time, and counted once; left out of the statistics.");
	if (tally->unsynchronised)
		page_legend(
			page,
			"unsynchronised: the program did not wait for its acks, so the region's edges are not exact.");
	if (strstr(remarks, "marks "))
		page_legend(
			page,
			page->result->net
				? "marks N% taken off: the marks were this much of the time as measured. The more they were, the rougher is every net figure of the row."
				: "marks N%: the marks' own cost is over 5% of this region. Mark larger pieces of work, leave inner regions out with --exclude, or see 'perfroi report --net'.");
	return remarks;
}

static bool has_remarks(struct page *page)
{
	EACH(row, page->rows.list) {
		if (page->view->per_work && !row->tally->work)
			continue;
		AUTO_FREE char *remarks = remarks_on(page, row);
		if (*remarks)
			return true;
	}
	return false;
}

struct metric_columns {
	const struct derived **items;
	size_t count;
};

/* The optional columns of the sums: each is shown if some row has something in it. */
struct extras {
	bool time, mean, remarks;
	struct metric_columns metrics, per_work;
};

static struct extras extras_of(struct page *page, const struct derivations *derivations)
{
	const struct result *result = page->result;
	struct extras extras = { .time = page_shows(page, 0), .remarks = has_remarks(page) };
	EACH(row, page->rows.list)
		extras.mean |= extras.time && row->tally->calls > 1;
	EACH(derived, *derivations) {
		bool per_work = formula_reads_work(derived->formula), asked = false, known = false,
		     telling = false;
		EACH(own, result->metrics)
			asked |= !strcmp(own->formula, derived->metric.formula);
		for (size_t i = 0; !telling && i < page->rows.list.count; i++) {
			const struct tally *tally = page->rows.list.items[i].tally;
			double value = formula_value(derived->formula, result, tally);
			known |= !isnan(value);
			telling = per_work ? value > 0 : known;
		}
		if (asked || telling)
			*APPEND(*(per_work && known ? &extras.per_work : &extras.metrics)) =
				derived;
	}
	return extras;
}

static void add_metric_columns(struct grid *grid, const struct metric_columns *metrics)
{
	EACH(derived, *metrics)
		grid_column(grid, (*derived)->metric.name, true);
}

static void add_metrics(struct page *page, struct grid *grid, const struct metric_columns *metrics,
			const struct tally *tally)
{
	EACH(derived, *metrics) {
		double value = formula_value((*derived)->formula, page->result, tally);
		if (isnan(value))
			grid_cell(grid, "-");
		else
			page_figure(page, grid, ratio_text(value, (*derived)->metric.unit),
				    formula_running((*derived)->formula, page->result, tally));
	}
}

static void print_sums(struct page *page, const struct extras *extras)
{
	const struct result *result = page->result;
	CLEANUP(grid_finish) struct grid grid = { 0 };
	page_key_columns(page, &grid);
	grid_column(&grid, "calls", true);
	if (extras->time)
		grid_column(&grid, "time", true);
	if (extras->mean)
		grid_column(&grid, "time/call", true);
	page_event_columns(page, &grid, 1);
	add_metric_columns(&grid, &extras->metrics);
	if (extras->remarks)
		grid_column(&grid, "remarks", false);

	EACH(row, page->rows.list) {
		page_key_cells(page, &grid, row);
		grid_amount(&grid, (double)row->tally->calls, NULL);
		if (extras->time)
			page_sum(page, &grid, row->tally, 0);
		if (extras->mean) {
			double figures[STATS];
			row_statistics(row, result, 0, page->view, figures);
			grid_take(&grid, ratio_text(figures[STAT_MEAN], time_quantity.unit));
		}
		for (size_t i = 1; i <= result->events.count; i++)
			page_sum(page, &grid, row->tally, i);
		add_metrics(page, &grid, &extras->metrics, row->tally);
		if (extras->remarks)
			grid_take(&grid, remarks_on(page, row));
	}
	page_grid(page, &grid, NULL);
}

/* For a table that may leave a region's parent out: the row has its whole path. */
static struct row flattened(const struct row *row)
{
	return (struct row){ row->region, row->tally, row->part, row->run };
}

static void print_per_work(struct page *page, const struct metric_columns *metrics)
{
	CLEANUP(grid_finish) struct grid grid = { 0 };
	page_key_columns(page, &grid);
	grid_column(&grid, "work", true);
	add_metric_columns(&grid, metrics);
	EACH(row, page->rows.list) {
		if (!row->tally->work)
			continue;
		struct row named = flattened(row);
		page_key_cells(page, &grid, &named);
		grid_amount(&grid, (double)row->tally->work, NULL);
		add_metrics(page, &grid, metrics, row->tally);
	}
	page_grid(page, &grid, NULL);
}

void section_sums(struct page *page)
{
	CLEANUP(derivations_finish) struct derivations derivations;
	derivations_init(&derivations, page->result);
	struct extras extras = extras_of(page, &derivations);
	print_sums(page, &extras);
	print_per_work(page, &extras.per_work);
	free(extras.metrics.items);
	free(extras.per_work.items);
}

void section_statistics(struct page *page)
{
	const struct result *result = page->result;
	const struct view *view = page->view;
	bool remarks = has_remarks(page);
	size_t first = !page_shows(page, 0);
	CLEANUP(grid_finish) struct grid grid = { 0 };
	page_key_columns(page, &grid);
	grid_column(&grid, "event", false);
	grid.keys++;
	grid_column(&grid, view->per_work ? "work" : "calls", true);
	grid_column(&grid, "sum", true);
	for (size_t i = 0; i < STATS; i++)
		grid_column(&grid, statistic_names[i], true);
	if (remarks)
		grid_column(&grid, "remarks", false);

	EACH(row, page->rows.list) {
		struct row named = view->cutoff || view->per_work ? flattened(row) : *row;
		size_t start = grid.cells.count;
		for (size_t i = first; i <= result->events.count; i++) {
			double figures[STATS];
			if ((view->per_work && !row->tally->work) ||
			    !row_statistics(row, result, i, view, figures))
				continue;
			bool leads = grid.cells.count == start;
			if (leads)
				page_key_cells(page, &grid, &named);
			for (size_t key = 1; !leads && key < grid.keys; key++)
				grid_cell(&grid, "%s", "");
			grid_take(&grid, page_title(page, i));
			grid_amount(&grid,
				    (double)(view->per_work ? row->tally->work : row->tally->calls),
				    NULL);
			page_sum(page, &grid, row->tally, i);
			for (size_t j = 0; j < STATS; j++)
				grid_take(&grid,
					  (view->per_work || j == STAT_MEAN || j == STAT_STDDEV
						   ? ratio_text
						   : amount_text)(figures[j],
								  quantity_at(result, i)->unit));
			if (remarks)
				grid_take(&grid, leads ? remarks_on(page, row) : xstrdup(""));
		}
	}
	page_grid(
		page, &grid,
		view->per_work
			? "For each unit of work, as a call's figure over the mean work of a call:"
			: "For each call:");
	if (!grid.cells.count)
		page_say(page, "Every figure is under the cut-off.");
}
