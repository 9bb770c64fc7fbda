#include "results/spread.h"

bool spread_of(const struct region *region, int event, struct spread *spread)
{
	CLEANUP(distribution_finish) struct distribution sums = { 0 };
	const struct part *highest = NULL;
	EACH(part, region->parts) {
		const struct counter *counter =
			event < 0 ? &part->tally.time : &part->tally.counters[event];
		if (part->rank < 0 || counter->reason)
			continue;
		if (!highest || counter->sum > sums.max)
			highest = part;
		distribution_add(&sums, counter->sum, 1);
	}
	*spread = (struct spread){
		sums.count, sums.min, sums.max, sums.mean, distribution_stddev(&sums), highest
	};
	return highest;
}
