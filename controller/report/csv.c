/* Tidy CSV: a row for each region, or part or run of one, and each event or metric. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/grid.h"
#include "report/rows.h"
#include "results/metrics.h"

struct sheet {
	const struct result *result;
	const struct view *view;
	struct rows rows;
	struct grid grid;
	const char *basis; /* of the row at hand */
};

static const char *const part_titles[] = { "rank", "cpu", "pid", "tid", "host", "thread" };

static void add_text(struct grid *grid, const char *text)
{
	grid_take(grid, xstrdup(text ?: ""));
}

static void add_count(struct grid *grid, uint64_t count)
{
	grid_cell(grid, "%" PRIu64, count);
}

static void add_real(struct grid *grid, double value)
{
	if (!isfinite(value))
		add_text(grid, NULL);
	else if (value == rint(value) && fabs(value) < 0x1p53)
		grid_cell(grid, "%lld", (long long)value);
	else
		grid_cell(grid, "%.15g", value);
}

static bool is_number(const char *text)
{
	char *end;
	return isfinite(strtod(text, &end)) && !*end;
}

static void add_columns(struct sheet *sheet)
{
	static const char *const counts[] = { "calls", "unclosed", "overlapped", "work" };
	struct grid *grid = &sheet->grid;
	grid_column(grid, "region", false);
	grid_column(grid, "name", false);
	grid_column(grid, "scope", false);
	size_t first_param = grid->columns.count;
	EACH(name, sheet->rows.params) {
		bool numeric = true;
		EACH(row, sheet->rows.list)
			numeric &= is_number(properties_get(&row->region->params, *name) ?: "");
		grid_column(grid, *name, numeric);
	}
	size_t after_params = grid->columns.count;
	for (size_t i = 0; sheet->view->breakdown == BY_PART && i < LENGTH(part_titles); i++)
		grid_column(grid, part_titles[i], false);
	if (sheet->view->breakdown == BY_RUN)
		grid_column(grid, "run", true);
	for (size_t i = 0; i < LENGTH(counts); i++)
		grid_column(grid, counts[i], true);
	grid_column(grid, "kind", false);
	grid_column(grid, "event", false);
	grid_column(grid, "unit", false);
	grid_column(grid, "value", true);
	for (size_t i = 0; i < STATS; i++)
		grid_column(grid, statistic_names[i], true);
	grid_column(grid, "running", true);
	grid_column(grid, "reason", false);
	grid_column(grid, "basis", false);

	for (struct grid_column *param = grid->columns.items + first_param;
	     param < grid->columns.items + after_params; param++)
		EACH(other, grid->columns)
			if (other != param && !strcmp(other->title, param->title)) {
				AUTO_FREE char *taken = param->title;
				param->title = xasprintf("param_%s", taken);
			}
}

static void add_part(struct grid *grid, const struct part *part)
{
	const int64_t ids[] = { part ? part->rank : -1, part ? part->cpu : -1,
				part ? part->pid : -1, part ? part->tid : -1 };
	for (size_t i = 0; i < LENGTH(ids); i++)
		add_real(grid, ids[i] < 0 ? NAN : (double)ids[i]);
	add_text(grid, part ? part->host : NULL);
	add_text(grid, part ? part->name : NULL);
}

static void start_line(struct sheet *sheet, const struct row *row, const char *kind,
		       const char *name, const char *unit)
{
	struct grid *grid = &sheet->grid;
	const struct region *region = row->region;
	grid_take(grid, region_path(region, 0));
	add_text(grid, region_name(region));
	add_text(grid, region->path.count ? scope_names[region->scope] : "total");
	EACH(param, sheet->rows.params)
		add_text(grid, properties_get(&region->params, *param));
	if (sheet->view->breakdown == BY_PART)
		add_part(grid, row->part);
	if (sheet->view->breakdown == BY_RUN)
		add_count(grid, row->run ?: 1);
	add_count(grid, row->tally->calls);
	add_count(grid, row->tally->unclosed);
	add_count(grid, row->tally->overlapped);
	add_real(grid, row->tally->work ? (double)row->tally->work : NAN);
	add_text(grid, kind);
	add_text(grid, name);
	add_text(grid, unit);
}

static void end_line(struct sheet *sheet, const double *figures, double running, const char *reason)
{
	for (size_t i = 0; i < STATS; i++)
		add_real(&sheet->grid, figures ? figures[i] : NAN);
	add_real(&sheet->grid, running);
	add_text(&sheet->grid, reason);
	add_text(&sheet->grid, sheet->basis);
}

static void add_counters(struct sheet *sheet, const struct row *row)
{
	for (size_t i = 0; i <= sheet->result->events.count; i++) {
		const struct quantity *quantity = quantity_at(sheet->result, i);
		const struct counter *counter = counter_at(row->tally, i);
		double figures[STATS];
		if (!row_statistics(row, sheet->result, i, sheet->view, figures))
			continue;
		AUTO_FREE char *label = quantity_label(quantity);
		start_line(sheet, row, quantity->shared ? "shared" : "event", label,
			   quantity->unit);
		if (counter->reason)
			add_text(&sheet->grid, NULL);
		else if (quantity_amount(quantity, 1) == 1)
			add_count(&sheet->grid, counter->sum);
		else
			add_real(&sheet->grid, quantity_amount(quantity, (double)counter->sum));
		end_line(sheet, figures, counter->reason ? NAN : counter_running(counter),
			 counter->reason);
	}
}

static void add_metrics(struct sheet *sheet, const struct row *row,
			const struct derivations *derivations)
{
	EACH(derived, *derivations) {
		double value = formula_value(derived->formula, sheet->result, row->tally);
		if (isnan(value))
			continue;
		start_line(sheet, row, "metric", derived->metric.name, derived->metric.unit);
		add_real(&sheet->grid, value);
		end_line(sheet, NULL, formula_running(derived->formula, sheet->result, row->tally),
			 NULL);
	}
}

bool report_csv(const struct result *result, const struct view *view, FILE *out,
		struct error *error)
{
	(void)error;
	struct sheet sheet = { result, view };
	CLEANUP(derivations_finish) struct derivations derivations;
	derivations_init(&derivations, result);
	rows_init(&sheet.rows, result, view, 0);
	add_columns(&sheet);
	grid_drain_csv(&sheet.grid, true, out);
	EACH(row, sheet.rows.list) {
		/* A region is not listed beside its breakdown, so that a column can be summed. */
		bool broken_down = row + 1 < sheet.rows.list.items + sheet.rows.list.count &&
				   row[1].region == row->region && row->tally == &row->region->all;
		if (broken_down || (view->per_work && !row->tally->work))
			continue;
		bool whole = !row->region->path.count;
		AUTO_FREE char *basis = xasprintf(
			"%s%s%s", result->self && !whole ? "self" : "inclusive",
			result->net && !whole ? " net" : "", view->per_work ? " per work" : "");
		sheet.basis = basis;
		add_counters(&sheet, row);
		if (!view->statistics)
			add_metrics(&sheet, row, &derivations);
		grid_drain_csv(&sheet.grid, false, out);
	}
	grid_finish(&sheet.grid);
	rows_finish(&sheet.rows);
	return true;
}
