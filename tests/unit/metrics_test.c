#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "events/events.h"
#include "results/metrics.h"
#include "seeded.h"

static struct result result;
static struct error error;

static void finish(void)
{
	result_finish(&result);
}

TestSuite(metrics, .fini = finish);

static struct counter *count(const char *name, enum mode mode, uint64_t sum)
{
	struct quantity event = { (char *)name, (char *)event_meaning(name), .mode = mode };
	size_t index = result_add_event(&result, &event);
	result.total.all.counters[index] = (struct counter){ .sum = sum };
	return &result.total.all.counters[index];
}

static double value(const char *text)
{
	CLEANUP(formula_destroy_at) struct formula *formula = formula_create(text, &error);
	cr_assert(formula, "%s", error.message);
	return formula_value(formula, &result, &result.total.all);
}

static void expect_events(const char *text, const char *expected)
{
	CLEANUP(formula_destroy_at) struct formula *formula = formula_create(text, &error);
	CLEANUP(strings_finish) struct strings names = { 0 };
	cr_assert(formula, "%s", error.message);
	formula_events(formula, &names);
	AUTO_FREE char *joined = strings_join(&names, " ");
	cr_expect_str_eq(joined, expected);
}

static void expect_derived(const char *expected)
{
	CLEANUP(derivations_finish) struct derivations derivations;
	CLEANUP(strings_finish) struct strings rows = { 0 };
	derivations_init(&derivations, &result);
	EACH(derived, derivations)
		strings_take(&rows, xasprintf("%s=%g", derived->metric.name,
					      formula_value(derived->formula, &result,
							    &result.total.all)));
	AUTO_FREE char *joined = strings_join(&rows, "; ");
	cr_expect_str_eq(joined, expected);
}

Test(metrics, names_keep_their_dashes_colons_and_slashes)
{
	expect_events("L1-dcache-load-misses:u/cycles - cs", "L1-dcache-load-misses:u cycles cs");
	expect_events("a/b/c + a/b/2 + a/b/(c) + a/b/-c", "a b c");
	expect_events("msr/tsc//time + cpu/event=0x3c,any/uk*2", "msr/tsc/ cpu/event=0x3c,any/uk");
	expect_events("max(cycles/msr/tsc/,skx::A:B:c=1)", "cycles msr/tsc/ skx::A:B:c=1");
	expect_events("'mem:0x10/8:w' / \"time\" / TIME", "mem:0x10/8:w time");
	expect_events("time - 1 + (calls)-2*work-done", "work-done");
}

Test(metrics, what_was_not_measured_never_becomes_a_number)
{
	count("lost", MODE_ALL, 5)->reason = "detached";
	static const char *const texts[] = { "lost * 0",  "max(lost, 1)", "min(1, absent)",
					     "1 / 0",	  "1 / (1 / 0)",  "work",
					     "1e308 * 10" };
	for (size_t i = 0; i < LENGTH(texts); i++)
		cr_expect(isnan(value(texts[i])), "%s", texts[i]);
}

Test(metrics, scales_and_shares_of_time_carry_over)
{
	count("energy", MODE_ALL, 12);
	*count("cycles", MODE_ALL, 0) = (struct counter){ .sum = 8, .enabled = 4, .running = 1 };
	result.events.items[0].scale = 0.25;
	result.total.all.time = (struct counter){ .sum = 1500000000 };
	cr_expect_eq(value("energy / seconds"), 2);
	CLEANUP(formula_destroy_at)
	struct formula *formula = formula_create("energy/cycles", &error);
	cr_expect_eq(formula_running(formula, &result, &result.total.all), 0.25);
}

/* Gives a formula with no more brackets than precedence needs, and its value. */
static char *invent(struct seeded *seeded, unsigned depth, unsigned tightness, double *worth)
{
	if (!depth || !seeded_below(seeded, 5)) {
		*worth = (double)seeded_below(seeded, 19) - 9;
		return *worth == 7 ? xstrdup("seven-up ") : xasprintf("%g", *worth);
	}
	unsigned operation = seeded_below(seeded, 4), level = operation / 2;
	double a, b;
	AUTO_FREE char *left = invent(seeded, depth - 1, level, &a);
	AUTO_FREE char *right = invent(seeded, depth - 1, level + 1, &b);
	*worth = (double[]){ a + b, a - b, a * b, b ? a / b : NAN }[operation];
	return xasprintf(level < tightness ? "(%s%c%s)" : "%s%c%s", left, "+-*/"[operation], right);
}

Test(metrics, arithmetic_agrees_with_c)
{
	struct seeded seeded = { { 1, 2, 3 } };
	count("seven-up", MODE_ALL, 7);
	for (int round = 0; round < 5000; round++) {
		double worth;
		AUTO_FREE char *text = invent(&seeded, 5, 0, &worth);
		double got = value(text);
		cr_assert(got == worth || (isnan(got) && isnan(worth)), "%s gave %g", text, got);
	}
}

Test(metrics, built_in_ones_follow_meanings)
{
	count("PAPI_TOT_INS", MODE_ALL, 6000);
	count("CPU-CYCLES", MODE_ALL, 3000);
	count("task-clock", MODE_ALL, 1000);
	count("branch-instructions", MODE_ALL, 600);
	count("BR_MISP_RETIRED:ALL_BRANCHES", MODE_ALL, 30);
	expect_derived("IPC=2; GHz=3; branch-miss-rate=5; branch-MPKI=5");
}

Test(metrics, modes_are_not_mixed)
{
	count("instructions:u", MODE_USER, 60);
	count("cycles", MODE_ALL, 40);
	expect_derived("");
	count("cycles:u", MODE_USER, 20);
	expect_derived("IPC:u=3");
}

Test(metrics, a_narrowed_event_shows_in_the_name)
{
	count("cycles", MODE_USER, 30);
	count("task-clock", MODE_USER, 10);
	count("cs", MODE_ALL, 3);
	*APPEND(result.metrics) = (struct metric){ xstrdup("mixed"), xstrdup("cycles / cs") };
	*APPEND(result.metrics) = (struct metric){ xstrdup("asked"), xstrdup("cycles:u / cs") };
	expect_derived("GHz (cycles:u)=3; mixed (cycles:u)=10; asked=10");
}

Test(metrics, declared_work_gives_events_per_unit)
{
	count("mem:0x10/8:w", MODE_ALL, 30);
	result.total.all.time = (struct counter){ .sum = 50 };
	result.total.all.work = 10;
	expect_derived("time per unit=5; mem:0x10/8:w per unit=3");
}
