#include "results/since.h"

#include <math.h>
#include <perfroi_block.h>
#include <perfroi_histogram.h>
#include <stdlib.h>
#include <sys/param.h>

#include "results/merge.h"

static uint64_t nearest(long double value)
{
	return value < 0x1p64L - 1 ? (uint64_t)roundl(value) : UINT64_MAX;
}

/* False unless every earlier value is among the later ones. */
static bool remove_bins(struct distribution *later, const struct distribution *earlier)
{
	if (!later->bins.count || !earlier->bins.count)
		return false;
	struct bin *at = later->bins.items, *end = at + later->bins.count;
	EACH(bin, earlier->bins) {
		uint64_t value = later->coarse
					 ? perfroi_bucket_middle(perfroi_bucket_of(bin->value))
					 : bin->value;
		while (at < end && at->value < value)
			at++;
		if (at == end || at->value != value || at->count < bin->count)
			return false;
		at->count -= bin->count;
	}
	return true;
}

/* The bins have lost the exact moments, which come from undoing distribution_merge(). */
static void restore_moments(struct distribution *since, const struct distribution *later,
			    const struct distribution *earlier)
{
	double count = (double)since->count, before = (double)earlier->count;
	double step = (later->mean - earlier->mean) * (double)later->count / count;
	since->coarse = true;
	since->mean = fmin(fmax(earlier->mean + step, (double)later->min), (double)later->max);
	since->min = later->min < earlier->min
			     ? later->min
			     : MAX(later->min, MIN(since->min, nearest(since->mean)));
	since->max = later->max > earlier->max
			     ? later->max
			     : MIN(later->max, MAX(since->max, nearest(since->mean)));
	if (since->count == 1)
		since->mean = (double)(since->min = since->max = nearest(since->mean));
	since->squares = fmax(0, later->squares - earlier->squares -
					 step * step * before * count / (double)later->count);
}

void distribution_since(struct distribution *later, const struct distribution *earlier)
{
	struct distribution since = { 0 };
	if (!earlier->count)
		return;
	if (remove_bins(later, earlier))
		EACH(bin, later->bins)
			distribution_add(&since, bin->value, bin->count);
	if (since.count && later->coarse)
		restore_moments(&since, later, earlier);
	distribution_finish(later);
	*later = since;
}

/* What the hardware counted, before it was scaled up. */
static long double raw_sum(const struct counter *counter)
{
	return counter->running < counter->enabled
		       ? (long double)counter->sum * counter->running / counter->enabled
		       : counter->sum;
}

static void counter_since(struct counter *later, const struct counter *earlier)
{
	if (later->reason || earlier->reason) {
		counter_void(later, later->reason ?: earlier->reason);
		return;
	}
	bool scaled = later->running < later->enabled;
	long double raw = fmaxl(0, raw_sum(later) - raw_sum(earlier));
	later->sum = perfroi_rise(earlier->sum, later->sum);
	later->outside_parent = perfroi_rise(earlier->outside_parent, later->outside_parent);
	later->enabled = perfroi_rise(earlier->enabled, later->enabled);
	later->running = MIN(perfroi_rise(earlier->running, later->running), later->enabled);
	distribution_since(&later->calls, &earlier->calls);
	if (scaled && later->running)
		later->sum = nearest(raw * later->enabled / later->running);
	else if (scaled && later->enabled)
		counter_void(later, "it was multiplexed, and has not had a turn since");
}

static void tally_since(struct tally *later, const struct tally *earlier, size_t events)
{
	later->calls = perfroi_rise(earlier->calls, later->calls);
	later->unclosed = perfroi_rise(earlier->unclosed, later->unclosed);
	later->overlapped = perfroi_rise(earlier->overlapped, later->overlapped);
	later->skipped = perfroi_rise(earlier->skipped, later->skipped);
	later->work = perfroi_rise(earlier->work, later->work);
	later->marks = perfroi_rise(earlier->marks, later->marks);
	later->hellos = perfroi_rise(earlier->hellos, later->hellos);
	later->overhead = perfroi_rise(earlier->overhead, later->overhead);
	counter_since(&later->time, &earlier->time);
	for (size_t i = 0; i < events; i++)
		counter_since(&later->counters[i], counter_at(earlier, 1 + i));
}

/* Not where threads have been folded together, or one id has stood for two. */
static bool parts_are_distinct(struct region *region)
{
	region_sort_parts(region);
	EACH(part, region->parts)
		if (part->tid < 0 || (part > region->parts.items && part[-1].tid == part->tid))
			return false;
	return true;
}

static void parts_since(struct region *later, struct region *earlier, size_t events)
{
	bool distinct = parts_are_distinct(later) && parts_are_distinct(earlier);
	size_t kept = 0, at = 0;
	EACH(part, later->parts) {
		while (at < earlier->parts.count && earlier->parts.items[at].tid < part->tid)
			at++;
		if (at < earlier->parts.count && earlier->parts.items[at].tid == part->tid)
			tally_since(&part->tally, &earlier->parts.items[at].tally, events);
		if (distinct && part->tally.calls)
			later->parts.items[kept++] = *part;
		else
			part_finish(part, events);
	}
	later->parts.count = kept;
}

/* The total stays one call, whose only value is its sum. */
static void total_since(struct tally *later, const struct tally *earlier, size_t events)
{
	tally_since(later, earlier, events);
	later->calls = 1;
	for (size_t i = 0; i <= events; i++) {
		struct counter *counter = counter_in(later, i);
		distribution_finish(&counter->calls);
		if (!counter->reason && counter->running == counter->enabled)
			distribution_add(&counter->calls, counter->sum, 1);
	}
}

void result_since(struct result *later, struct result *earlier)
{
	size_t events = later->events.count, kept = 0;
	total_since(&later->total.all, &earlier->total.all, events);
	if (later->run_ids.count && earlier->run_ids.count)
		later->run_ids.items->from_ns = earlier->run_ids.items->to_ns;
	EACH(place, later->regions) {
		struct region *region = *place;
		struct region *before =
			result_find_region(earlier, &region->path, region->scope, &region->params);
		if (before) {
			tally_since(&region->all, &before->all, events);
			parts_since(region, before, events);
		}
		if (region->all.calls || region->all.skipped)
			later->regions.items[kept++] = region;
		else
			region_destroy(region, events);
	}
	later->regions.count = kept;
	result_reindex(later);
}
