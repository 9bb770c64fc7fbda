/* The arithmetic of machines that the tests cannot have: hybrid CPUs, uncore boxes, many cores. */
#include "counting/ledger.h"

#include <criterion/criterion.h>

#include "seeded.h"

enum { MS = 1000000 };

static const struct subject launched, chosen_cpus = { .on_cpus = true };
static const struct counted_event core = { .kind = EVENT_CORE }, socket = { .kind = EVENT_SOCKET };
static struct member first[] = { { .event = 0 } }, second[] = { { .event = 1 } },
		     both[] = { { .event = 0 }, { .event = 1 } };

#define ITEMS(array) { array, LENGTH(array) }
#define GROUP(its_members, its_cpus, column)                                                       \
	{ ITEMS(its_members), EVENT_CORE, .cpus = (its_cpus), .times = (column) }

/* Columns: the clock, two events, and then the times of up to three groups. */
#define PLAN(its_events, its_groups, ...)                                                          \
	{ &launched, ITEMS(its_events), ITEMS(its_groups), { 9, 9 }, __VA_ARGS__ }

/* An event that both kinds of core have, and one that only the big ones have. */
static struct planned_event mixed[] = { { &core }, { &core, .partial = true } };
static struct planned_group kinds[] = { GROUP(both, "0-7", 3), GROUP(first, "8-15", 5) };
static const struct plan hybrid = PLAN(mixed, kinds, .hybrid = true);

static struct planned_event plain[] = { { &core }, { &core } };
static struct planned_group whole[] = { GROUP(both, NULL, 3) };
static const struct plan crowded = PLAN(plain, whole, .crowded = true);

static struct counter close_event(const struct plan *plan, enum extent extent, size_t event,
				  const uint64_t sums[9])
{
	struct ledger ledger;
	struct tally tally;
	ledger_init(&ledger, plan);
	ledger_add(&ledger, plan, SCOPE_PROCESS, sums);
	ledger_close(&ledger, plan, extent, &tally);
	struct counter counter = tally.counters[event];
	tally_finish(&tally, plan->events.count);
	ledger_finish(&ledger, plan);
	return counter;
}

static void assert_count(struct counter counter, uint64_t sum, double running)
{
	cr_assert_null(counter.reason, "%s", counter.reason);
	cr_assert_eq(counter.sum, sum, "%lu, not %lu", counter.sum, sum);
	cr_assert_float_eq(counter_running(&counter), running, 1e-9);
}

Test(ledger, time_on_the_other_kind_of_core_is_never_scaled_for)
{
	for (uint64_t big = 0; big <= 100ul * MS; big += 10ul * MS) {
		uint64_t sums[9] = { 0,	  777,	      big / 1000,      100ul * MS,
				     big, 100ul * MS, 100ul * MS - big };
		for (enum extent extent = 0; extent < EXTENTS; extent++) {
			assert_count(close_event(&hybrid, extent, 0, sums), 777, 1);
			assert_count(close_event(&hybrid, extent, 1, sums), big / 1000, 1);
		}
	}
}

Test(ledger, a_hybrid_event_that_lost_time_is_scaled_for_that_time_alone)
{
	uint64_t sums[9] = { 0, 500, 100, 1000000, 200000, 1000000, 300000 };
	assert_count(close_event(&hybrid, IN_TOTAL, 0, sums), 1000, 0.5);
}

Test(ledger, multiplexing_on_one_kind_scales_to_the_time_on_that_kind)
{
	struct planned_event big[] = { { &core, .partial = true }, { &core, .partial = true } };
	struct planned_group turns[] = { GROUP(first, "0-7", 3), GROUP(second, "0-7", 5) };
	struct plan plan = PLAN(big, turns, .hybrid = true, .multiplexed = true);
	uint64_t sums[9] = { 0, 100, 300, 1000000, 100000, 1000000, 300000 };
	assert_count(close_event(&plan, IN_TOTAL, 0, sums), 400, 0.25);
	assert_count(close_event(&plan, IN_TOTAL, 1, sums), 400, 0.75);

	/* Turns that overlap say nothing of the time on the kind. */
	sums[4] = sums[6] = 600000;
	cr_assert_not_null(close_event(&plan, IN_TOTAL, 0, sums).reason);
}

Test(ledger, whole_cpus_of_two_kinds_add_their_times)
{
	struct plan plan = hybrid;
	plan.subject = &chosen_cpus;
	uint64_t sums[9] = { 0, 900, 5, 8000000, 8000000, 4000000, 1000000 };
	assert_count(close_event(&plan, IN_PROCESSES, 0, sums), 1200, 0.75);
	assert_count(close_event(&plan, IN_PROCESSES, 1, sums), 5, 1);
}

Test(ledger, uncore_boxes_add_up_and_share_their_times)
{
	struct planned_event events[] = { { &socket, .reasons[IN_THREADS] = "a socket" },
					  { &socket } };
	struct planned_group box = { ITEMS(first), EVENT_SOCKET, .times = 3 };
	struct planned_group boxes[] = { box, box, box };
	struct plan plan = PLAN(events, boxes, 1);
	uint64_t sums[PERFROI_MAX_COLUMNS + 1] = { 0 };
	EACH(group, plan.groups) {
		struct perfroi_group layout = plan_layout(&plan, group, SCOPE_PROCESS);
		perfroi_group_add(&layout, &(struct perfroi_values){ 1, 1000, 500, { 70 } }, sums);
	}
	struct counter counter = close_event(&plan, IN_PROCESSES, 0, sums);
	assert_count(counter, 420, 0.5);
	cr_assert_eq(counter.enabled, 3000);
	cr_assert_str_eq(close_event(&plan, IN_THREADS, 0, sums).reason, "a socket");
}

Test(ledger, scaling_does_not_overflow_and_never_ran_is_null)
{
	uint64_t sums[9] = { 0, 1ul << 60, 0, 3ul << 50, 1ul << 50 };
	assert_count(close_event(&crowded, IN_TOTAL, 0, sums), 3ul << 60, 1.0 / 3);
	sums[1] = sums[4] = 0;
	cr_assert_not_null(close_event(&crowded, IN_TOTAL, 0, sums).reason);
}

/* A steady rate of 2 a nanosecond, of which the tree, the threads or nobody counted each part. */
Test(ledger, displaced_counts_are_exact_or_scaled_from_all_that_was_counted)
{
	struct seeded seed = { { 3 } };
	for (int round = 0; round < 1000; round++) {
		uint64_t own = seeded_bits(&seed) % 100 * MS,
			 theirs = (1 + seeded_bits(&seed) % 100) * MS;
		uint64_t lost = round % 2 * (1 + seeded_bits(&seed) % 100) * MS,
			 all = own + theirs + lost;
		uint64_t tree[9] = { all, 2 * own, 0, all, own };
		uint64_t threads[9] = { 0, 2 * theirs, 0, theirs, theirs };
		cr_assert_eq(mend_displacement(&crowded, tree, threads), !lost);
		assert_count(close_event(&crowded, IN_TOTAL, 0, tree), 2 * all,
			     (double)(own + theirs) / (double)all);
	}
}

Test(ledger, enabled_time_that_the_kernel_forgot_loses_no_count)
{
	uint64_t threads[9] = { 0, 4000, 0, 40 * MS, 40 * MS };
	uint64_t some[9] = { 0, 7, 0, 40 * MS, MS }, all[9] = { 0, 7, 0, MS, MS };
	cr_assert(mend_displacement(&crowded, some, threads) &&
		  mend_displacement(&crowded, all, threads));
	assert_count(close_event(&crowded, IN_TOTAL, 0, some), 4007, 1);
	assert_count(close_event(&crowded, IN_TOTAL, 0, all), 4007, 1);

	uint64_t unclear[9] = { 0, 7, 0, 50 * MS, 40 * MS };
	cr_assert_not(mend_displacement(&crowded, unclear, threads));
	assert_count(close_event(&crowded, IN_TOTAL, 0, unclear), 4000, 0.8);
}

Test(ledger, threads_that_did_not_displace_the_tree_are_not_added)
{
	uint64_t threads[9] = { 0, 40, 0, 4000000, 4000000 };
	uint64_t beside[9] = { 0, 100, 0, 10000000, 10000000 },
		 partly[9] = { 0, 90, 0, 10000000, 9000000 };
	cr_assert(mend_displacement(&crowded, beside, threads) && beside[1] == 100);
	cr_assert(!mend_displacement(&crowded, partly, threads) && partly[1] == 90);

	/* They may have run on other CPUs than the chosen ones. */
	struct plan plan = crowded;
	plan.subject = &chosen_cpus;
	uint64_t chosen[9] = { 0, 10, 0, 10000000, 1000000 };
	cr_assert(!mend_displacement(&plan, chosen, threads) && chosen[1] == 10);
}
