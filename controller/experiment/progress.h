/* A bar with the time left, on standard error where that is a terminal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct progress {
	size_t done, trials;
	uint64_t started;
	bool shown;
};

void progress_init(struct progress *progress, size_t trials, bool wanted);
/* Call it before each trial. */
void progress_step(struct progress *progress);
void progress_finish(struct progress *progress);
