/* Starts a command, forwards signals to it, and runs an event loop until it has ended. */
#pragma once

#include <event2/event.h>

#include "counting/plan.h"
#include "session/child.h"
#include "session/watch.h"

/* All zeroes until supervisor_init(). */
struct supervisor {
	struct event_base *base;
	struct child child; /* its pid is 0 with no command */
	/* Told of each child that we wait for; may be NULL. */
	void (*reaped)(void *context, const struct rusage *usage);
	void *context;

	bool ended, interrupted;
	int stop_signal; /* the last that interrupted us */
	int status;	 /* as wait() gives it */
	struct rusage usage;
	bool changed_identity; /* it ended with other ids or capabilities than ours */

	struct inheritance inheritance;
	int signals;
	struct event *signalled;
	uint64_t first_termination;
	ARRAY(struct watch *) watches;
	size_t living;
};

/* Makes the event loop, takes our signals over, and lets us use every descriptor that we may. */
bool supervisor_init(struct supervisor *supervisor, struct error *error);
/* Forks the command, if there is one, and holds it. With `adopt`, its orphans become ours. */
bool supervisor_fork(struct supervisor *supervisor, const struct launch *launch,
		     const struct controller_paths *paths, bool adopt, struct error *error);
/* Lets the command go and serves the loop until it ends. With no command, until the subject's
 * tasks have ended or a signal comes. event_base_loopbreak() stops it too. */
bool supervisor_run(struct supervisor *supervisor, const struct subject *subject,
		    struct error *error);
/* Why the ended command's counts are void, or NULL: a rough check for where escapes may have gone
 * unseen. `covered` is tree_covered_time(). */
const char *supervisor_detachment(const struct supervisor *supervisor, uint64_t covered);
void supervisor_finish(struct supervisor *supervisor);
