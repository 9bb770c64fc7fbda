/* What a report is to show. One step reshapes the result, and every format prints what is left. */
#pragma once

#include "report/charts.h"
#include "results/definitions.h"
#include "results/model.h"

enum breakdown { BY_REGION, BY_PART, BY_RUN };

/* All zeroes shows everything as it was measured. */
struct view {
	const char *input;	      /* the result's path, which its trace is relative to */
	struct strings only, exclude; /* lists of globs, for a name or a path such as "solve/row" */
	struct strings events;	      /* "time" is one too */
	struct definitions metrics;
	const char *sort;
	uint64_t top;
	bool self, net;

	/* These are for the formats to heed. */
	enum breakdown breakdown;
	bool statistics, per_work;
	double cutoff;	    /* statistics whose mean is under it are left out */
	uint64_t hot_spots; /* rows in each list of a profile; 0 stands for the default */
	struct chart_choice chart;
};

/* Deducts, filters, sorts and chooses events, in that order. */
bool view_apply(const struct view *view, struct result *result, struct error *error);
/* Adds the view's filters to the settings, so that a saved part does not pass for the whole. */
void view_record_filters(const struct view *view, struct result *result);
/* Whether the filters let a region with this path through. */
bool view_admits(const struct view *view, const struct strings *path);
void view_finish(struct view *view);

/* The view has been applied. A new format is such a function, and a row in formats.c. */
typedef bool report_printer(const struct result *result, const struct view *view, FILE *out,
			    struct error *error);
report_printer report_table, report_markdown, report_latex, report_csv, report_folded, report_trace;
