/* The sections on how a region varies from run to run and from rank to rank. */
#include "results/spread.h"
#include "report/page.h"

static void add_variation(struct page *page, struct grid *grid, const struct region *region,
			  size_t index)
{
	const struct quantity *quantity = quantity_at(page->result, index);
	CLEANUP(distribution_finish) struct distribution sums = { 0 };
	EACH(run, region->runs) {
		if (counter_at(run, index)->reason) {
			page_sum(page, grid, run, index);
			return;
		}
		distribution_add(&sums, counter_at(run, index)->sum, 1);
	}
	AUTO_FREE char *mean = amount_text(quantity_amount(quantity, sums.mean), quantity->unit);
	double percent = sums.mean ? 100 * distribution_stddev(&sums) / sums.mean : 0;
	page_figure(page, grid, xasprintf("%s ±%4.*f%%", mean, percent < 99.95, percent),
		    counter_running(counter_at(&region->all, index)));
}

void section_runs(struct page *page)
{
	size_t first = !page_shows(page, 0);
	CLEANUP(grid_finish) struct grid grid = { 0 };
	page_key_columns(page, &grid);
	grid_column(&grid, "runs", true);
	page_event_columns(page, &grid, first);
	EACH(row, page->rows.list) {
		const struct region *region = row->region;
		if (row->tally != &region->all || region->runs.count < 2)
			continue;
		page_key_cells(page, &grid, row);
		grid_amount(&grid, (double)region->runs.count, NULL);
		for (size_t i = first; i <= page->result->events.count; i++)
			add_variation(page, &grid, region, i);
	}
	page_grid(page, &grid, "Mean of a run, ± the standard deviation between runs:");
}

void section_ranks(struct page *page)
{
	static const char *const titles[] = { "ranks", "min", "mean", "max", "max/mean" };
	size_t index = !page_shows(page, 0);
	const struct quantity *quantity = quantity_at(page->result, index);
	CLEANUP(grid_finish) struct grid grid = { 0 };
	page_key_columns(page, &grid);
	for (size_t i = 0; i < LENGTH(titles); i++)
		grid_column(&grid, titles[i], true);
	grid_column(&grid, "slowest", false);

	bool several = false;
	EACH(row, page->rows.list) {
		struct spread ranks;
		if (row->tally != &row->region->all ||
		    !spread_of(row->region, (int)index - 1, &ranks))
			continue;
		several |= ranks.ranks > 1;
		page_key_cells(page, &grid, row);
		grid_amount(&grid, (double)ranks.ranks, NULL);
		const double figures[] = { (double)ranks.min, ranks.mean, (double)ranks.max };
		for (size_t i = 0; i < LENGTH(figures); i++)
			page_figure(
				page, &grid,
				amount_text(quantity_amount(quantity, figures[i]), quantity->unit),
				counter_running(counter_at(row->tally, index)));
		grid_cell(&grid, "%.2f", ranks.mean ? (double)ranks.max / ranks.mean : 1);
		grid_take(&grid, part_label(&(struct part){ ranks.highest->rank, -1, -1, -1,
							    ranks.highest->host }));
	}
	AUTO_FREE char *title = page_title(page, index);
	AUTO_FREE char *caption = xasprintf("Spread of %s across ranks:", title);
	if (several)
		page_grid(page, &grid, caption);
}
