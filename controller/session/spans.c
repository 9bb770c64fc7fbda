#include "session/spans.h"

#include <perfroi_block.h>
#include <stdlib.h>
#include <sys/param.h>

enum { WORDS = sizeof(struct boundary) / sizeof(uint64_t) };

static bool is_core(const struct planned_event *event)
{
	return event->source->kind == EVENT_CORE;
}

static bool is_accounted_switches(const struct planned_event *event)
{
	return event->accounted && event->usage == PERFROI_USAGE_SWITCHES;
}

static bool follows_tasks(const struct planned_event *event)
{
	return !event->accounted && event->source->kind != EVENT_SOCKET;
}

static uint64_t events_where(const struct plan *plan, bool (*holds)(const struct planned_event *))
{
	uint64_t events = 0;
	for (size_t i = 0; i < plan->events.count; i++)
		events |= (uint64_t)holds(&plan->events.items[i]) << i;
	return events;
}

void boundary_charge(struct ledger *ledger, const struct plan *plan, const struct boundary *begin,
		     const struct boundary *end, bool spread)
{
	uint64_t tree[PERFROI_MAX_COLUMNS], threads[PERFROI_MAX_COLUMNS];
	for (size_t c = 0; c < plan->columns[SCOPE_PROCESS]; c++) {
		tree[c] = perfroi_rise(begin->tree[c], end->tree[c]);
		threads[c] = perfroi_rise(begin->threads[c], end->threads[c]);
	}
	for (size_t i = 0; i < plan->events.count && 1 + i < plan->columns[SCOPE_PROCESS]; i++) {
		const struct planned_event *event = &plan->events.items[i];
		if (event->accounted && (event->usage == PERFROI_USAGE_FAULTS ||
					 event->usage == PERFROI_USAGE_MINOR_FAULTS))
			tree[1 + i] = perfroi_rise(perfroi_rise(begin->populated, end->populated),
						   tree[1 + i]);
	}
	if (plan->crowded && !mend_displacement(plan, tree, threads) && plan->hybrid)
		ledger_void(
			ledger, plan, events_where(plan, is_core),
			"threads' counters displaced it for a time that is not known; count fewer events");
	if (end->departures != begin->departures)
		ledger_void(
			ledger, plan, events_where(plan, is_accounted_switches),
			"the kernel's accounting forgets the switches of a thread or child that has ended; thread regions have them");
	if (end->escaped > begin->ended_outside)
		ledger_void(ledger, plan, events_where(plan, follows_tasks), ESCAPED);
	ledger_add(ledger, plan, SCOPE_PROCESS, tree);
	if (spread)
		ledger_spread(ledger, plan, tree);
	ledger->counts.marks += perfroi_rise(begin->marks, end->marks);
	ledger->counts.hellos += perfroi_rise(begin->hellos, end->hellos);
}

void call_enter(struct call *call, struct span *span)
{
	call->span = span->to_skip ? NULL : span;
	if (span->to_skip) {
		span->to_skip--;
		span->ledger.counts.skipped++;
		return;
	}
	if (span->parent) {
		span->ledger.counts.crosses_parent |=
			span->parent->open_children++ > span->open || !span->parent->open;
		call->parent_closing_count = span->parent->closing_count;
	}
	call->joined = span->open++ > 0;
	call->entry = ++span->entries;
}

bool call_overlaps(const struct call *call)
{
	return call->joined || call->entry != call->span->entries;
}

static void widen(struct span *span, const struct boundary *begin, const struct boundary *end)
{
	if (!span->extremes) {
		span->extremes = xcalloc(2, sizeof *span->extremes);
		span->extremes[0] = *begin;
	}
	uint64_t *first = (uint64_t *)&span->extremes[0], *last = (uint64_t *)&span->extremes[1];
	for (size_t i = 0; i < WORDS; i++) {
		first[i] = MIN(first[i], ((const uint64_t *)begin)[i]);
		last[i] = MAX(last[i], ((const uint64_t *)end)[i]);
	}
}

static void ledger_count(struct ledger *ledger, const struct tally *call)
{
	ledger->counts.calls++;
	ledger->counts.unclosed += call->unclosed;
	ledger->counts.overlapped += call->overlapped;
	ledger->counts.work += call->work;
	ledger->counts.overhead += call->overhead;
	ledger->counts.unsynchronised |= call->unsynchronised;
}

void call_leave(struct call *call, const struct plan *plan, const struct boundary *end,
		struct tally counts, struct ledger *part)
{
	struct span *span = call->span;
	counts.overlapped = call_overlaps(call);
	bool spread = !counts.overlapped && !counts.unclosed;
	if (part) {
		ledger_count(part, &counts);
		boundary_charge(part, plan, &call->begin, end, spread);
	}
	if (counts.overlapped) {
		counts.overhead = 0; /* threads spend it side by side */
		widen(span, &call->begin, end);
	} else {
		boundary_charge(&span->ledger, plan, &call->begin, end, spread);
	}
	ledger_count(&span->ledger, &counts);
	if (span->parent) {
		span->parent->open_children--;
		span->ledger.counts.crosses_parent |=
			span->parent->closing_count != call->parent_closing_count;
	}
	span->closing_count += span->open == 1;
	if (--span->open == 0 && span->extremes) {
		boundary_charge(&span->ledger, plan, &span->extremes[0], &span->extremes[1], false);
		free(TAKE(span->extremes, NULL));
	}
	call->span = NULL;
}

void span_total(const struct span *span, const struct plan *plan, struct ledger *ledger)
{
	ledger_merge(ledger, &span->ledger, plan);
	if (span->extremes)
		boundary_charge(ledger, plan, &span->extremes[0], &span->extremes[1], false);
}

void span_finish(struct span *span, const struct plan *plan)
{
	ledger_finish(&span->ledger, plan);
	free(span->extremes);
}
