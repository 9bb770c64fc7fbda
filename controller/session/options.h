/* What a session counts, and in which regions. */
#pragma once

#include <argp.h>

#include "events/events.h"

/* Chooses regions by name. */
struct filter {
	struct strings only, exclude; /* globs */
	uint64_t skip;		      /* the first calls of each region */
};

/* --only, --exclude and --skip; its input is a struct filter. */
extern const struct argp filter_options;
void filter_record(const struct filter *filter, struct properties *settings);
void filter_finish(struct filter *filter);

struct session_options {
	const struct plan *plan; /* counting/plan.h; NULL counts only calls and time */
	struct filter filter;
	struct trace_writer *trace; /* results/trace.h; NULL for none */
	bool sampled;		    /* threads log their boundaries, on CLOCK_MONOTONIC */
};
