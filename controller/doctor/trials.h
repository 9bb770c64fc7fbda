/* Counts events in a workload, as `perfroi run` would, and reads figures from the result. */
#pragma once

#include "results/model.h"

/* What the trials of one `perfroi doctor` share. */
struct trial_context {
	const char *workload_path;
	struct error *error;
	bool failed;	      /* `error` is filled, and no more trials run */
	bool counters_shared; /* another program took hardware counters from a trial */
};

struct trials_request {
	const char *event;
	size_t copy_count;   /* of the event, in one group; 0 counts it once, with no group */
	const char *command; /* the arguments of perfroi-workload, or "sleep SECONDS" */
	uint64_t run_count;  /* 0 stands for 1 */
	const char *pin;     /* a list of CPUs, or nullptr */
};

struct trials {
	struct trial_context *context;
	struct result result;
	const char *refusal; /* why the event could not be counted, or nullptr */
	bool is_hardware;
};

struct figure {
	double value; /* NAN where there is a reason */
	const char *reason;
	bool skipped; /* the missing value says nothing about whether the counter is sound */
};

[[nodiscard]] struct trials trials_run(struct trial_context *context,
				       struct trials_request request);
void trials_finish(struct trials *trials);

constexpr int WALL_TIME = -1;

/* The minimum over the calls of a region, or the total if `region_name` is nullptr. Other work
 * only adds to a call. `event_index` is that of a copy of the event, or WALL_TIME. */
struct figure trials_get_min(const struct trials *trials, const char *region_name, int event_index);
/* The difference between the greatest and the smallest minimum of the event's copies. */
struct figure trials_get_spread(const struct trials *trials, const char *region_name);
/* If an operand has no value, neither has the quotient. */
struct figure figure_divide(struct figure dividend, struct figure divisor);
