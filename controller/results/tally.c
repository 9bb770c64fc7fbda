/* Quantities, the counters that hold them, and tallies of counters. */
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>

#include "results/model.h"
#include "results/order.h"

const struct quantity time_quantity = { .name = "time", .unit = "ns" };

/* Whether the name ends in modifiers that say this mode and not the other. */
static bool names_mode(const char *name, char mode, char other)
{
	const char *tail = strchr(name, 0);
	while (tail > name && strchr("ukhpPDGHISWe", tail[-1]))
		tail--;
	return tail > name && strchr(":/", tail[-1]) && strchr(tail, mode) && !strchr(tail, other);
}

char *quantity_label(const struct quantity *quantity)
{
	if (quantity->mode == MODE_USER && !names_mode(quantity->name, 'u', 'k'))
		return xasprintf("%s:u", quantity->name);
	if (quantity->mode == MODE_KERNEL && !names_mode(quantity->name, 'k', 'u'))
		return xasprintf("%s:k", quantity->name);
	return xstrdup(quantity->name);
}

double quantity_amount(const struct quantity *quantity, double counts)
{
	return quantity->scale ? counts * quantity->scale : counts;
}

static int order_reasons(const void *a, const void *b)
{
	return strcmp(a, b);
}

const char *reason_of(const char *format, ...)
{
	static void *reasons;
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	va_list arguments;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	pthread_mutex_lock(&lock);
	const char *kept = *(char **)must(tsearch(text, &reasons, order_reasons));
	pthread_mutex_unlock(&lock);
	if (kept != text)
		free(text);
	return kept;
}

double counter_running(const struct counter *counter)
{
	return counter->running < counter->enabled
		       ? (double)counter->running / (double)counter->enabled
		       : 1;
}

void counter_void(struct counter *counter, const char *reason)
{
	distribution_finish(&counter->calls);
	*counter = (struct counter){ .reason = reason };
}

static void counter_merge(struct counter *into, const struct counter *from)
{
	if (into->reason || from->reason) {
		counter_void(into, into->reason ?: from->reason);
	} else if (__builtin_add_overflow(into->sum, from->sum, &into->sum)) {
		counter_void(into, "the sum does not fit in 64 bits");
	} else {
		into->outside_parent += from->outside_parent;
		into->error += from->error;
		into->enabled += from->enabled;
		into->running += from->running;
		distribution_merge(&into->calls, &from->calls);
	}
}

const struct quantity *quantity_at(const struct result *result, size_t index)
{
	return index ? &result->events.items[index - 1] : &time_quantity;
}

const struct counter *counter_at(const struct tally *tally, size_t index)
{
	static const struct counter missing = { .reason = "not counted here" };
	return !index ? &tally->time : tally->counters ? &tally->counters[index - 1] : &missing;
}

struct counter *counter_in(struct tally *tally, size_t index)
{
	return index ? &tally->counters[index - 1] : &tally->time;
}

void tally_init(struct tally *tally, size_t events)
{
	*tally = (struct tally){ .counters = xcalloc(events, sizeof(struct counter)) };
}

void tally_merge(struct tally *into, const struct tally *from, size_t events)
{
	into->calls += from->calls;
	into->unclosed += from->unclosed;
	into->overlapped += from->overlapped;
	into->skipped += from->skipped;
	into->work += from->work;
	into->marks += from->marks;
	into->hellos += from->hellos;
	into->overhead += from->overhead;
	into->unsynchronised |= from->unsynchronised;
	into->crosses_parent |= from->crosses_parent;
	counter_merge(&into->time, &from->time);
	if (!into->counters)
		into->counters = xcalloc(events, sizeof(struct counter));
	for (size_t i = 0; from->counters && i < events; i++)
		counter_merge(&into->counters[i], &from->counters[i]);
}

void tally_copy(struct tally *into, const struct tally *from, size_t events)
{
	tally_init(into, events);
	tally_merge(into, from, events);
	into->run = from->run;
}

void tally_void(struct tally *tally, size_t events, const char *reason)
{
	for (size_t i = 0; i <= events; i++)
		if (!counter_in(tally, i)->reason)
			counter_void(counter_in(tally, i), reason);
}

void tally_summarise(struct tally *tally, size_t events)
{
	distribution_summarise(&tally->time.calls);
	for (size_t i = 0; i < events; i++)
		distribution_summarise(&tally->counters[i].calls);
}

void tally_finish(struct tally *tally, size_t events)
{
	distribution_finish(&tally->time.calls);
	for (size_t i = 0; tally->counters && i < events; i++)
		distribution_finish(&tally->counters[i].calls);
	free(tally->counters);
	*tally = (struct tally){ 0 };
}
