/* Loads that each wait for the one before, over a given amount of memory. */
#include "chase.h"

static bool run(const struct settings *settings, struct error *error)
{
	uint64_t size = settings->size ? settings->size : MIB;
	struct chase chase = {
		.lines = settings->lines ? settings->lines : size / settings->stride,
		.stride = settings->stride,
		.random = settings->order == ORDER_RANDOM,
	};
	if (settings->size && settings->lines)
		return fail(error, "give --size or --lines, not both");
	if (!chase.lines)
		return fail(error, "--size is less than one --stride");
	return chase_run(&chase, "latency", settings, error);
}

const struct workload latency_workload = {
	.name = "latency",
	.summary = "Chase pointers, each load waiting for the last",
	.details = "Without --size or --lines, the size is 1M.\n\n"
		   "Regions: latency, and in it the thread region chase for each trial. A unit of "
		   "work is a load.\n\n"
		   "Example: perfroi run --sweep size=16k,256k,4M,64M -- perfroi-workload latency "
		   "--size {size}",
	.options = "size lines stride order loads pages trials",
	.defaults = { .stride = 64, .loads = 200000, .trials = 10 },
	.run = run,
};
