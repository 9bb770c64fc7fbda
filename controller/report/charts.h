/* Reports that draw: one self-contained HTML page, or one of its plots as SVG. */
#pragma once

#include <argp.h>

#include "results/model.h"

struct comparison;
struct correlation;

enum chart_format { CHART_HTML, CHART_SVG };

/* Which plot the SVG is. Each may be NULL, for the likeliest. */
struct chart_choice {
	const char *plot, *event, *region, *parameter, *statistic;
};

/* --plot and the --plot-* options; its input is a struct chart_choice. */
extern const struct argp chart_options;
#define CHART_OPTION_NAMES "plot plot-event plot-region plot-parameter plot-statistic"

/* They write nothing if they fail. */
bool chart_result(const struct result *result, enum chart_format format,
		  const struct chart_choice *choice, FILE *out, struct error *error);
bool chart_correlation(const struct correlation *correlation, enum chart_format format,
		       const struct chart_choice *choice, FILE *out, struct error *error);
bool chart_comparison(const struct comparison *comparison, enum chart_format format,
		      const struct chart_choice *choice, FILE *out, struct error *error);
