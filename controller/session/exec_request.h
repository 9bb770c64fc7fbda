/* All that an exec of the command needs, worked out beforehand. Carrying it out allocates nothing,
 * so a process that shares our memory can do that. */
#pragma once

#include "session/launch.h"

/* Where the command finds us. Any may be NULL; with no `ctl`, its environment is left alone. */
struct controller_paths {
	const char *directory, *ctl, *ack;
};

struct exec_request {
	struct strings arguments, environment;
	/* The control and ack FIFOs: our descriptor, or 0 for none, and the command's number for
	 * it. */
	struct inherited_fifo {
		int fd, number;
	} fifos[2];
};

/* `reserved_fd` is a descriptor that no FIFO may replace, or -1. */
void exec_request_init(struct exec_request *request, const struct launch *launch,
		       const struct controller_paths *paths, int reserved_fd);
/* Returns only on failure, with the value of errno. */
int exec_request_run(const struct exec_request *request);
/* Fills `error` for the value that exec_request_run() returned, and returns false. */
bool exec_request_fail(const struct exec_request *request, int error_number, struct error *error);
/* Closes our copies of the FIFOs, which a child that has been created no longer needs. */
void exec_request_close_fifos(const struct exec_request *request);
/* Does not close the FIFOs. */
void exec_request_finish(struct exec_request *request);
