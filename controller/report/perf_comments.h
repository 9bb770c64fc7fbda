/* The ratios that perf stat prints after a count, such as "# 1.31 insn per cycle". */
#pragma once

#include "results/model.h"

enum { PERF_MOST_COMMENTS = 2 };

struct perf_comment {
	double value;
	const char *unit;
	int width, decimals;
	const char *suffix; /* follows the number in the plain format */
};

bool perf_counted(const struct counter *counter);
/* Gives how many the event has. `elapsed` is in nanoseconds, over all of the tally's runs. */
size_t perf_comments(const struct result *result, const struct tally *tally, size_t event,
		     uint64_t elapsed, struct perf_comment comments[PERF_MOST_COMMENTS]);
