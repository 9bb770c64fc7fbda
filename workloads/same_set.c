/* Chases lines that compete for one cache set: they hit while the set has a way for each. */
#include "chase.h"

static bool run(const struct settings *settings, struct error *error)
{
	struct chase chase = {
		.lines = settings->lines,
		.stride = settings->stride,
		.skew = settings->skew,
		.random = true,
	};
	return chase_run(&chase, "same-set", settings, error);
}

const struct workload same_set_workload = {
	.name = "same-set",
	.summary = "Chase pointers through lines that map to one cache set",
	.details =
		"The lines share a set in any cache whose size, divided by its ways, divides the "
		"stride. A skew of a line or more sends half of them to another set.\n\n"
		"Regions: same-set, and in it the thread region chase for each trial. A unit of "
		"work is a load.\n\n"
		"Example: perfroi run --sweep n=4,8,12,16 -- perfroi-workload same-set --lines {n}",
	.options = "lines stride skew loads pages trials",
	.defaults = { .lines = 16, .stride = 16 * KIB, .loads = 200000, .trials = 10 },
	.run = run,
};
