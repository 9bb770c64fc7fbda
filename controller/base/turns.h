/* Jobs that prepare side by side, on the CPUs that there are, and conclude one by one in order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct turns;

/* False stops the jobs after it. */
typedef bool turn_job(struct turns *turns, size_t index, void *context);

/* Whether every job gave true. Within a job, it starts no further threads. */
bool turns_run(size_t count, turn_job *job, void *context);
/* Waits until the earlier jobs have returned, and says whether to conclude this one. */
bool turns_await(struct turns *turns, size_t index);
