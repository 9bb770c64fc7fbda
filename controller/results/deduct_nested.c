/* Self costs: each region less what it counted of the regions inside it. */
#include <stdlib.h>
#include <sys/param.h>

#include "results/deduct.h"
#include "results/order.h"
#include "results/region_tree.h"
#include "results/run_ids.h"

#define UNPAIRED "no self cost: the nested regions are broken down in another way"

static void subtract_counter(struct counter *counter, const struct counter *nested, bool net)
{
	const uint64_t inside = nested->sum - nested->outside_parent;
	if (nested->reason) {
		counter_void(counter, reason_of("no self cost: a nested region has no figure (%s)",
						nested->reason));
	} else if (inside > counter->sum) {
		counter_void(counter,
			     net ? BELOW_ERROR
				 : "no self cost: the nested regions counted more than this one");
	} else if (inside) {
		counter->sum -= inside;
		counter->outside_parent = MIN(counter->outside_parent, counter->sum);
		counter->error += nested->error;
		distribution_finish(&counter->calls);
		if (counter_running(nested) < counter_running(counter)) {
			counter->enabled = nested->enabled;
			counter->running = nested->running;
		}
		if (counter->sum < counter->error)
			counter_void(counter, BELOW_ERROR);
	}
}

static void subtract_tally(const struct result *result, struct tally *tally,
			   const struct tally *nested)
{
	if (!nested->time.outside_parent)
		tally->overhead -= MIN(tally->overhead, nested->overhead);
	for (size_t i = 0; i <= result->events.count; i++)
		if (!counter_at(tally, i)->reason)
			subtract_counter(counter_in(tally, i), counter_at(nested, i), result->net);
}

static bool is_outside_parent(const struct result *result, const struct tally *tally)
{
	bool counted = false;
	for (size_t i = 0; i <= result->events.count; i++) {
		if (counter_at(tally, i)->outside_parent != counter_at(tally, i)->sum)
			return false;
		counted |= counter_at(tally, i)->sum > 0;
	}
	return counted;
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = *(struct part *const *)left, *b = *(struct part *const *)right;
	const int order = ORDER(a->rank, b->rank) ?: order_text(a->host, b->host);
	return order ?: ORDER(a->pid, b->pid) ?: ORDER(a->tid, b->tid) ?: ORDER(a->cpu, b->cpu);
}

/* False unless each part of a child that ran inside the region is exactly one of the region's.
 * Repeated runs pair their threads by position, which may differ from region to region. */
static bool subtract_parts(const struct result *result, const struct region_node *node)
{
	const struct region *region = node->region;
	const size_t count = region->parts.count;
	AUTO_FREE struct part **parts = xcalloc(count, sizeof *parts);
	for (size_t i = 0; i < count; i++)
		parts[i] = &region->parts.items[i];
	qsort(parts, count, sizeof *parts, compare_parts);
	for (size_t i = 1; i < count; i++)
		if (!compare_parts(&parts[i - 1], &parts[i]) ||
		    (region->runs.count > 1 && parts[i]->rank < 0))
			return false;
	EACH(child, node->children) {
		if (!(*child)->parts.count)
			return false;
		EACH(part, (*child)->parts) {
			if (is_outside_parent(result, &part->tally))
				continue;
			struct part **same = count == 1 ? parts
							: bsearch(&part, parts, count,
								  sizeof *parts, compare_parts);
			if (!same)
				return false;
			subtract_tally(result, &(*same)->tally, &part->tally);
		}
	}
	return true;
}

/* False unless each run of the child is known to be one of the region's. */
static bool subtract_runs(const struct result *result, struct region *region,
			  const struct region *child)
{
	size_t index = 0;
	for (size_t i = 0; region->runs.count && i < region_count_runs(child); i++) {
		const uint64_t number = result_get_run_number(result, child, i);
		while (index < region->runs.count &&
		       result_get_run_number(result, region, index) < number)
			index++;
		if (!number || index == region->runs.count ||
		    result_get_run_number(result, region, index) != number)
			return false;
		subtract_tally(result, &region->runs.items[index++], region_get_run(child, i));
	}
	return true;
}

/* Why the region has no self cost at all, if that is so. */
static const char *find_obstacle(const struct region_node *node)
{
	bool skipped = node->region->all.skipped, crossed = false;
	EACH(child, node->children) {
		skipped |= (*child)->all.skipped > 0;
		crossed |= (*child)->all.crosses_parent;
	}
	if (skipped)
		return "no self cost: skipped calls leave it unknown what ran inside what";
	if (crossed)
		return "no self cost: a nested region ran partly outside this one, or beside another nested region";
	if (node->region->all.overlapped && node->children.count > 1)
		return "no self cost: the nested regions may have overlapped each other";
	return nullptr;
}

static void subtract_children(const struct result *result, const struct region_node *node)
{
	struct region *region = node->region;
	const char *obstacle = find_obstacle(node);
	bool runs_paired = !obstacle;
	if (obstacle)
		tally_void(&region->all, result->events.count, obstacle);
	EACH(child, node->children) {
		subtract_tally(result, &region->all, &(*child)->all);
		runs_paired = runs_paired && subtract_runs(result, region, *child);
	}
	if (!runs_paired)
		EACH(run, region->runs)
			tally_void(run, result->events.count, obstacle ?: UNPAIRED);
	if (obstacle || !subtract_parts(result, node))
		EACH(part, region->parts)
			tally_void(&part->tally, result->events.count, obstacle ?: UNPAIRED);
}

void result_deduct_nested(struct result *result)
{
	if (TAKE(result->self, true))
		return;
	CLEANUP(region_tree_finish) struct region_tree tree;
	region_tree_init(&tree, result);
	/* In the tree's order, a region is still whole when it is subtracted from its parent. */
	EACH(node, tree)
		if (node->children.count)
			subtract_children(result, node);
}
