/* The CPU's own clock, which times thread regions where the kernel trusts it too. */
#ifndef PERFROI_CLOCK_H
#define PERFROI_CLOCK_H

#include "perfroi_fold.h"

/* Waits for earlier instructions, so that work stays on its side of a mark. */
PERFROI_FOLD_INLINE void perfroi_wait_for_earlier(void)
{
#if defined(__x86_64__)
	__asm__ volatile("lfence" : : : "memory");
#elif defined(__aarch64__)
	__asm__ volatile("isb" : : : "memory");
#endif
}

PERFROI_FOLD_INLINE uint64_t perfroi_ticks(void)
{
	uint64_t ticks = 0;
	perfroi_wait_for_earlier();
#if defined(__x86_64__)
	ticks = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#endif
	PERFROI_IN_ORDER();
	return ticks;
}

PERFROI_FOLD_INLINE uint64_t perfroi_scaled_ticks(uint64_t tick_scale)
{
	return (uint64_t)((perfroi_wide)perfroi_ticks() * tick_scale >> 32);
}

/* One turn of a loop that waits for the other side. */
PERFROI_FOLD_INLINE void perfroi_relax(void)
{
#if defined(__x86_64__)
	__asm__ volatile("pause" : : : "memory");
#elif defined(__aarch64__)
	__asm__ volatile("yield" : : : "memory");
#endif
}

#endif
