/* Which program a process runs, kept so that its result can say so after it has gone. */
#pragma once

#include <sys/types.h>

#include "results/model.h"

struct identity {
	struct strings command;
	struct properties settings;
	struct run_id run_id;
};

/* Reads it anew, as after an exec. Keeps what it had if the process has ended. */
void identity_read(struct identity *identity, pid_t pid);
/* Gives the result its command and run id, and the settings of the machine and the process. */
void identity_describe(const struct identity *identity, struct result *result);
