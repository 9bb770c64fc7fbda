/* The counters of one thread, which are lent to it. */
#pragma once

#include "counting/plan.h"

/* Descriptors that go out with a welcome. They stay their owners'. */
struct parcel {
	int fds[PERFROI_MAX_DESCRIPTORS];
	size_t count;
};

/* Gives the descriptor's place. */
uint8_t parcel_add(struct parcel *parcel, int fd);

/* All zeroes for a thread that has not asked for any. */
struct thread_counters {
	const struct plan *plan;
	pid_t tid;
	ARRAY(struct group) groups; /* beside the loan's groups, but for one of usage at the end */
	struct perfroi_loan loan;
	struct group bell;
	bool quiet;	  /* the short cut applies */
	bool by_usage;	  /* it has no counters, for want of descriptors */
	uint64_t ticking; /* a bit for each event */
	uint64_t tolled;  /* see the welcome */
	uint64_t missing; /* a bit for each event that it should have had and has not */
};

/* Never fails: a thread that cannot have counters, or may not keep more than `room` descriptors,
 * reads the kernel's accounting. */
void thread_counters_init(struct thread_counters *counters, const struct plan *plan, pid_t tid,
			  uint32_t room);
/* How many descriptors the thread keeps. */
uint32_t thread_counters_held(const struct thread_counters *counters);
void thread_counters_lend(const struct thread_counters *counters, struct perfroi_welcome *welcome,
			  struct parcel *parcel);
/* Adds to a reading, laid out for `scope`, and gives a bit for each event that only the thread
 * itself could have read. It works after the thread's death too. */
uint64_t thread_counters_read(const struct thread_counters *counters, enum scope scope,
			      uint64_t *reading);
void thread_counters_stop(const struct thread_counters *counters);
void thread_counters_finish(struct thread_counters *counters);

/* Whether we can keep this descriptor and still have enough to write a result. */
bool descriptor_to_spare(int fd);
