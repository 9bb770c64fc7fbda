/* Asks the kernel, by opening counters on ourselves, what can be counted and what fits together. */
#pragma once

#include "counting/plan.h"

/* Whether the kernel refuses even a user's own software events. */
bool probe_refused(void);
/* Settles `narrowed`, `accounted` and `usage`. Gives the reason if the event cannot be counted.
 * Descriptors that are worth keeping open go to `kept`. */
const char *probe_event(struct planned_event *event, struct group *kept);
/* An encoding as it will be opened. */
struct perf_event_attr probe_attr(const struct planned_event *event,
				  const struct encoding *encoding);
/* The CPUs of a core encoding where that is not all of them, or NULL. */
const char *probe_core_kind(const struct encoding *encoding);

struct probe_group {
	struct planned_event *const *events;
	size_t count;
};

/* Whether the groups, three at most, are on the hardware at once, on every kind of core. */
bool probe_fit(const struct probe_group *groups, size_t count);
/* Whether a thread would be allowed to read its instructions in user space. */
bool probe_direct_reads(void);
