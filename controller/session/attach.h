/* A session on a process that is already running, and is not our child. */
#pragma once

#include "session/session.h"

struct attachment {
	struct session *session;
	pid_t pid;
	/* As they were at the start. */
	uid_t user;
	gid_t group;
	uint64_t cpu_time;
};

/* Starts the session. If the process cannot be counted as a whole, the total and process regions
 * are null, with the reason, and thread regions still count. The attachment must stay where it is
 * until the process ends. */
void attachment_init(struct attachment *attachment, struct event_base *base,
		     const struct session_options *options, const char *directory, pid_t pid);
/* Looks whether the kernel has taken the counters away, and if so makes their counts null. */
void attachment_check(struct attachment *attachment);
/* A number that changes whenever a region begins or ends in one of its threads. */
uint64_t attachment_progress(const struct attachment *attachment);
/* As session_snapshot(), but it may also be called in a forked child, one at a time. */
void attachment_snapshot(struct attachment *attachment, struct result *result);
