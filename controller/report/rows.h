/* The rows that tables and CSV share: regions in order, their breakdowns, and the totals. */
#pragma once

#include "report/view.h"

struct row {
	const struct region *region;
	const struct tally *tally;
	const struct part *part; /* NULL unless the row is one */
	size_t run;		 /* from 1; 0 unless the row is one */
	size_t depth;		 /* how many regions above it have rows */
	size_t implied;		 /* how many names of its path those rows show */
};

struct rows {
	ARRAY(struct row) list;
	struct strings params;		/* the names of all parameters */
	struct properties known_params; /* the same, as a set */
	size_t left_out;
};

/* A tree unless the view sorts. Past `most` regions, if that is not 0, the costliest are kept. */
void rows_init(struct rows *rows, const struct result *result, const struct view *view,
	       size_t most);
void rows_finish(struct rows *rows);

/* A new string such as "solve/row", without the first `skipped` names; or "total". */
char *region_path(const struct region *region, size_t skipped);

enum statistic { STAT_MIN, STAT_MEAN, STAT_P50, STAT_P90, STAT_P99, STAT_MAX, STAT_STDDEV, STATS };
extern const char *const statistic_names[STATS];

/* Fills in a counter's figures for a call or a unit of work, in its unit, with NAN for the unknown.
 * False if they fall under the cut-off. */
bool row_statistics(const struct row *row, const struct result *result, size_t index,
		    const struct view *view, double figures[STATS]);
