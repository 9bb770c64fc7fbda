#include "analysis/gauge.h"

#include <math.h>
#include <perfroi_histogram.h>
#include <stdlib.h>
#include <string.h>

#include "results/merge.h"
#include "results/run_ids.h"

static const struct statistic statistics[] = {
	{ "per-unit", "per unit", OF_UNIT },
	{ "mean", "mean", OF_MEAN },
	{ "per-call", "per call", OF_CALL },
	{ "sum", "per run", OF_SUM },
	{ "min", "min", OF_MIN },
	{ "max", "max", OF_MAX },
	{ "stddev", "stddev", OF_STDDEV },
	{ "median", "p50", OF_PERCENTILE, 50 },
	{ "p50", "p50", OF_PERCENTILE, 50 },
	{ "p90", "p90", OF_PERCENTILE, 90 },
	{ "p99", "p99", OF_PERCENTILE, 99 },
};

const struct statistic *statistic_named(const char *name, struct error *error)
{
	CLEANUP(strings_finish) struct strings names = { 0 };
	for (size_t i = 0; i < LENGTH(statistics); i++) {
		if (!strcasecmp(statistics[i].name, name))
			return &statistics[i];
		strings_add(&names, statistics[i].name);
	}
	AUTO_FREE char *list = strings_join(&names, ", ");
	fail(error, "there is no statistic '%s'; there are: %s", name, list);
	return NULL;
}

/* A metric of narrowed events is called `ipc:u`, and answers to `ipc` too. */
static const struct derived *find_derived(const struct derivations *derivations, const char *name)
{
	size_t length = strlen(name);
	EACH(derived, *derivations) {
		const char *own = derived->metric.name;
		if (!strncasecmp(own, name, length) && (!own[length] || own[length] == ':'))
			return derived;
	}
	return NULL;
}

/* Fills `inputs`, and says why if an event is missing. */
static const char *find_inputs(struct gauge *gauge)
{
	CLEANUP(strings_finish) struct strings names = { 0 };
	formula_events(gauge->formula, &names);
	EACH(name, names)
		if ((*APPEND(gauge->inputs) = result_find_event(gauge->result, *name)) < 0)
			return reason_of("there is no event or metric '%s'", *name);
	return NULL;
}

void gauge_init(struct gauge *gauge, const struct result *result,
		const struct derivations *derivations, const char *name)
{
	*gauge = (struct gauge){ result, .event = result_find_event(result, name) };
	if (gauge->event >= 0 || !strcasecmp(name, time_quantity.name)) {
		gauge->quantity =
			gauge->event < 0 ? &time_quantity : &result->events.items[gauge->event];
		gauge->label = quantity_label(gauge->quantity);
		gauge->unit = xstrdup(gauge->quantity->unit);
		return;
	}
	struct error error = { 0 };
	const struct derived *derived = find_derived(derivations, name);
	gauge->label = xstrdup(derived ? derived->metric.name : name);
	gauge->unit = derived ? xstrdup(derived->metric.unit) : NULL;
	gauge->own = derived ? NULL : formula_create(name, &error);
	gauge->formula = derived ? derived->formula : gauge->own;
	gauge->reason = gauge->formula
				? find_inputs(gauge)
				: reason_of("it is no event, metric or formula: %s", error.message);
}

const char *gauge_mismatch(const struct gauge *a, const struct gauge *b)
{
	struct error error = { 0 };
	if (a->reason || b->reason)
		return !a->reason   ? reason_of("in B, %s", b->reason)
		       : !b->reason ? reason_of("in A, %s", a->reason)
				    : a->reason;
	if (!a->quantity != !b->quantity)
		return "it is an event on one side and a metric on the other";
	if (a->quantity && !quantity_check_alike(a->quantity, b->quantity, &error))
		return reason_of("%s", error.message);

	CLEANUP(strings_finish) struct strings names = { 0 };
	if (a->formula)
		formula_events(a->formula, &names);
	EACH(name, names) {
		int in_a = result_find_event(a->result, *name),
		    in_b = result_find_event(b->result, *name);
		if (in_b < 0)
			return "the two sides derive it from different events";
		if (!quantity_check_alike(&a->result->events.items[in_a],
					  &b->result->events.items[in_b], &error))
			return reason_of("%s", error.message);
	}
	return NULL;
}

/* One run's value. `step` is the least by which another run's could differ. */
struct reading {
	double value, step, running;
	const char *reason;
};

static struct reading read_formula(const struct gauge *gauge, const struct tally *run)
{
	struct reading reading = { formula_value(gauge->formula, gauge->result, run), 0,
				   formula_running(gauge->formula, gauge->result, run) };
	if (!isfinite(reading.value))
		return (struct reading){ .reason = "an input is null, or a divisor is 0" };
	EACH(index, gauge->inputs) {
		/* The run is the caller's, and is as it was before this returns. */
		uint64_t *sum = &run->counters[*index].sum;
		++*sum;
		double step = formula_value(gauge->formula, gauge->result, run) - reading.value;
		reading.step = fmax(reading.step, fabs(step));
		--*sum;
	}
	return reading;
}

static struct reading read_calls(const struct distribution *calls,
				 const struct statistic *statistic)
{
	uint64_t value;
	if (!calls->count)
		return (struct reading){ .reason = "no call was measured on its own" };
	if (statistic->kind == OF_MEAN)
		return (struct reading){ calls->mean, 1 / (double)calls->count };
	if (statistic->kind == OF_STDDEV && isnan(distribution_stddev(calls)))
		return (struct reading){ .reason = "a deviation needs two calls in each run" };
	if (statistic->kind == OF_STDDEV)
		return (struct reading){ distribution_stddev(calls),
					 1 / sqrt((double)calls->count) };
	if (statistic->kind != OF_PERCENTILE)
		return (struct reading){
			(double)(statistic->kind == OF_MIN ? calls->min : calls->max), 1
		};
	if (!distribution_percentile(calls, statistic->percent, &value))
		return (struct reading){ .reason = "the runs have no percentiles" };
	return (struct reading){ (double)value, fmax(1, (double)value / PERFROI_ROW_BUCKETS) };
}

static struct reading read_counter(const struct gauge *gauge, const struct tally *run,
				   const struct statistic *statistic)
{
	const struct counter *counter =
		gauge->event < 0 ? &run->time : &run->counters[gauge->event];
	/* Where every call is whole, the sum gives the mean even without a distribution. */
	bool whole = statistic->kind == OF_MEAN && !run->overlapped && !run->unclosed;
	double divisor = statistic->kind == OF_UNIT	       ? (double)run->work
			 : statistic->kind == OF_CALL || whole ? (double)run->calls
							       : 1;
	if (counter->reason || !divisor)
		return (struct reading){
			.reason = counter->reason ?: "a run has no calls or declared no work"
		};
	struct reading reading =
		statistic->kind <= OF_UNIT || whole
			? (struct reading){ (double)counter->sum / divisor, 1 / divisor }
			: read_calls(&counter->calls, statistic);
	return (struct reading){ quantity_amount(gauge->quantity, reading.value),
				 quantity_amount(gauge->quantity, reading.step),
				 counter_running(counter), reading.reason };
}

/* The value of a run that never reached the region: 0 for a sum or `calls`, and NAN for a ratio. */
static double read_absent_run(const struct gauge *gauge, const struct statistic *statistic)
{
	if (!gauge->formula)
		return statistic->kind == OF_SUM ? 0 : NAN;
	struct tally empty;
	tally_init(&empty, gauge->result->events.count);
	const double value = formula_value(gauge->formula, gauge->result, &empty);
	tally_finish(&empty, gauge->result->events.count);
	return value;
}

const char *gauge_read(const struct gauge *gauge, const struct region *region,
		       const struct statistic *statistic, struct runs *runs)
{
	*runs = (struct runs){ .mean = NAN, .running = 1 };
	if (gauge->reason)
		return gauge->reason;
	for (size_t i = 0; i < region_count_runs(region); i++) {
		const struct tally *run = region_get_run(region, i);
		struct reading reading = gauge->formula ? read_formula(gauge, run)
							: read_counter(gauge, run, statistic);
		if (reading.reason) {
			runs->values.count = 0;
			return reading.reason;
		}
		*APPEND(runs->values) = reading.value;
		runs->running = fmin(runs->running, reading.running);
		/* The variance of a fair coin that decides between two neighbouring values. */
		runs->rounding = fmax(runs->rounding, reading.step * reading.step / 4);
	}
	const size_t run_count = result_count_runs(gauge->result, region);
	runs->in_order = runs->values.count == run_count;
	const double absent = runs->in_order ? NAN : read_absent_run(gauge, statistic);
	while (isfinite(absent) && runs->values.count < run_count)
		*APPEND(runs->values) = absent;
	return NULL;
}

void gauge_finish(struct gauge *gauge)
{
	free(gauge->label);
	free(gauge->unit);
	free(gauge->inputs.items);
	formula_destroy_at(&gauge->own);
}

bool region_has_work(const struct region *region)
{
	EACH(run, region->runs)
		if (!run->work)
			return false;
	return region->all.work;
}
