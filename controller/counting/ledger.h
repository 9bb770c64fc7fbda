/* The arithmetic that turns differences of readings into a tally. It makes no system call. */
#pragma once

#include "counting/plan.h"

/* Calls, in the raw columns of a plan. All zeroes is the empty ledger. */
struct ledger {
	struct tally counts;	      /* all but its counters */
	uint64_t *sums;		      /* by column */
	struct distribution *spreads; /* of the clock and of each event */
	const char **reasons;	      /* by event, where it is null in these calls */
};

void ledger_init(struct ledger *ledger, const struct plan *plan);
/* Adds columns to the sums. */
void ledger_add(struct ledger *ledger, const struct plan *plan, enum scope scope,
		const uint64_t *change);
/* Adds one call's columns to the distributions. */
void ledger_spread(struct ledger *ledger, const struct plan *plan, const uint64_t *change);
void ledger_merge(struct ledger *into, const struct ledger *from, const struct plan *plan);
/* Makes the events whose bits are set null. */
void ledger_void(struct ledger *ledger, const struct plan *plan, uint64_t events,
		 const char *reason);
/* Fills a new tally: multiplexed counts are scaled, and what was not counted is null. */
void ledger_close(const struct ledger *ledger, const struct plan *plan, enum extent extent,
		  struct tally *tally);
void ledger_finish(struct ledger *ledger, const struct plan *plan);

/* Where threads' counters pushed the tree's off the hardware, and ran for just the time that it
 * missed, adds their counts to the tree's. False if the tree missed time that they do not explain:
 * it is then left to be scaled, with their counts and time if they are surely part of it. */
bool mend_displacement(const struct plan *plan, uint64_t *tree, const uint64_t *threads);
