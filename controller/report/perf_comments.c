#include "report/perf_comments.h"

#include <math.h>
#include <string.h>

#define PERCENT(unit) { 100, unit, 7, 2, "%" }

/* The comment's value is the factor by which the quotient is multiplied. */
static const struct ratio {
	const char *event, *divisor;
	struct perf_comment comment;
} ratios[] = {
	{ "instructions", "cycles", { 1, "insn per cycle", 7, 2, " " } },
	{ "cache-misses", "cache-references", { 100, "of all cache refs", 8, 3, " %" } },
	{ "branch-misses", "branches", PERCENT("of all branches") },
	{ "stalled-cycles-frontend", "cycles", PERCENT("frontend cycles idle") },
	{ "stalled-cycles-backend", "cycles", PERCENT("backend cycles idle") },
	{ "L1-dcache-load-misses", "L1-dcache-loads", PERCENT("of all L1-dcache accesses") },
	{ "L1-icache-load-misses", "L1-icache-loads", PERCENT("of all L1-icache accesses") },
	{ "LLC-load-misses", "LLC-loads", PERCENT("of all LL-cache accesses") },
	{ "dTLB-load-misses", "dTLB-loads", PERCENT("of all dTLB cache accesses") },
	{ "iTLB-load-misses", "iTLB-loads", PERCENT("of all iTLB cache accesses") },
};

bool perf_counted(const struct counter *counter)
{
	return !counter->reason && counter->running;
}

static bool means(const struct quantity *event, const char *meaning)
{
	return event->meaning && !strcmp(event->meaning, meaning);
}

/* Of the first such event that was counted in this mode, or 0. */
static double sum_of(const struct result *result, const struct tally *tally, const char *meaning,
		     enum mode mode)
{
	for (size_t i = 0; i < result->events.count; i++)
		if (means(&result->events.items[i], meaning) &&
		    result->events.items[i].mode == mode && perf_counted(&tally->counters[i]))
			return (double)tally->counters[i].sum;
	return 0;
}

static struct perf_comment rate_of(double per_second)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	size_t unit = 0;
	for (; per_second > 1000 && unit + 1 < LENGTH(units); unit++)
		per_second /= 1000;
	return (struct perf_comment){ per_second, units[unit], 8, 3, "" };
}

size_t perf_comments(const struct result *result, const struct tally *tally, size_t event,
		     uint64_t elapsed, struct perf_comment comments[PERF_MOST_COMMENTS])
{
	const struct quantity *quantity = &result->events.items[event];
	double sum = (double)tally->counters[event].sum;
	size_t count = 0;
	if (!perf_counted(&tally->counters[event]))
		return 0;

	for (const struct ratio *ratio = ratios; ratio < ratios + LENGTH(ratios); ratio++) {
		if (!means(quantity, ratio->event))
			continue;
		double divisor = sum_of(result, tally, ratio->divisor, quantity->mode);
		if (divisor > 0) {
			comments[count] = ratio->comment;
			comments[count++].value *= sum / divisor;
		}
		double stalls =
			fmax(sum_of(result, tally, "stalled-cycles-frontend", quantity->mode),
			     sum_of(result, tally, "stalled-cycles-backend", quantity->mode));
		if (means(quantity, "instructions") && stalls > 0 && sum > 0)
			comments[count++] =
				(struct perf_comment){ stalls / sum, "stalled cycles per insn", 7,
						       2, " " };
		return count;
	}

	double clock = sum_of(result, tally, "task-clock", MODE_ALL);
	if (clock <= 0)
		clock = sum_of(result, tally, "cpu-clock", MODE_ALL);
	if (clock <= 0 || !elapsed)
		return 0;
	if (means(quantity, "task-clock") || means(quantity, "cpu-clock"))
		*comments =
			(struct perf_comment){ sum / (double)elapsed, "CPUs utilized", 8, 3, "" };
	else if (means(quantity, "cycles"))
		*comments = (struct perf_comment){ sum / clock, "GHz", 8, 3, "" };
	else
		*comments = rate_of(1e9 * quantity_amount(quantity, sum) / clock);
	return 1;
}
