#include "report/correlation.h"

#include <math.h>
#include <string.h>

#include "analysis/correlation_notes.h"
#include "report/grid.h"

/* Past these, the JSON has the rest. */
enum { MOST_LEFTOVERS = 40, MOST_NOTES_OF_A_KIND = 10 };

/* A small error keeps two digits, so that only none at all reads as 0. */
static char *percent_text(double fraction, const char *sign)
{
	double percent = fabs(100 * fraction);
	int decimals = percent && percent < 0.1 ? (int)fmin(1 - floor(log10(percent)), 12) : 2;
	if (isnan(fraction))
		return xstrdup("n/a");
	return xasprintf(isinf(fraction) ? "%s%.*f" : "%s%.*f%%", sign, decimals, percent);
}

static char *error_text(double fraction)
{
	return percent_text(fraction, fraction < 0 ? "-" : fraction > 0 ? "+" : "");
}

static void add_coefficient(struct grid *grid, double value)
{
	grid_cell(grid, isnan(value) ? "n/a" : "%.4f", value);
}

static char *title_of(const struct measure *measure)
{
	if (strcmp(measure->label[SIDE_A], measure->label[SIDE_B]) != 0)
		return xasprintf("%s = %s", measure->label[SIDE_A], measure->label[SIDE_B]);
	return xasprintf("%s%s", measure->label[SIDE_A], measure->judged ? "" : " (modes differ)");
}

static char *remarks_on(const struct measure *measure, const struct pair *pair)
{
	CLEANUP(strings_finish) struct strings remarks = { 0 };
	const double *calls = pair->match->calls;
	if (calls[SIDE_A] != calls[SIDE_B])
		strings_take(&remarks,
			     xasprintf("calls %.15g vs %.15g", calls[SIDE_A], calls[SIDE_B]));
	for (enum side side = SIDE_A; side < SIDES; side++) {
		AUTO_FREE char *allowance = amount_text(pair->allowance[side], measure->unit);
		if (pair->allowance[side] && !measure->derived)
			strings_take(&remarks,
				     xasprintf("%s less %s", side_names[side], allowance));
		if (pair->running[side] < 1)
			strings_take(&remarks, xasprintf("%s ran %.0f%%", side_names[side],
							 floor(100 * pair->running[side])));
	}
	return strings_join(&remarks, ", ");
}

static void print_pairs(const struct correlation *correlation, const struct style *style, FILE *out)
{
	static const char *const titles[] = { "measure", "region", "A", "B", "B/A", "error" };
	CLEANUP(grid_finish) struct grid grid = { .keys = 2 };
	CLEANUP(strings_finish) struct strings remarks = { 0 };
	bool remarkable = false;
	EACH(measure, correlation->measures)
		EACH(pair, measure->pairs) {
			strings_take(&remarks, remarks_on(measure, pair));
			remarkable |= *remarks.items[remarks.count - 1];
		}
	for (size_t i = 0; i < LENGTH(titles); i++)
		grid_column(&grid, titles[i], i >= grid.keys);
	if (remarkable)
		grid_column(&grid, "remarks", false);
	size_t row = 0;
	EACH(measure, correlation->measures)
		EACH(pair, measure->pairs) {
			grid_take(&grid,
				  pair == measure->pairs.items ? title_of(measure) : xstrdup(""));
			grid_cell(&grid, "%s", pair->match->label);
			grid_amount(&grid, pair->value[SIDE_A], measure->unit);
			grid_amount(&grid, pair->value[SIDE_B], measure->unit);
			add_coefficient(&grid, pair->ratio);
			grid_take(&grid, error_text(pair->error));
			if (remarkable)
				grid_take(&grid, TAKE(remarks.items[row], NULL)), row++;
		}
	style->grid(&grid, out);
}

static void print_summary(const struct correlation *correlation, const struct style *style,
			  FILE *out)
{
	static const char *const titles[] = { "measure", "regions", "MAPE", "Pearson", "Spearman" };
	CLEANUP(grid_finish) struct grid grid = { 0 };
	for (size_t i = 0; i < LENGTH(titles); i++)
		grid_column(&grid, titles[i], i);
	EACH(measure, correlation->measures) {
		grid_take(&grid, title_of(measure));
		grid_amount(&grid, (double)measure->pairs.count, NULL);
		grid_take(&grid, percent_text(measure->mape, ""));
		add_coefficient(&grid, measure->pearson);
		add_coefficient(&grid, measure->spearman);
	}
	style->grid(&grid, out);
}

static void print_leftovers(const struct correlation *correlation, const char *kind, enum side side,
			    const struct style *style, FILE *out)
{
	CLEANUP(strings_finish) struct strings names = { 0 };
	size_t count = 0;
	EACH(leftover, correlation->leftovers)
		if (leftover->side == side && !strcmp(leftover->kind, kind) &&
		    count++ < MOST_LEFTOVERS)
			strings_add(&names, leftover->name);
	if (count > names.count)
		strings_take(&names, xasprintf("and %zu more", count - names.count));
	AUTO_FREE char *list = strings_join(&names, ", ");
	AUTO_FREE char *text = xasprintf("Only %s has the %s%s %s.", side_names[side], kind,
					 count == 1 ? "" : "s", list);
	if (count)
		style->paragraph(text, out);
}

void correlation_print_remarks(const struct correlation *correlation, const struct style *style,
			       FILE *out)
{
	static const char *const kinds[] = { "benchmark", "region", "event" };
	for (size_t i = 0; i < LENGTH(kinds); i++)
		for (enum side side = SIDE_A; side < SIDES; side++)
			print_leftovers(correlation, kinds[i], side, style, out);
	size_t calls = 0;
	EACH(note, correlation->notes) {
		const char *heading = note_heading(note);
		AUTO_FREE char *text =
			xasprintf("Note: %s%s%s.", heading ?: "", heading ? ": " : "", note->text);
		if (strcmp(note->kind, "calls-differ") != 0 || calls++ < MOST_NOTES_OF_A_KIND)
			style->paragraph(text, out);
	}
	AUTO_FREE char *rest = xasprintf("Note: call counts differ in %zu regions in all.", calls);
	if (calls > MOST_NOTES_OF_A_KIND)
		style->paragraph(rest, out);
}

void correlation_print(const struct correlation *correlation, const struct style *style, FILE *out)
{
	AUTO_FREE char *heading =
		xasprintf("A is %s (%s), and B is %s (%s). An error is (B - A) / A.",
			  correlation->name[SIDE_A], correlation->source[SIDE_A],
			  correlation->name[SIDE_B], correlation->source[SIDE_B]);
	style->paragraph(heading, out);
	fputc('\n', out);
	print_pairs(correlation, style, out);
	if (correlation->matches.count > 1) {
		fputc('\n', out);
		print_summary(correlation, style, out);
	}
	if (correlation->leftovers.count || correlation->notes.count)
		fputc('\n', out);
	correlation_print_remarks(correlation, style, out);
}

void correlation_print_csv(const struct correlation *correlation, FILE *out)
{
	CLEANUP(grid_finish) struct grid grid = { 0 };
	CLEANUP(strings_finish) struct strings texts = { 0 }, numbers = { 0 };
	strings_split(&texts, "benchmark path params measure event_a event_b unit", " ");
	strings_split(&numbers,
		      "a b ratio error_percent calls_a calls_b allowance_a allowance_b running_a "
		      "running_b same_mode mape_percent pearson spearman",
		      " ");
	EACH(title, texts)
		grid_column(&grid, *title, false);
	EACH(title, numbers)
		grid_column(&grid, *title, true);
	EACH(measure, correlation->measures) {
		EACH(pair, measure->pairs) {
			const struct match *match = pair->match;
			grid_cell(&grid, "%s", match->benchmark);
			grid_take(&grid, strings_join(&match->path, "/"));
			grid_take(&grid, properties_text(&match->params));
			const char *names[] = { measure->name, measure->label[SIDE_A],
						measure->label[SIDE_B], measure->unit ?: "" };
			for (size_t i = 0; i < LENGTH(names); i++)
				grid_cell(&grid, "%s", names[i]);
			double values[] = {
				pair->value[SIDE_A],
				pair->value[SIDE_B],
				pair->ratio,
				100 * pair->error,
				match->calls[SIDE_A],
				match->calls[SIDE_B],
				pair->allowance[SIDE_A],
				pair->allowance[SIDE_B],
				pair->running[SIDE_A],
				pair->running[SIDE_B],
				measure->judged,
				100 * measure->mape,
				measure->pearson,
				measure->spearman,
			};
			for (size_t i = 0; i < LENGTH(values); i++)
				grid_take(&grid, isfinite(values[i]) ? xasprintf("%.15g", values[i])
								     : xstrdup(""));
		}
		grid_drain_csv(&grid, measure == correlation->measures.items, out);
	}
}
