/* The time, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

/* 0 if there is no such clock. */
static inline uint64_t clock_read(clockid_t clock)
{
	struct timespec now = { 0 };
	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}
