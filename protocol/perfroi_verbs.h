/* The commands on a control FIFO: perf's, and `enter` and `leave` for regions that have names. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "perfroi_block.h"

/* With its final NUL. */
#define PERFROI_ACK "ack\n"

enum verb { VERB_NONE, VERB_UNKNOWN, VERB_ENABLE, VERB_DISABLE, VERB_ENTER, VERB_LEAVE, VERB_PING };

enum { VERB_LONGEST = PERFROI_MAX_NAME + 64 };

struct fifo_command {
	enum verb verb;
	const char *text; /* its argument, or all of an unknown command; not terminated */
	size_t length;
};

/* Reads the command at the start of `bytes` and gives how many it took: 0 if it must wait for
 * more. `drained` says that the FIFO is empty, which ends a command as an LF or a NUL does. */
size_t verb_parse(const char *bytes, size_t size, bool drained, struct fifo_command *command);
