#include "report/page.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "results/remarks.h"

void page_say(struct page *page, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	page->style->paragraph(text, page->out);
}

void page_grid(struct page *page, const struct grid *grid, const char *caption)
{
	if (!grid->cells.count)
		return;
	if (caption)
		page_say(page, "%s", caption);
	page->style->grid(grid, page->out);
	fputc('\n', page->out);
}

void page_legend(struct page *page, const char *sentence)
{
	EACH(legend, page->legends)
		if (*legend == sentence)
			return;
	*APPEND(page->legends) = sentence;
}

struct footnote {
	const char *reason;
	size_t number;
};

static int order_footnotes(const void *left, const void *right)
{
	const struct footnote *a = left, *b = right;
	return strcmp(a->reason, b->reason);
}

static size_t footnote_for(struct page *page, const char *reason)
{
	AUTO_FREE struct footnote *new = xcalloc(1, sizeof *new);
	*new = (struct footnote){ reason, page->reasons.count + 1 };
	struct footnote *kept =
		*(struct footnote **)must(tsearch(new, &page->footnotes, order_footnotes));
	if (kept == new)
		*APPEND(page->reasons) = TAKE(new, NULL)->reason;
	return kept->number;
}

void page_print_footnotes(struct page *page)
{
	for (size_t i = 0; i < page->reasons.count; i++)
		page_say(page, "[%zu] %s", i + 1, page->reasons.items[i]);
	EACH(legend, page->legends)
		page_say(page, "%s", *legend);
}

void page_finish(struct page *page)
{
	rows_finish(&page->rows);
	strings_finish(&page->varied);
	free(page->reasons.items);
	free(page->legends.items);
	tdestroy(page->footnotes, free);
}

void page_key_columns(const struct page *page, struct grid *grid)
{
	grid_column(grid, "region", false);
	if (page->both_scopes)
		grid_column(grid, "scope", false);
	EACH(name, page->varied)
		grid_column(grid, *name, true);
	grid->keys = grid->columns.count;
}

void page_key_cells(const struct page *page, struct grid *grid, const struct row *row)
{
	const struct region *region = row->region;
	bool breakdown = row->part || row->run;
	AUTO_FREE char *name = row->part  ? part_label(row->part)
			       : row->run ? xasprintf("run %zu", row->run)
					  : region_path(region, row->implied);
	grid_cell(grid, "%*s%s%s", 2 * (int)(row->depth + breakdown), "", breakdown ? "· " : "",
		  name);
	if (page->both_scopes)
		grid_cell(grid, "%s",
			  region->path.count && !breakdown ? scope_names[region->scope] : "");
	EACH(param, page->varied)
		grid_cell(grid, "%s", breakdown ? "" : properties_get(&region->params, *param) ?: "");
}

char *page_title(struct page *page, size_t index)
{
	const struct quantity *quantity = quantity_at(page->result, index);
	if (quantity->shared)
		page_legend(page, "(shared) counts the whole socket, other programs included.");
	return quantity_title(quantity);
}

void page_event_columns(struct page *page, struct grid *grid, size_t first)
{
	for (size_t i = first; i <= page->result->events.count; i++) {
		AUTO_FREE char *title = page_title(page, i);
		grid_column(grid, title, true);
	}
}

void page_figure(struct page *page, struct grid *grid, char *text, double running)
{
	if (running >= 1) {
		grid_take(grid, text);
		return;
	}
	page_legend(
		page,
		"(N%) is multiplexed: an estimate, scaled up from the N% of the time in which it was counted.");
	if (running < 0.01)
		grid_cell(grid, "%s (<1%%)", text);
	else
		grid_cell(grid, "%s (%.0f%%)", text, fmin(100 * running, 99));
	free(text);
}

void page_sum(struct page *page, struct grid *grid, const struct tally *tally, size_t index)
{
	const struct quantity *quantity = quantity_at(page->result, index);
	const struct counter *counter = counter_at(tally, index);
	if (counter->reason)
		grid_cell(grid, "n/a [%zu]", footnote_for(page, counter->reason));
	else
		page_figure(page, grid,
			    amount_text(quantity_amount(quantity, (double)counter->sum),
					quantity->unit),
			    counter_running(counter));
}

bool page_shows(const struct page *page, size_t index)
{
	if (index || !page->result->events.count)
		return true;
	EACH(row, page->rows.list)
		if (!row->tally->time.reason)
			return true;
	return false;
}
