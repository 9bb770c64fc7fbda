/* How a region's cost is spread over the ranks of a merged result. */
#pragma once

#include "results/model.h"

/* Of the ranks' sums, in counts. */
struct spread {
	uint64_t ranks, min, max;
	double mean, stddev;
	const struct part *highest; /* for time, the slowest rank; the lowest rank wins a tie */
};

/* `event` is -1 for time. False where no rank has a number for it. */
bool spread_of(const struct region *region, int event, struct spread *spread);
