#include "counting/packing.h"

#include <errno.h>
#include <limits.h>

#include "counting/probing.h"

#define NO_BIN UINT_MAX

static bool takes_room(const struct planned_event *event, enum event_kind kind)
{
	return event->source->kind == kind && !event->reasons[IN_TOTAL];
}

struct packing {
	struct plan *plan;
	enum event_kind kind;
	int copies;
	bool pins; /* bin 0 has the pinned events, which hold their counters in both scopes */
	size_t bins;
};

/* Topdown events need their leader first, and so their group comes before any other. */
static size_t gather(const struct packing *packing, unsigned bin, struct planned_event **found)
{
	size_t count = 0;
	for (int leading = 1; leading >= 0; leading--)
		EACH(event, packing->plan->events)
			if (takes_room(event, packing->kind) && event->bin == bin &&
			    plan_leads(packing->plan, event) == leading)
				found[count++] = event;
	return count;
}

static bool bin_fits(const struct packing *packing, unsigned bin)
{
	struct planned_event *members[PERFROI_MAX_EVENTS], *pinned[PERFROI_MAX_EVENTS];
	struct probe_group own = { members, gather(packing, bin, members) },
			   pins = { pinned, gather(packing, 0, pinned) };
	return packing->pins ? probe_fit((struct probe_group[]){ own, pins, pins }, 3)
			     : probe_fit((struct probe_group[]){ own, own }, packing->copies);
}

/* Puts the event, and its group's other members if `whole`, in the first bin that has room. */
static bool place(struct packing *packing, struct planned_event *event, bool whole)
{
	unsigned group = whole ? event->source->group : 0;
	for (unsigned bin = packing->pins; bin <= packing->bins + 1; bin++) {
		EACH(other, packing->plan->events)
			if (other == event || (group && other->source->group == group &&
					       takes_room(other, packing->kind)))
				other->bin = bin > packing->bins ? NO_BIN : bin;
		if (bin <= packing->bins && bin_fits(packing, bin)) {
			packing->bins += bin == packing->bins;
			return true;
		}
	}
	return false;
}

/* A group that is only a wish, and does not fit, is placed a member at a time. */
static bool settle(struct packing *packing, struct planned_event *event)
{
	bool split = false;
	EACH(other, packing->plan->events)
		split |= event->source->weak && other->source->group == event->source->group &&
			 takes_room(other, packing->kind) && other->bin != NO_BIN;
	return (!split && place(packing, event, true)) ||
	       (event->source->weak && place(packing, event, false));
}

static void refuse(const struct packing *packing, struct planned_event *event)
{
	unsigned group = event->source->weak ? 0 : event->source->group;
	const char *reason =
		packing->pins
			? "the events pinned with ':D' leave no counter for it, since each takes two; pin fewer, or use --passes"
		: group ? "its group has more events than the CPU can count at once; split the group"
			: "no counter that it can use is free; the NMI watchdog or another program may hold it";
	EACH(other, packing->plan->events)
		if (other == event || (group && other->source->group == group))
			plan_void(other, reason);
}

bool pack_fits_whole(struct plan *plan, enum event_kind kind, int copies)
{
	EACH(event, plan->events)
		if (takes_room(event, kind))
			event->bin = 0;
	return bin_fits(&(struct packing){ plan, kind, copies }, 0);
}

size_t pack_events(struct plan *plan, enum event_kind kind, int copies, bool heed_pins)
{
	struct packing packing = { plan, kind, copies };
	if (pack_fits_whole(plan, kind, copies))
		return 1;
	EACH(event, plan->events)
		if (takes_room(event, kind)) {
			event->bin = heed_pins && event->pinned ? 0 : NO_BIN;
			packing.pins |= event->bin == 0;
		}
	packing.bins = packing.pins;
	/* Bin 1 is still empty, so this asks whether the pinned events fit by themselves. */
	bool pins_fit = !packing.pins || bin_fits(&packing, 1);
	EACH(event, plan->events)
		if (takes_room(event, kind) &&
		    (!pins_fit || (event->bin == NO_BIN && !settle(&packing, event))))
			refuse(&packing, event);
	return packing.bins;
}

void pack_thread_breakpoints(struct plan *plan)
{
	CLEANUP(group_finish) struct group taken = { 0 };
	for (int scope = IN_PROCESSES; scope >= IN_THREADS; scope--)
		EACH(event, plan->events) {
			if (!takes_room(event, EVENT_BREAKPOINT))
				continue;
			struct perf_event_attr attr =
				probe_attr(event, event->source->encodings.items);
			if (group_add(&taken, &attr, 0, -1))
				continue;
			if (scope == IN_PROCESSES)
				plan_void(event, kernel_refusal(event->source, ENOSPC));
			else
				event->reasons[IN_THREADS] =
					"the CPU has too few breakpoints to watch it for a thread as well; use --passes";
		}
}
