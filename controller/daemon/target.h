/* The daemon's end of a target: its worker, and the greetings on their way there. */
#pragma once

#include "daemon/worker.h"
#include "session/server.h"

struct target {
	pid_t pid, worker;
	char *run_id;
	uint64_t created; /* in clock ticks since boot, as the start time of a process is */
	int channel;	  /* -1 once the worker takes no more */
	struct event *closed, *writable, *later;
	struct evbuffer *queue; /* greetings for which the channel had no room */
	size_t held;		/* connections among them */
};

struct targets {
	struct target **items;
	size_t count;
};

/* The target that is being served for this process, if there is one. */
struct target *targets_find(const struct targets *targets, pid_t pid);
/* Forks the worker. */
struct target *target_create(struct event_base *base, const struct service *service,
			     const struct targets *others, pid_t pid, struct error *error);
/* Passes a greeting on, with its connection if it `expects_reply`. Never waits. */
void target_forward(struct target *target, struct greeting *greeting, bool expects_reply);
/* Tells the worker to write the result and end. */
void target_release(struct target *target);
void target_destroy(struct target *target);
