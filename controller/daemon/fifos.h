/* The control FIFOs of an unmodified program, in a directory for its pid. They last as long as
 * the program does, since it would die of writing to a FIFO that nobody reads. */
#pragma once

#include "base/process.h"
#include "session/gate.h"
#include "session/watch.h"

struct fifos {
	struct gate *gate; /* NULL until they are open */
	pid_t pid;
	int lock; /* held by whoever obeys their commands */
};

/* A new string: the directory's name within the daemon's. */
char *fifos_directory(pid_t pid);
/* Makes them, or takes them over from a stand-in. */
bool fifos_init(struct fifos *fifos, struct event_base *base, pid_t pid, struct error *error);
/* Leaves a process behind that acks every command, until the program ends or another daemon
 * takes over. */
void fifos_leave_stand_in(struct fifos *fifos, struct watch *program);
/* Whether anybody reads the FIFOs for this pid. */
bool fifos_are_served(pid_t pid);
void fifos_remove(pid_t pid);
/* Removes those that nobody serves, and appends the pids of the others. */
void fifos_sweep(struct pids *served);
