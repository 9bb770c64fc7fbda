/* Marks for bare metal: markers, and on RISC-V the core's own counters. It needs no libc, and
 * serves one hart, outside interrupt handlers. */
#ifndef PERFROI_FREESTANDING_H
#define PERFROI_FREESTANDING_H

#include "marker_dialects.h"
#include "marker_text.h"

/* The dialects, such as (PERFROI_GEM5 | PERFROI_NEMU). */
#ifndef PERFROI_MARKERS
#define PERFROI_MARKERS 0
#endif
#define PERFROI_CHOSEN ((unsigned)(PERFROI_MARKERS))

typedef char perfroi_error_dialect_is_not_for_bare_metal_on_this_architecture
	[PERFROI_CHOSEN & (~(unsigned)PERFROI_DIALECTS_HERE | PERFROI_VALGRIND |
			   PERFROI_SNIPER_NAMES)
		 ? -1
		 : 1];
typedef char perfroi_error_zsim_and_scarab_share_an_instruction
	[~PERFROI_CHOSEN & (PERFROI_ZSIM | PERFROI_SCARAB) ? 1 : -1];
typedef char perfroi_error_gem5_address_needs_gem5_or_gem5_work
	[(PERFROI_CHOSEN & PERFROI_ANY_GEM5) == PERFROI_GEM5_ADDRESS ? -1 : 1];

#ifdef PERFROI_COUNT
#include "marker_counters.h"
#else
#define perfroi_counters_begin(name, length) ((void)0)
#define perfroi_counters_end(name, length) ((void)0)
#define perfroi_counters_work(units) ((void)0)
#endif

PERFROI_DEFINITIONS_BEGIN

PERFROI_DATA unsigned perfroi_bare_depth;
PERFROI_DATA uint64_t perfroi_bare_ids[PERFROI_GEM5_WORK_IDS];

/* Work items are numbered in order of first appearance. */
PERFROI_FUNCTION uint64_t perfroi_bare_id(const char *name, size_t length)
{
	uint64_t id = 0, hash = perfroi_marker_hash(name, perfroi_marker_length(name, length));
	while (id < PERFROI_GEM5_WORK_IDS && perfroi_bare_ids[id] && perfroi_bare_ids[id] != hash)
		id++;
	if (id < PERFROI_GEM5_WORK_IDS)
		perfroi_bare_ids[id] = hash;
	return id;
}

PERFROI_DEFINITIONS_END

PERFROI_INLINE void perfroi_mark_begin(const char *name, size_t length, int process)
{
	if (PERFROI_CHOSEN & PERFROI_GEM5_WORK)
		perfroi_gem5_work(PERFROI_CHOSEN, PERFROI_GEM5_BASE, 1,
				  perfroi_bare_id(name, length), 0);
	if ((PERFROI_CHOSEN & PERFROI_SWITCHES) && !perfroi_bare_depth++)
		perfroi_throw_switches(PERFROI_CHOSEN, 1);
	perfroi_gem5_dump(PERFROI_CHOSEN, PERFROI_GEM5_BASE);
	perfroi_counters_begin(name, length);
	perfroi_marker_begin(name, length, process);
}

PERFROI_INLINE void perfroi_mark_end(const char *name, size_t length, int process)
{
	perfroi_marker_end(name, length, process);
	perfroi_counters_end(name, length);
	perfroi_gem5_dump(PERFROI_CHOSEN, PERFROI_GEM5_BASE);
	if ((PERFROI_CHOSEN & PERFROI_SWITCHES) && perfroi_bare_depth && !--perfroi_bare_depth)
		perfroi_throw_switches(PERFROI_CHOSEN, 0);
	if (PERFROI_CHOSEN & PERFROI_GEM5_WORK)
		perfroi_gem5_work(PERFROI_CHOSEN, PERFROI_GEM5_BASE, 0,
				  perfroi_bare_id(name, length), 0);
}

PERFROI_INLINE void perfroi_mark_work(uint64_t units)
{
	perfroi_marker_work(units);
	perfroi_counters_work(units);
}

#endif
