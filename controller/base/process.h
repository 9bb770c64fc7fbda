/* What /proc says of processes and their threads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/memory.h"
#include "base/text.h"

struct pids {
	pid_t *items;
	size_t count;
};

struct task_status {
	char name[16], state;
	pid_t parent;
	uint64_t minor_faults, major_faults, threads;
	bool exiting;
	int exit_status;  /* as wait() gives it, of a zombie */
	uint64_t started; /* tells it from a later task that has the same id */
	/* Of the children that it has waited for. */
	uint64_t children_minor_faults, children_major_faults, children_nanoseconds;
};

/* Of one thread of the process or, where `tid` is 0, of all of it. False if there is none. */
bool task_status_read(struct task_status *status, pid_t pid, pid_t tid);
/* Replaces `command` with the process's redacted command line, of at most 16 KiB; leaves it as it
 * is if the process has ended. */
void process_read_command(struct strings *command, pid_t pid);
bool task_has_ended(const struct task_status *status);
/* Whether the id is in use, by anybody. A zombie still has its own. */
bool process_exists(pid_t pid);
/* Appends the threads of a process or, where `pid` is 0, all processes. */
void pids_list(struct pids *pids, pid_t pid);
bool pids_have(const struct pids *pids, pid_t pid);
void pids_finish(struct pids *pids);
