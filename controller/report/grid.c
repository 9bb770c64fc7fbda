/* Filling a grid, and numbers as people read them. */
#include "report/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

void grid_column(struct grid *grid, const char *title, bool numeric)
{
	*APPEND(grid->columns) = (struct grid_column){ xstrdup(title), numeric };
}

void grid_take(struct grid *grid, char *cell)
{
	*APPEND(grid->cells) = cell;
}

void grid_cell(struct grid *grid, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	grid_take(grid, xvasprintf(format, arguments));
	va_end(arguments);
}

enum { NUMBER_SIZE = 32 };

/* Every digit of a whole number, and at least three of any other. */
static void spell(char text[NUMBER_SIZE], double value, bool whole)
{
	double size = fabs(value);
	if (size > 0x1p53 || (size < 1e-4 && !whole)) {
		snprintf(text, NUMBER_SIZE, "%.2e", value);
	} else if (size < 99.95 && !whole) {
		snprintf(text, NUMBER_SIZE, "%#.3g", value);
	} else {
		if (value < 0)
			*text++ = '-';
		text_group_digits(text, llround(size));
	}
}

static char *text_of(double value, const char *unit, bool whole)
{
	static const struct ladder {
		double step;
		const char *units[5];
	} ladders[] = {
		{ 1000, { "ns", "µs", "ms", "s" } },
		{ 1024, { "bytes", "KiB", "MiB", "GiB", "TiB" } },
	};
	if (!isfinite(value))
		return xstrdup("n/a");
	for (const struct ladder *ladder = ladders; unit && ladder < ladders + LENGTH(ladders);
	     ladder++)
		for (size_t i = 0; i + 1 < LENGTH(ladder->units) && ladder->units[i + 1]; i++)
			if (fabs(value) >= ladder->step - 0.5 && !strcmp(unit, ladder->units[i])) {
				unit = ladder->units[i + 1];
				value /= ladder->step;
				whole = false;
			}
	char number[NUMBER_SIZE];
	spell(number, value, whole);
	if (!unit || !*unit)
		return xstrdup(number);
	return xasprintf("%s%s%s", number, *unit == '%' ? "" : " ", unit);
}

char *amount_text(double value, const char *unit)
{
	return text_of(value, unit, value == rint(value));
}

char *ratio_text(double value, const char *unit)
{
	return text_of(value, unit, value == 0);
}

void grid_amount(struct grid *grid, double value, const char *unit)
{
	grid_take(grid, amount_text(value, unit));
}

void grid_finish(struct grid *grid)
{
	EACH(column, grid->columns)
		free(column->title);
	EACH(cell, grid->cells)
		free(*cell);
	free(grid->columns.items);
	free(grid->cells.items);
	*grid = (struct grid){ 0 };
}
