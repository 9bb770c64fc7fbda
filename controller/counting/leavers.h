/* The counters of threads that have said goodbye but may still run.
 *
 * Where they displace the tree's, closing them would leave a gap: the kernel puts the tree's back
 * only at its next rotation, milliseconds later. So they count on until their thread has gone. */
#pragma once

#include "counting/thread.h"

/* All zeroes is the empty list. */
struct leavers {
	ARRAY(struct thread_counters) running;
	uint64_t gone[PERFROI_MAX_COLUMNS + 1]; /* the sums of the rest */
};

/* Takes the counters over, and leaves them empty. */
void leavers_adopt(struct leavers *leavers, struct thread_counters *counters);
/* Frees the hardware for a thread that joins again. */
void leavers_evict(struct leavers *leavers, pid_t tid);
/* Adds all that they have counted to a reading that is laid out for process regions. */
void leavers_read(struct leavers *leavers, uint64_t *reading);
void leavers_finish(struct leavers *leavers);
