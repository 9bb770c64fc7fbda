/* Notices the end of a process or thread that need not be our child. */
#pragma once

#include <event2/event.h>
#include <stdbool.h>
#include <sys/types.h>

struct watch;

/* Calls `ended` once, from the event loop. `tid` is 0 for the whole process. */
struct watch *watch_create(struct event_base *base, pid_t pid, pid_t tid, void (*ended)(void *),
			   void *context);
/* Looks now, rather than wait for the event loop. */
bool watch_has_ended(struct watch *watch);
/* How a process that has ended did so, as wait() gives it; -1 if the kernel no longer knows. */
int watch_exit_status(const struct watch *watch);
void watch_destroy(struct watch *watch);
