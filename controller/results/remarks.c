#include "results/remarks.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "results/settings.h"

#define NOTABLE_SHARE 0.05
#define NOTABLE_COUNT 100

char *quantity_title(const struct quantity *quantity)
{
	AUTO_FREE char *label = quantity_label(quantity);
	return xasprintf("%s%s", label, quantity->shared ? " (shared)" : "");
}

char *outcome_text(const struct result *result)
{
	if (result->running)
		return xstrdup("still running");
	if (result->exit_signal)
		return xasprintf("ended by signal %d: %s", result->exit_signal,
				 strsignal(result->exit_signal));
	return result->exit_code ? xasprintf("exit status %d", result->exit_code) : NULL;
}

/* The marks of parallel threads add up to more than the wall time, but not the CPU time. */
static double share_of_time(const struct result *result, const struct tally *tally)
{
	int clock = tally->overhead ? result_find_event(result, "task-clock") : -1;
	double time =
		fmax((double)tally->time.sum, clock < 0 ? 0 : (double)tally->counters[clock].sum);
	time += result->net ? (double)tally->overhead : 0;
	return time ? (double)tally->overhead / time : 0;
}

static double cost_in(const struct tally *cost, size_t event, uint64_t times)
{
	return cost->calls ? (double)cost->counters[event].sum / (double)cost->calls * (double)times
			   : 0;
}

/* Marks may be a small part of the time and most of an event, such as a count of system calls. */
static double share_of_event(const struct result *result, enum scope scope,
			     const struct tally *tally, size_t event)
{
	double cost = cost_in(&result->costs[scope].own, event, tally->calls) +
		      cost_in(&result->costs[SCOPE_THREAD].enclosing, event, tally->marks);
	return tally->counters[event].sum && cost >= NOTABLE_COUNT && !result->self
		       ? cost / (double)tally->counters[event].sum
		       : 0;
}

double marks_share(const struct result *result, const struct region *region,
		   const struct tally *tally, size_t index)
{
	if ((result->net && index) || !region->path.count)
		return 0;
	double share = index ? share_of_event(result, region->scope, tally, index - 1)
			     : share_of_time(result, tally);
	return share > NOTABLE_SHARE ? fmin(share, 1) : 0;
}

/* The marks' share of time if that is notable, and else of the event of which it is greatest. */
static char *format_marks_share(const struct result *result, const struct region *region,
				const struct tally *tally)
{
	double most = marks_share(result, region, tally, 0);
	size_t of = 0;
	for (size_t i = 1; (of || !most) && i <= result->events.count; i++) {
		double share = marks_share(result, region, tally, i);
		if (share > most) {
			most = share;
			of = i;
		}
	}
	AUTO_FREE char *label = of ? quantity_label(quantity_at(result, of)) : NULL;
	return most ? xasprintf("marks %.0f%%%s%s", 100 * most, of ? " of " : "",
				label
					?: result->net ? " taken off"
						       : "")
		    : NULL;
}

char *tally_format_remarks(const struct result *result, const struct region *region,
			   const struct tally *tally, bool with_marks)
{
	const struct {
		uint64_t count;
		const char *name;
	} counts[] = { { tally->unclosed, "unclosed" },
		       { tally->overlapped, "overlapped" },
		       { tally->skipped, "skipped" } };
	CLEANUP(strings_finish) struct strings remarks = {};
	for (size_t i = 0; i < LENGTH(counts); i++)
		if (counts[i].count)
			strings_take(&remarks,
				     xasprintf("%s %s",
					       text_group_digits((char[GROUPED_DIGITS_SIZE]){},
								 counts[i].count),
					       counts[i].name));
	if (tally->unsynchronised)
		strings_add(&remarks, "unsynchronised");
	char *marks = with_marks ? format_marks_share(result, region, tally) : nullptr;
	if (marks)
		strings_take(&remarks, marks);
	return strings_join(&remarks, ", ");
}

char *note_format(const struct note *note)
{
	const char *heading = note_heading(note);
	AUTO_FREE char *times =
		note->count > 1 ? xasprintf(" (%" PRIu64 " times)", note->count) : nullptr;
	return xasprintf("%s%s%s%s", heading ?: "", heading ? ": " : "", note->text, times ?: "");
}

void result_list_adjustments(const struct result *result, struct strings *adjustments)
{
	AUTO_FREE char *filters = settings_format_filters(&result->settings);
	if (*filters)
		strings_add(adjustments, filters);
	if (result->self)
		strings_add(adjustments, "self: less nested regions of the same scope");
	if (result->net)
		strings_add(adjustments, "net: regions less the measured cost of the marks");
}
