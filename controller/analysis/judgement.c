#include "analysis/judgement.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/statistics.h"
#include "results/order.h"

/* Pairing cancels drift but halves the degrees of freedom, which few runs cannot spare. */
enum { LEAST_PAIRS = 20 };
/* With this many runs a side, means are normal enough to need no check by ranks. */
enum { PLENTY_OF_RUNS = 200 };
/* Keeps a change of exactly the limit from failing through rounding. */
static const double slack = 1e-12;

bool comparison_add_gate(struct comparison_options *options, const char *text, bool falling,
			 struct error *error)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *equals = strrchr(copy, '='), *end = copy;
	double percent = equals ? strtod(equals + 1, &end) : NAN;
	if (equals)
		*equals = 0;
	if (!(percent >= 0) || isinf(percent) || end == equals + 1 ||
	    strcmp(text_trim(end), "%") != 0 || !*text_trim(copy))
		return fail(
			error,
			"a gate is an event and a limit in percent, such as 'cycles=5%%', not '%s'",
			text);
	*APPEND(options->gates) =
		(struct gate){ xstrdup(text_trim(copy)), fabs(percent) / 100, falling };
	return true;
}

void comparison_options_finish(struct comparison_options *options)
{
	EACH(gate, options->gates)
		free(gate->measure);
	free(options->gates.items);
	strings_finish(&options->measures);
}

void comparison_add_verdict(struct comparison *comparison, enum verdict verdict)
{
	comparison->incomplete |= verdict == VERDICT_INCOMPLETE;
	if (comparison->gated && verdict && (!comparison->verdict || verdict < comparison->verdict))
		comparison->verdict = verdict;
}

void comparison_note(struct comparison *comparison, enum verdict verdict, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	strings_take(&comparison->notes, xvasprintf(format, arguments));
	va_end(arguments);
	comparison_add_verdict(comparison, verdict);
}

static struct observations observed(const struct runs *runs, bool rounded)
{
	return (struct observations){ runs->values.items, runs->values.count,
				      rounded ? runs->rounding : 0 };
}

static bool has_pairs(const struct change *change, bool paired)
{
	size_t runs = change->a.values.count;
	return paired && change->a.in_order && change->b.in_order &&
	       runs == change->b.values.count && runs >= LEAST_PAIRS;
}

static struct interval interval_of(const struct comparison *comparison, const struct change *change,
				   bool paired, bool rounded, double chance)
{
	struct observations a = observed(&change->a, rounded), b = observed(&change->b, rounded);
	if (comparison->simulated && (a.count < 2 || b.count < 2))
		return (struct interval){ change->change, change->change };
	struct interval ratio = ratio_interval(&a, &b, has_pairs(change, paired), chance);
	return (struct interval){ ratio.low - 1, ratio.high - 1 };
}

static bool has_plenty(const struct change *change)
{
	return change->a.values.count >= PLENTY_OF_RUNS && change->b.values.count >= PLENTY_OF_RUNS;
}

/* The chance that one end of one interval is wrong, at each look at the results. */
static double get_error_rate(const struct comparison *comparison)
{
	return (1 - comparison->confidence) / 2 / comparison->look_count;
}

static int compare_values(const void *a, const void *b)
{
	return ORDER(*(const double *)a, *(const double *)b);
}

/* A new array in which the greatest few values are lowered to the next one. */
static double *winsorise(const struct runs *runs)
{
	constexpr size_t LOWERED_COUNT = 3;
	const size_t count = runs->values.count;
	double *values =
		memcpy(xcalloc(count, sizeof *values), runs->values.items, count * sizeof *values);
	qsort(values, count, sizeof *values, compare_values);
	const double max = values[count - 1 - LOWERED_COUNT];
	for (size_t i = 0; i < count; i++)
		values[i] = fmin(runs->values.items[i], max);
	return values;
}

/* The interval's end that a pass depends on. A stall on the side whose growth helps the gate would
 * widen it. That side's winsorised mean is a lower bound of its mean, so it is safe to use. */
static double get_worst_change(const struct comparison *comparison, struct change change,
			       bool paired)
{
	const bool falling = signbit(change.limit);
	struct runs *helping = falling ? &change.b : &change.a;
	AUTO_FREE double *values = has_plenty(&change) ? winsorise(helping) : nullptr;
	helping->values.items = values ?: helping->values.items;
	const struct interval interval =
		interval_of(comparison, &change, paired, false, get_error_rate(comparison));
	return falling ? -interval.low : interval.high;
}

/* A pass needs evidence too: the mean is within the limit, and the runs rule out a change of twice
 * the limit. That needs no allowance for the number of rows, since one row that does not pass is
 * enough to stop the gate. */
static enum verdict verdict_of(const struct comparison *comparison, const struct change *change,
			       bool paired)
{
	const bool falling = signbit(change->limit);
	const double limit = fabs(change->limit) + slack;
	if ((falling ? -change->high : change->low) > limit)
		return VERDICT_FAIL;
	const bool within = (falling ? -change->change : change->change) <= limit &&
			    get_worst_change(comparison, *change, paired) <= 2 * limit;
	return within ? VERDICT_PASS : VERDICT_UNDECIDED;
}

static bool varies(const struct runs *runs)
{
	EACH(value, runs->values)
		if (*value != runs->mean)
			return true;
	return false;
}

/* `family` is the number of intervals that must all hold at once. */
static enum verdict judge(const struct comparison *comparison, struct change *change, bool paired,
			  size_t family)
{
	struct observations a = observed(&change->a, false), b = observed(&change->b, false);
	change->a.mean = observations_mean(&a);
	change->b.mean = observations_mean(&b);
	change->change = change->low = change->high = NAN;
	if (!change->reason && (change->a.mean < 0 || change->b.mean < 0))
		change->reason = "a value below 0 has no relative change";
	if (change->reason)
		return VERDICT_NULL;
	change->change = change->a.mean == change->b.mean ? 0 : change->b.mean / change->a.mean - 1;
	if ((a.count < 2 || b.count < 2) &&
	    (!comparison->simulated || varies(&change->a) || varies(&change->b))) {
		change->reason =
			"one run shows nothing of the variation between runs: measure each side with -r 10";
		return VERDICT_UNDECIDED;
	}

	/* Nothing was counted in any run, so nothing was rounded either. */
	bool rounded = !comparison->simulated && (change->a.mean || change->b.mean);
	struct interval interval = interval_of(comparison, change, paired, rounded,
					       get_error_rate(comparison) / (double)family);
	change->low = interval.low;
	change->high = interval.high;
	change->exact = comparison->simulated && a.count > 1 && b.count > 1 &&
			!varies(&change->a) && !varies(&change->b);
	change->significant = change->low > slack || change->high < -slack;
	return change->gated ? verdict_of(comparison, change, paired) : VERDICT_PASS;
}

/* Whether the runs could fail the gate at all, however they were dealt to the two sides. */
static bool spans_limit(const struct change *change)
{
	double least = INFINITY, most = 0;
	for (const struct runs *side = &change->a; side;
	     side = side == &change->a ? &change->b : NULL)
		EACH(value, side->values) {
			least = fmin(least, *value);
			most = fmax(most, *value);
		}
	return most > least * (1 + fabs(change->limit));
}

struct suspect {
	double chance;
	struct change *change;
};

static int order_suspects(const void *left, const void *right)
{
	const struct suspect *a = left, *b = right;
	return ORDER(a->chance, b->chance);
}

/* A few runs of a program with two speeds can all fall one way, and look like a tight interval.
 * So a failure must also stand a test that assumes no distribution, under Simes's rule for many
 * tests. Rows that could not fail are left out of that count, as Tarone's rule allows. */
static void confirm_failures(struct comparison *comparison, bool paired)
{
	ARRAY(struct suspect) suspects = { 0 };
	EACH(change, comparison->changes) {
		if (!change->gated || change->reason || !spans_limit(change))
			continue;
		struct observations a = observed(&change->a, false),
				    b = observed(&change->b, false);
		bool falling = signbit(change->limit), pairs = has_pairs(change, paired);
		double chance = has_plenty(change)
					? change->verdict != VERDICT_FAIL
					: rank_chance(falling ? &b : &a, falling ? &a : &b, pairs);
		*APPEND(suspects) = (struct suspect){ chance, change };
	}
	if (!suspects.count)
		return;
	qsort(suspects.items, suspects.count, sizeof *suspects.items, order_suspects);
	double share = 2 * get_error_rate(comparison) / (double)suspects.count;
	size_t doubted = 0;
	for (size_t k = suspects.count;
	     k && suspects.items[k - 1].chance > share * (double)k + slack; k--)
		if (suspects.items[k - 1].change->verdict == VERDICT_FAIL) {
			suspects.items[k - 1].change->verdict = VERDICT_UNDECIDED;
			doubted++;
		}
	if (doubted)
		comparison_note(
			comparison, VERDICT_UNDECIDED,
			"Past the limit but undecided: with %zu varying row%s, so few runs could fall this way by chance.",
			suspects.count, suspects.count == 1 ? "" : "s");
	free(suspects.items);
}

static bool rests_on_one_run(const struct comparison *comparison)
{
	EACH(change, comparison->changes)
		if (comparison->simulated && !change->reason &&
		    (change->a.values.count < 2 || change->b.values.count < 2))
			return true;
	return false;
}

/* Bonferroni's rule, which holds however the rows depend on each other. Rows that are only shown
 * do not blunt the gate: its rows are a family of their own. */
void comparison_judge(struct comparison *comparison, bool paired)
{
	size_t gated = 0;
	EACH(change, comparison->changes)
		gated += change->gated;
	EACH(change, comparison->changes) {
		enum verdict verdict = judge(comparison, change, paired,
					     change->gated ? gated : comparison->changes.count);
		change->verdict = change->gated ? verdict : VERDICT_PASS;
	}
	if (!comparison->simulated)
		confirm_failures(comparison, paired);
	EACH(change, comparison->changes) {
		if (change->gated && (change->incomplete || comparison->incomplete) &&
		    change->verdict != VERDICT_FAIL && change->verdict != VERDICT_NULL)
			change->verdict = VERDICT_INCOMPLETE;
	}
	EACH(change, comparison->changes)
		comparison_add_verdict(comparison, change->verdict);
	if (rests_on_one_run(comparison))
		comparison_note(
			comparison, VERDICT_PASS,
			"One simulated run cannot show that a count repeats: threads, clocks and random numbers can change it. -r 2 checks that.");
	if (comparison->gated && !gated)
		comparison_note(comparison, VERDICT_MISSING,
				"no region is left for the gate to judge");
}

void change_finish(struct change *change)
{
	free(change->region);
	free(change->measure);
	free(change->unit);
	free(change->remarks);
	free(change->a.values.items);
	free(change->b.values.items);
}
