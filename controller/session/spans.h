/* Process regions. A region's sums cover the union of its open calls, so that calls which overlap
 * never count more than the run did. Nothing here makes a system call. */
#pragma once

#include "counting/ledger.h"
#include "results/trace.h"

#define ESCAPED                                                                                    \
	"the kernel took the counters off a program that gained privilege, as a set-user-id one does; run perfroi with that privilege"

/* Everything that is read where a process region begins or ends. All of it only ever rises. */
struct boundary {
	uint64_t tree[PERFROI_MAX_COLUMNS + 1];
	uint64_t threads[PERFROI_MAX_COLUMNS + 1]; /* their sums, where they displace the tree */
	uint64_t departures;			   /* see counting/accounting.h */
	uint64_t escaped, ended_outside;	   /* see session/escapes.h */
	uint64_t marks, hellos, populated, suspended, resumed; /* of all threads */
};

/* Where a region's calls on one thread go in the trace. */
struct traced {
	struct track track; /* its path is the region's */
	uint64_t known;	    /* a bit for each event that it has */
	uint8_t columns[PERFROI_MAX_EVENTS];
};

struct span {
	struct region *region; /* where it is reported; that holds only its name and its parts */
	struct ledger ledger;
	struct traced traced; /* of the calls that came through the control FIFOs */
	uint64_t to_skip;
	uint64_t open, entries;
	struct span *parent;	   /* the nearest process region around it, if there is one */
	uint64_t open_children;	   /* open calls of the regions whose parent it is */
	uint64_t closing_count;	   /* how often `open` has fallen to 0 */
	struct boundary *extremes; /* first begin and last end of the calls that overlap now */
};

/* One open call. */
struct call {
	struct span *span; /* NULL if it is skipped */
	uint64_t entry, parent_closing_count;
	bool joined; /* another was open when it began */
	struct boundary begin;
};

/* Starts a call, unless it is to be skipped. The caller then fills `begin`. */
void call_enter(struct call *call, struct span *span);
/* Whether another call of the region has been open at the same time. */
bool call_overlaps(const struct call *call);
/* Records a call that was not skipped in its span and, if that is not NULL, in `part`. `counts` has
 * what only the caller knows: its work and overhead, and whether it is unclosed. */
void call_leave(struct call *call, const struct plan *plan, const struct boundary *end,
		struct tally counts, struct ledger *part);
/* Adds the span's calls to a ledger, with those that overlap a call that is still open. */
void span_total(const struct span *span, const struct plan *plan, struct ledger *ledger);
void span_finish(struct span *span, const struct plan *plan);

/* Adds what lies between two boundaries; `spread` also adds it to the distributions. */
void boundary_charge(struct ledger *ledger, const struct plan *plan, const struct boundary *begin,
		     const struct boundary *end, bool spread);
