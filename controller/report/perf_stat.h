/* perf stat's plain, CSV and JSON formats, laid out as perf 6.1 does.
 *
 * They show a result's total: its calls are the runs and its time is the time elapsed. Its parts
 * hold the counters, one part for each CPU or a single one whose CPU is -1. A counter that was
 * never enabled is "<not counted>", and so is a null, but for those with the two reasons below. */
#pragma once

#include <sys/resource.h>

#include "results/model.h"

extern const char perf_not_supported[];
extern const char perf_elsewhere[]; /* another CPU has the event's line */

enum perf_format { PERF_PLAIN, PERF_CSV, PERF_JSON };

struct perf_report {
	FILE *out;
	enum perf_format format;
	const char *separator;
	const char *title; /* what the counts are for, such as "process id '4711'" */
	bool repeated;	   /* the lines have a field for the noise */
	bool table;	   /* the total's runs are listed */
	bool ungrouped;	   /* no thousands' separators, whatever the locale */
	bool summary_field;
	unsigned intervals; /* printed so far */
};

/* `at` is the interval's end, in nanoseconds from the start. */
void perf_print_interval(struct perf_report *report, const struct result *result, uint64_t at);
/* `usage` is the command's, or NULL. */
void perf_print_total(const struct perf_report *report, const struct result *result,
		      const struct rusage *usage);
