#include <criterion/criterion.h>
#include <inttypes.h>
#include <math.h>

#include "results/merge.h"
#include "results/merge_jobs.h"
#include "seeded.h"

enum { INPUTS = 6 };
static const char *const event_names[] = { "cycles", "faults", "energy" };

static void add_calls(const struct result *result, struct tally *tally, uint64_t calls,
		      struct seeded *seeded)
{
	tally->calls = calls;
	for (size_t i = 0; i <= result->events.count; i++) {
		struct counter *counter = i ? &tally->counters[i - 1] : &tally->time;
		for (uint64_t call = 0; call < calls; call++) {
			uint64_t value = seeded_below(seeded, 1ULL << 52);
			counter->sum += value;
			distribution_add(&counter->calls, value, 1);
		}
	}
}

/* Events come in any order and may be missing, as may regions and threads. */
static void make_result(struct result *result, struct seeded *seeded)
{
	result->source = xstrdup("perf_event");
	result->exit_code = (int)seeded_below(seeded, 3);
	properties_set(&result->settings, "cpu", "%d", (int)seeded_below(seeded, 2));
	for (size_t i = 0, first = seeded_below(seeded, 3); i < 3; i++)
		if (seeded_below(seeded, 12))
			result_add_event(result,
					 &(struct quantity){ (char *)event_names[(first + i) % 3],
							     .shared = (first + i) % 3 == 2 });
	result->total.all.counters =
		result->total.all.counters ?: xcalloc(1, sizeof(struct counter));
	add_calls(result, &result->total.all, 1, seeded);
	for (int name = 0; name < 4; name++) {
		if (!seeded_below(seeded, 4))
			continue;
		CLEANUP(strings_finish) struct strings path = { 0 };
		strings_take(&path, xasprintf("r%d", name));
		struct region *region = result_region(result, &path, SCOPE_THREAD, NULL);
		for (uint64_t threads = 1 + seeded_below(seeded, 3); threads; threads--) {
			struct part *part = region_add_part(result, region);
			part->tid = (int64_t)(10 * threads + seeded_below(seeded, 2));
			add_calls(result, &part->tally, 1 + seeded_below(seeded, 40), seeded);
			tally_merge(&region->all, &part->tally, result->events.count);
		}
	}
}

static void assert_same_tally(const struct result *a, const struct tally *in_a,
			      const struct result *b, const struct tally *in_b)
{
	cr_assert_eq(in_a->calls, in_b->calls);
	cr_assert_eq(in_a->time.sum, in_b->time.sum);
	for (size_t i = 0; i < a->events.count; i++) {
		const struct counter
			*x = &in_a->counters[i],
			*y = &in_b->counters[result_find_event(b, a->events.items[i].name)];
		uint64_t p90_x = 0, p90_y = 0;
		distribution_percentile(&x->calls, 90, &p90_x);
		distribution_percentile(&y->calls, 90, &p90_y);
		cr_assert(!x->reason == !y->reason && x->sum == y->sum && p90_x == p90_y &&
			  x->calls.max == y->calls.max);
		cr_assert_leq(fabs(x->calls.squares - y->calls.squares), 1e-9 * x->calls.squares);
	}
}

static void assert_same(const struct result *a, const struct result *b)
{
	cr_assert(a->regions.count == b->regions.count && a->events.count == b->events.count &&
		  a->exit_code == b->exit_code);
	cr_assert_eq(properties_compare(&a->settings, &b->settings), 0);
	assert_same_tally(a, &a->total.all, b, &b->total.all);
	EACH(at, a->regions) {
		const struct region *x = *at,
				    *y = result_find_region(b, &x->path, x->scope, &x->params);
		cr_assert(y && x->parts.count == y->parts.count && x->runs.count == y->runs.count);
		assert_same_tally(a, &x->all, b, &y->all);
		uint64_t in_parts = 0, in_runs = 0;
		for (size_t i = 0; i < x->parts.count; i++) {
			cr_assert_eq(x->parts.items[i].tid, y->parts.items[i].tid);
			assert_same_tally(a, &x->parts.items[i].tally, b, &y->parts.items[i].tally);
			in_parts += x->parts.items[i].tally.time.sum;
		}
		EACH(run, x->runs)
			in_runs += run->time.sum;
		cr_assert(in_parts == x->all.time.sum && (!x->runs.count || in_runs == in_parts));
	}
}

/* The k-th input of a round is the same whenever it is made. */
static void make_input(struct result *result, int round, int k)
{
	make_result(result, &(struct seeded){ { 7, (unsigned short)(round * 131 + k),
						(unsigned short)(k * 7919 + round) } });
}

Test(merge, neither_order_nor_grouping_matters)
{
	struct error error = { 0 };
	for (int round = 0; round < 100; round++) {
		enum merge_kind kind = round % 2 ? MERGE_SAME_RUN : MERGE_OTHER_RUN;
		struct result forward = { 0 }, halves[2] = { 0 };
		uint64_t expected = 0;
		for (int k = 0; k < INPUTS; k++) {
			CLEANUP(result_finish) struct result input = { 0 }, other = { 0 };
			make_input(&input, round, k);
			make_input(&other, round, INPUTS - 1 - k);
			expected += input.total.all.time.sum;
			cr_assert(result_merge(&forward, &input, kind, NULL, &error));
			cr_assert(result_merge(&halves[k % 2], &other, kind, NULL, &error));
		}
		cr_assert(result_merge(&halves[0], &halves[1], kind, NULL, &error));
		cr_assert_eq(forward.total.all.time.sum, expected);
		cr_assert_eq(forward.total.runs.count, kind == MERGE_OTHER_RUN ? INPUTS : 0);
		assert_same(&forward, &halves[0]);
		result_finish(&forward);
		result_finish(&halves[0]);
		result_finish(&halves[1]);
	}
}

static void merge_ranks(struct result *result, int round, int stride)
{
	CLEANUP(merger_finish) struct merger merger = { 0 };
	struct error error = { 0 };
	for (int k = 0; k < INPUTS; k++) {
		int rank = k * stride % INPUTS;
		CLEANUP(result_finish) struct result input = { 0 };
		make_input(&input, round, rank);
		properties_set(&input.settings, "rank", "%d", rank);
		properties_set(&input.settings, "host", "node%d", rank % 2);
		cr_assert(merger_add(&merger, &input, "input", &(struct properties){}, &error));
	}
	cr_assert(merger_conclude(&merger, result, &error));
}

Test(merge, the_order_of_ranks_does_not_matter)
{
	for (int round = 0; round < 50; round++) {
		CLEANUP(result_finish) struct result forward = { 0 }, backward = { 0 };
		merge_ranks(&forward, round, 1);
		merge_ranks(&backward, round, INPUTS - 1);
		cr_assert_eq(forward.total.parts.count, INPUTS);
		assert_same(&forward, &backward);
	}
}

Test(merge, refuses_another_mode_and_changes_nothing)
{
	CLEANUP(result_finish)
	struct result into = { xstrdup("perf_event") }, from = { xstrdup("perf_event") };
	result_add_event(&into, &(struct quantity){ "cycles" });
	result_add_event(&from, &(struct quantity){ "faults" });
	result_add_event(&from, &(struct quantity){ "cycles", .mode = MODE_USER });
	struct error error = { 0 };
	cr_assert_not(result_merge(&into, &from, MERGE_OTHER_RUN, NULL, &error));
	cr_assert(strstr(error.message, "user mode alone"));
	cr_assert_eq(into.events.count, 1);
}

Test(merge, adds_up_profiles_of_one_event)
{
	CLEANUP(result_finish) struct result into = { 0 }, from = { xstrdup("perf_event") };
	struct profile *profile = APPEND(from.total.profiles);
	*profile = (struct profile){ xstrdup("cycles"), .samples = 3 };
	*APPEND(profile->spots) = (struct hot_spot){ xstrdup("f"), xstrdup("m"), .samples = 3 };
	for (int i = 0; i < 2; i++)
		cr_assert(result_merge(&into, &from, MERGE_SAME_RUN, NULL, &(struct error){ 0 }));
	result_finalise_merge(&into);
	cr_assert_eq(into.total.profiles.count, 1);
	cr_assert_eq(into.total.profiles.items->spots.count, 1);
	cr_assert_eq(into.total.profiles.items->spots.items->samples, 6);
}
