/* Net costs: each region less the measured cost of the marks. */
#include <math.h>
#include <sys/param.h>

#include "results/deduct.h"
#include "results/order.h"
#include "results/region_tree.h"

/* The error of the marks' cost, as a share of it, in an event that does not repeat exactly. The
 * cost is calibrated on empty regions in a loop; docs/reports.md has the measurements. */
constexpr double INNER_MARKS_ERROR = 0.35;
static const double own_marks_error[] = { [SCOPE_THREAD] = 1.35, [SCOPE_PROCESS] = 3 };

static uint64_t less(uint64_t value, uint64_t amount)
{
	return value - MIN(value, amount);
}

static uint64_t rounded(double amount)
{
	return amount < 0x1p64 ? (uint64_t)round(amount) : UINT64_MAX;
}

static void shift(struct distribution *calls, double amount)
{
	uint64_t step = rounded(amount),
		 *values[] = { &calls->min, &calls->max, &calls->p50, &calls->p90, &calls->p99 };
	for (size_t i = 0; i < LENGTH(values); i++)
		*values[i] = less(*values[i], step);
	calls->mean = fmin(fmax(calls->mean - amount, (double)calls->min), (double)calls->max);
	if (calls->min == calls->max)
		calls->squares = 0;
	size_t kept = 0;
	EACH(bin, calls->bins) {
		if (kept && bin->value <= step)
			calls->bins.items[0].count += bin->count;
		else
			calls->bins.items[kept++] =
				(struct bin){ less(bin->value, step), bin->count };
	}
	calls->bins.count = kept;
}

/* NAN if any of the regions has a cost that was not measured. */
static double cost_of(const struct tally *cost, size_t index, double regions)
{
	const struct counter *counter = counter_at(cost, index);
	if (!regions)
		return 0;
	return cost->calls && !counter->reason
		       ? regions * (double)counter->sum / (double)cost->calls
		       : NAN;
}

struct netting {
	const struct result *result;
	int clock;     /* the index of task-clock, or -1 */
	bool threaded; /* some region ran on several threads of one process */
};

/* The share of the inner marks' time that shows in a process region's wall time. */
static double serial_share(const struct netting *netting, const struct tally *tally)
{
	const struct counter *clock = netting->clock < 0 ? NULL : &tally->counters[netting->clock];
	if (!netting->threaded || !tally->marks)
		return 1;
	if (!clock || clock->reason)
		return NAN;
	return clock->sum > tally->time.sum ? (double)tally->time.sum / (double)clock->sum : 1;
}

static bool is_cpu_clock(const struct quantity *quantity)
{
	return !order_text(quantity->meaning, "task-clock") ||
	       !order_text(quantity->meaning, "cpu-clock");
}

/* The nanoseconds that the inner marks took as they ran, with their slow paths and hellos, which
 * no rehearsal shows. The overhead also has the region's own marks, by the clock that saw most. */
static double timed_inner(const struct result *result, const struct region *region,
			  const struct tally *tally)
{
	double own = 0;
	for (size_t i = 0; i <= result->events.count; i++)
		if (!i || is_cpu_clock(quantity_at(result, i)))
			own = fmax(own, cost_of(&result->costs[region->scope].own, i,
						(double)tally->calls));
	return tally->marks ? (double)tally->overhead - own : 0;
}

/* Whether each mark adds the same count to the quantity, whatever else the machine does. */
static bool is_deterministic(const struct result *result, const struct quantity *quantity)
{
	const char *meaning = quantity->meaning ?: quantity->name;
	if (result_is_simulated(result) || strstr(meaning, "faults"))
		return true;
	if (!strcmp(meaning, "instructions") || !strcmp(meaning, "branches"))
		return quantity->mode == MODE_USER;
	/* PERF_TYPE_TRACEPOINT and PERF_TYPE_BREAKPOINT. */
	return quantity->origin && (text_starts_with(quantity->origin, "type=2,") ||
				    text_starts_with(quantity->origin, "type=5,"));
}

static void subtract_cost(struct counter *counter, double cost, double cost_error)
{
	const uint64_t amount = rounded(cost), error = rounded(cost_error);
	if (amount > counter->sum || counter->sum - amount < error) {
		counter_void(counter, BELOW_ERROR);
		return;
	}
	const uint64_t remainder = counter->sum - amount;
	if (counter->outside_parent)
		counter->outside_parent =
			(unsigned __int128)counter->outside_parent * remainder / counter->sum;
	counter->sum = remainder;
	counter->error = error;
}

static void net_tally(const struct netting *netting, const struct region *region,
		      struct tally *tally, double process_share)
{
	const struct mark_cost *costs = netting->result->costs;
	double calls = (double)tally->calls, marks = (double)tally->marks;
	double timed = timed_inner(netting->result, region, tally), wall = (double)tally->time.sum;
	double serial = region->scope == SCOPE_PROCESS ? serial_share(netting, tally) : 1;
	for (size_t i = 0; i <= netting->result->events.count; i++) {
		struct counter *counter = counter_in(tally, i);
		if (counter->reason)
			continue;
		double own = cost_of(&costs[region->scope].own, i, calls);
		double inner =
			cost_of(&costs[SCOPE_PROCESS].enclosing, i, marks * process_share) +
			cost_of(&costs[SCOPE_THREAD].enclosing, i, marks * (1 - process_share));
		double share = i ? 1 : serial;
		if (isnan(own + inner)) {
			counter_void(counter, "the marks' cost in this was not measured");
		} else if (isnan(share)) {
			counter_void(
				counter,
				"marks ran in parallel; count task-clock to find their share of the time");
		} else {
			/* Any time off the CPU may have been the marks' waiting. */
			if (!i || is_cpu_clock(quantity_at(netting->result, i)))
				inner = fmax(inner, timed - fmax(0, wall - (double)counter->sum));
			const double error =
				is_deterministic(netting->result, quantity_at(netting->result, i))
					? 0
					: own * own_marks_error[region->scope] +
						  inner * share * INNER_MARKS_ERROR;
			subtract_cost(counter, own + inner * share, error);
			/* Which calls held the inner marks is not recorded. */
			if (inner)
				distribution_finish(&counter->calls);
			else if (own && counter->calls.count)
				shift(&counter->calls, own / calls);
		}
	}
}

static void net_region(const struct netting *netting, struct region *region, uint64_t process_calls)
{
	double share =
		region->all.marks ? fmin((double)process_calls / (double)region->all.marks, 1) : 0;
	net_tally(netting, region, &region->all, share);
	EACH(part, region->parts)
		net_tally(netting, region, &part->tally, share);
	EACH(run, region->runs)
		net_tally(netting, region, run, share);
}

/* Where a region counted at least as much as the regions inside it, so must its net figure. */
static void check_against_nested(const struct result *result, const struct region_tree *tree,
				 const uint64_t *raw_sums)
{
	const size_t width = result->events.count + 1;
	EACH(node, *tree)
		for (size_t scope = 0; scope < LENGTH(node->parents); scope++) {
			const struct region_node *parent = node->parents[scope];
			for (size_t i = 0; parent && i < width; i++) {
				struct counter *outer = counter_in(&parent->region->all, i);
				const struct counter *inner = counter_at(&node->region->all, i);
				if (!outer->reason &&
				    outer->sum < inner->sum - inner->outside_parent &&
				    raw_sums[(parent - tree->items) * width + i] >=
					    raw_sums[(node - tree->items) * width + i])
					counter_void(outer, BELOW_ERROR);
			}
		}
}

bool result_knows_marks(const struct result *result)
{
	return result->costs[SCOPE_THREAD].own.calls || result->costs[SCOPE_PROCESS].own.calls;
}

bool result_deduct_marks(struct result *result, struct error *error)
{
	if (result->net)
		return true;
	if (result->self)
		return fail(
			error,
			"--net needs the result as it was measured, and this one holds self costs; give it both --net and --self");
	if (!result_knows_marks(result))
		return fail(
			error,
			"--net needs the measured cost of the marks, which this result does not have; 'perfroi run' measures it for programs that use perfroi.h");

	struct netting netting = { result, result_find_event(result, "task-clock") };
	CLEANUP(region_tree_finish) struct region_tree tree;
	region_tree_init(&tree, result);
	AUTO_FREE uint64_t *raw_sums =
		xcalloc(tree.count, (result->events.count + 1) * sizeof *raw_sums);
	uint64_t *raw_sum = raw_sums;
	EACH(node, tree) {
		netting.threaded |= node->region->parts.count > 1;
		for (size_t i = 0; i <= result->events.count; i++)
			*raw_sum++ = counter_at(&node->region->all, i)->sum;
	}
	EACH(node, tree)
		net_region(&netting, node->region, node->process_calls);
	check_against_nested(result, &tree, raw_sums);
	result->net = true;
	return true;
}
