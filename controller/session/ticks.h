/* The rate of the CPU's own clock, with which threads time their regions. */
#pragma once

#include <stdint.h>

/* Starts measuring the rate, so that ticks_scale() seldom has to wait. */
void ticks_start(void);
/* Nanoseconds a tick, times 2^32; 0 where the kernel does not keep time by that clock. */
uint64_t ticks_scale(void);
/* The time as a thread that was given that scale reads it. */
uint64_t ticks_now(void);
