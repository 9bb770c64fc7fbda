#include <criterion/criterion.h>
#include <math.h>

#include "analysis/comparison.h"
#include "analysis/statistics.h"
#include "seeded.h"

Test(statistics, quantiles_match_the_closed_forms_and_the_tables)
{
	for (int digits = 1; digits <= 12; digits++) {
		double p = pow(10, -digits);
		cr_assert_float_eq(student_quantile(p, 1) * tan(M_PI * p), 1, 1e-8);
		cr_assert_float_eq(student_quantile(p, 2) * sqrt(2 * p * (1 - p)) / (1 - 2 * p), 1,
				   1e-8);
	}
	cr_assert_float_eq(student_quantile(0.025, 10), 2.228, 5e-4);
	cr_assert_float_eq(student_quantile(0.001, 30), 3.385, 5e-4);
	cr_assert_float_eq(student_quantile(0.2, 5), 0.920, 5e-4);
	cr_assert_float_eq(student_quantile(0.025, 200000), 1.960, 5e-4);
}

static double normal(struct seeded *seeded)
{
	double radius = sqrt(-2 * log(1 - erand48(seeded->state)));
	return radius * cos(2 * M_PI * erand48(seeded->state));
}

Test(statistics, a_95_percent_interval_covers_the_truth_95_times_in_100)
{
	struct seeded seeded = { { 3 } };
	for (int paired = 0; paired < 2; paired++) {
		int covered = 0;
		for (int round = 0; round < 4000; round++) {
			double a[12], b[12];
			for (size_t i = 0; i < LENGTH(a); i++) {
				double drift = paired * 10 * normal(&seeded);
				a[i] = 100 + drift + 5 * normal(&seeded);
				b[i] = 130 + drift + 8 * normal(&seeded);
			}
			struct interval interval = ratio_interval(
				&(struct observations){ a, LENGTH(a) },
				&(struct observations){ b, LENGTH(b) }, paired, 0.025);
			covered += interval.low <= 1.3 && 1.3 <= interval.high;
		}
		cr_assert(covered > 3750 && covered < 3850, "%d of 4000", covered);
	}
}

/* The oracle deals the ranks 0 to 9 out in every way, or gives them every choice of signs. */
Test(statistics, rank_chances_match_an_enumeration)
{
	for (int paired = 0; paired < 2; paired++) {
		double chances[1024];
		size_t count = 0;
		for (unsigned deal = 0; deal < 1024; deal++) {
			double values[2][10] = { 0 };
			struct observations sides[2] = { { values[0], paired ? 10 : 0 },
							 { values[1], paired ? 10 : 0 } };
			for (unsigned rank = 0; rank < 10; rank++) {
				unsigned side = deal >> rank & 1;
				values[side][paired ? rank : sides[side].count++] = rank + 1;
			}
			if (paired || sides[0].count == 4)
				chances[count++] = rank_chance(&sides[0], &sides[1], paired);
		}
		for (size_t i = 0; i < count; i++) {
			double as_extreme = 0;
			for (size_t j = 0; j < count; j++)
				as_extreme += chances[j] <= chances[i];
			cr_assert_float_eq(chances[i], as_extreme / (double)count, 1e-12);
		}
	}
}

typedef double noise(struct seeded *seeded);

static double bell(struct seeded *seeded)
{
	return 1e6 * (1 + 0.01 * normal(seeded));
}

static double doubled(struct seeded *seeded)
{
	return 2 * bell(seeded);
}

static double with_slow_runs(struct seeded *seeded)
{
	return bell(seeded) * (seeded_below(seeded, 10) ? 1 : 1.5 + erand48(seeded->state));
}

static double two_speeds(struct seeded *seeded)
{
	return bell(seeded) * (seeded_below(seeded, 2) ? 1 : 1.3);
}

static double rare_counts(struct seeded *seeded)
{
	return (double)seeded_below(seeded, 2);
}

struct program {
	noise *cost;
	int regions, runs;
	double first_region_factor;
};

static void simulate(struct result *result, struct program program, struct seeded *seeded)
{
	result->source = result->source ?: xstrdup("perf_event");
	for (int i = 0; i < program.regions; i++) {
		CLEANUP(strings_finish) struct strings path = { 0 };
		strings_take(&path, xasprintf("r%d", i));
		struct region *region = result_region(result, &path, SCOPE_THREAD, NULL);
		for (int run = 0; run < program.runs; run++) {
			double cost = program.cost(seeded) * (i ? 1 : program.first_region_factor);
			*APPEND(region->runs) =
				(struct tally){ .calls = 1, .time.sum = (uint64_t)cost };
		}
	}
}

/* How many of 100 tries end in this verdict. */
static int tries_with(enum verdict verdict, struct program a, struct program b, const char *gate)
{
	struct seeded seeded = { { 11, (unsigned short)a.regions, (unsigned short)a.runs } };
	CLEANUP(comparison_options_finish) struct comparison_options options = { 0 };
	struct error error = { 0 };
	cr_assert(comparison_add_gate(&options, gate, false, &error));
	int count = 0;
	for (int try = 0; try < 100; try++) {
		CLEANUP(result_finish) struct result in_a = { 0 }, in_b = { 0 };
		CLEANUP(comparison_finish) struct comparison comparison = { 0 };
		simulate(&in_a, a, &seeded);
		simulate(&in_b, b, &seeded);
		cr_assert(comparison_init(&comparison, &in_a, &in_b, &options, &error));
		count += comparison.verdict == verdict;
	}
	return count;
}

/* A limit of 0% is the hardest case: no margin hides a false alarm. */
Test(comparison, a_program_against_itself_fails_at_most_5_in_100_however_many_regions)
{
	noise *noises[] = { bell, with_slow_runs, two_speeds, rare_counts };
	const int runs[][2] = { { 3, 3 }, { 5, 5 }, { 10, 10 }, { 3, 20 }, { 20, 3 } };
	for (size_t n = 0; n < LENGTH(noises); n++)
		for (size_t r = 0; r < LENGTH(runs); r++)
			for (int regions = 1; regions <= 400; regions *= 20) {
				int failed = tries_with(
					VERDICT_FAIL,
					(struct program){ noises[n], regions, runs[r][0], 1 },
					(struct program){ noises[n], regions, runs[r][1], 1 },
					"time=0%");
				cr_expect_leq(failed, 5,
					      "noise %zu, %d regions, %d and %d runs: %d", n,
					      regions, runs[r][0], runs[r][1], failed);
			}
}

Test(comparison, ten_percent_in_one_region_is_caught_and_no_change_passes)
{
	for (int regions = 1; regions <= 400; regions *= 20) {
		struct program before = { bell, regions, 10, 1 },
			       after = { bell, regions, 10, 1.1 };
		cr_assert_geq(tries_with(VERDICT_FAIL, before, after, "time=5%"), 99);
		cr_assert_geq(tries_with(VERDICT_PASS, before, before, "time=5%"), 99);
	}
}

Test(comparison, a_few_runs_catch_a_change_in_one_quiet_region_or_in_all)
{
	cr_assert_geq(tries_with(VERDICT_FAIL, (struct program){ bell, 50, 5, 1 },
				 (struct program){ bell, 50, 5, 1.5 }, "time=10%"),
		      99);
	cr_assert_geq(tries_with(VERDICT_FAIL, (struct program){ bell, 50, 5, 1 },
				 (struct program){ doubled, 50, 5, 1 }, "time=10%"),
		      99);
}

Test(comparison, a_program_with_slow_runs_passes_once_there_are_enough_runs)
{
	struct program program = { with_slow_runs, 5, 2560, 1 };
	int passed = tries_with(VERDICT_PASS, program, program, "time=5%");
	cr_assert_geq(passed, 90, "%d", passed);
}

/* How many of `try_count` gates end in `verdict`, if the runs double for as long as it is
 * undecided. */
static int count_sequential_verdicts(enum verdict verdict, noise *cost, double factor,
				     int try_count)
{
	constexpr unsigned LOOK_COUNT = 6;
	struct seeded seeded = { { 5 } };
	CLEANUP(comparison_options_finish)
	struct comparison_options options = { .look_count = LOOK_COUNT, .paired = true };
	struct error error = {};
	cr_assert(comparison_add_gate(&options, "time=5%", false, &error));
	int count = 0;
	for (int try = 0; try < try_count; try++) {
		CLEANUP(result_finish) struct result a = {}, b = {};
		enum verdict outcome = VERDICT_UNDECIDED;
		for (unsigned look = 0; look < LOOK_COUNT && outcome == VERDICT_UNDECIDED; look++) {
			const int added_runs = look ? 10 << look : 20;
			CLEANUP(comparison_finish) struct comparison comparison = {};
			simulate(&a, (struct program){ cost, 1, added_runs, 1 }, &seeded);
			simulate(&b, (struct program){ cost, 1, added_runs, factor }, &seeded);
			cr_assert(comparison_init(&comparison, &a, &b, &options, &error));
			outcome = comparison.verdict;
		}
		count += outcome == verdict;
	}
	return count;
}

/* At 95%, each kind of error has a rate of 2.5% where the true change is at its boundary. */
Test(comparison, looking_after_each_round_keeps_both_error_rates)
{
	noise *noises[] = { with_slow_runs, two_speeds };
	for (size_t i = 0; i < LENGTH(noises); i++) {
		cr_expect_leq(count_sequential_verdicts(VERDICT_FAIL, noises[i], 1.05, 1000), 25,
			      "noise %zu", i);
		cr_expect_leq(count_sequential_verdicts(VERDICT_PASS, noises[i], 1.10, 1000), 25,
			      "noise %zu", i);
		cr_expect_geq(count_sequential_verdicts(VERDICT_PASS, noises[i], 1, 1000), 900,
			      "noise %zu", i);
	}
}

Test(comparison, noise_does_not_let_twice_the_limit_pass)
{
	for (int runs = 2; runs <= 32; runs *= 2)
		cr_expect_leq(
			tries_with(VERDICT_PASS, (struct program){ with_slow_runs, 1, runs, 1 },
				   (struct program){ with_slow_runs, 1, runs, 1.1 }, "time=5%"),
			5, "%d runs", runs);
}
