/* The kernel's tracepoints, as SYSTEM:NAME. */
#pragma once

#include "base/text.h"

/* Adds the names of those that match SYSTEM:NAME, each of which may be a glob, in any case. */
void tracepoints_matching(struct strings *names, const char *pattern);
/* Why none can be looked up, or NULL. */
const char *tracepoints_obstacle(void);
