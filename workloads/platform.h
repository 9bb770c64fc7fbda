/* Memory, time, threads and output: linux.c and bare/platform.c each provide them. */
#pragma once

#include "workload.h"

struct buffer {
	char *start; /* aligned to a huge page */
	size_t size;
	uint64_t pages; /* what was asked for */
	bool huge;	/* what buffer_confirm found */
};

#define AUTO_UNMAP __attribute__((cleanup(buffer_finish)))

/* Leaves the memory untouched. */
bool buffer_init(struct buffer *buffer, uint64_t size, uint64_t pages, struct error *error);
/* Once it has been touched: fails if huge pages were demanded and not given. */
bool buffer_confirm(struct buffer *buffer, struct error *error);
void buffer_finish(struct buffer *buffer);

uint64_t clock_ns(void);

/* Calls `member` on each of `threads` threads, which have a CPU each while there are enough. */
bool team_run(uint64_t threads, void (*member)(void *context, uint64_t index), void *context,
	      struct error *error);
/* Returns once every member has called it. */
void team_meet(void);

/* One line about the fastest trial. */
void say_latency(const struct buffer *buffer, uint64_t lines, uint64_t loads, uint64_t ns);
void say_bandwidth(const struct buffer *buffer, const char *form, uint64_t bytes, uint64_t ns);
