/* The launched command: created, held while its counters are opened, and then let go. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "session/exec_request.h"

/* What we change in ourselves while a command runs, and it must not inherit. */
struct inheritance {
	sigset_t mask;
	struct sigaction on_child;
	struct rlimit descriptors;
};

/* From its exec until we saw its end, by clock_now(); 0 until then. */
struct lifetime {
	uint64_t start, end;
};

struct child {
	pid_t pid;
	int channel; /* a byte lets it go; it sends back the time, and an error if the exec fails */
	struct lifetime lifetime;
	struct child_setup *setup; /* until the exec */
};

bool child_init(struct child *child, const struct launch *launch,
		const struct controller_paths *paths, const struct inheritance *inheritance,
		struct error *error);
/* Returns once the command has started, or has failed to. */
bool child_release(struct child *child, struct error *error);
/* Ends a child that was never released. */
void child_finish(struct child *child);
