/* The caches and TLBs of a simulated core, and what is counted on it. */
#pragma once

#include <stdint.h>

enum level { L1I, L1D, L2, LLC, TLB, STLB, LEVELS };

/* `block` is a line or a page, in bytes. A level that is absent has no sets. */
struct geometry {
	uint64_t sets, ways, block;
};

/* Each event for stores follows its event for loads. */
enum machine_event {
	INSTRUCTIONS,
	LOADS,
	STORES,
	L1D_LOAD_MISSES,
	L1D_STORE_MISSES,
	L1I_MISSES,
	LLC_LOADS,
	LLC_STORES,
	LLC_LOAD_MISSES,
	LLC_STORE_MISSES,
	TLB_LOAD_MISSES,
	TLB_STORE_MISSES,
	STLB_LOAD_MISSES,
	STLB_STORE_MISSES,
	MACHINE_EVENTS
};
