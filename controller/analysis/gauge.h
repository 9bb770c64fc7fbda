/* What `compare` reads from each run of a region: a statistic of an event, or a metric. */
#pragma once

#include "analysis/comparison.h"
#include "results/metrics.h"

struct statistic {
	const char *name, *basis;
	enum { OF_SUM, OF_CALL, OF_UNIT, OF_MEAN, OF_MIN, OF_MAX, OF_STDDEV, OF_PERCENTILE } kind;
	unsigned percent;
};

/* NULL, with the error filled, if there is none of this name. */
const struct statistic *statistic_named(const char *name, struct error *error);

struct gauge {
	const struct result *result;
	char *label, *unit;
	const struct quantity *quantity; /* NULL for a metric */
	int event;			 /* -1 for time */
	const struct formula *formula;
	struct formula *own;
	ARRAY(int) inputs;  /* the events that the formula reads */
	const char *reason; /* why it cannot be read at all */
};

/* `name` is `time`, an event, one of the derived metrics, or a formula. */
void gauge_init(struct gauge *gauge, const struct result *result,
		const struct derivations *derivations, const char *name);
/* Why the two cannot be compared, or NULL. */
const char *gauge_mismatch(const struct gauge *a, const struct gauge *b);
/* Fills `runs` and gives NULL, or says why it cannot. */
const char *gauge_read(const struct gauge *gauge, const struct region *region,
		       const struct statistic *statistic, struct runs *runs);
void gauge_finish(struct gauge *gauge);

/* Whether every run of the region declared its work. */
bool region_has_work(const struct region *region);
