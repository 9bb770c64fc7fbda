/* A cycle of pointers, and the timed walk along it that latency and same-set share. */
#pragma once

#include "platform.h"

struct chase {
	uint64_t lines, stride;
	uint64_t skew; /* added to the address of every second line */
	bool random;
};

/* Which line is visited at `step`, which is under `lines`: each comes exactly once. */
uint64_t chase_line(const struct chase *chase, uint64_t step);

/* Builds the cycle, warms it, and walks it in the process region `name`, once for each trial. */
bool chase_run(const struct chase *chase, const char *name, const struct settings *settings,
	       struct error *error);
