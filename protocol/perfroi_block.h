/* The memory that one thread shares with the controller. Places in it are offsets from its start,
 * and 0 is nowhere. The thread writes it, but for the fields that say otherwise. */
#ifndef PERFROI_BLOCK_H
#define PERFROI_BLOCK_H

#include "perfroi_histogram.h"
#include "perfroi_protocol.h"

enum {
	PERFROI_MAX_BLOCK = 1 << 30,
	PERFROI_MAX_DEPTH = 256,
	PERFROI_MAX_NAME = 4096,
	PERFROI_MAX_FILTER = 1024,
	PERFROI_FIRST_CALLS = 32
};

#define PERFROI_AT(type, block, offset) ((type *)(void *)((char *)(block) + (offset)))

/* Over the values that the histogram does not hold exactly. */
struct perfroi_moments {
	uint64_t sum, squares_low, squares_high;
};

/* One column of a region's calls, after the first few. */
struct perfroi_series {
	struct perfroi_moments now, before; /* `before` is from the start of call `touched` */
	uint64_t touched, min, max;
	uint32_t rows[PERFROI_ROWS]; /* each PERFROI_ROW_BUCKETS counts */
};

/* What the marks themselves have added to a thread. */
struct perfroi_costs {
	uint64_t marks, hellos;
	uint64_t spent; /* nanoseconds on slow paths */
};

/* A thread region's closed calls. While `started` is ahead of `calls` a fold is under way, which
 * the controller can finish from the block's `last`. */
struct perfroi_calls {
	uint64_t started, calls;
	uint64_t work, work_before;
	struct perfroi_costs inside;
	uint32_t first;	 /* PERFROI_FIRST_CALLS rows of columns, as they were measured */
	uint32_t series; /* a perfroi_series for each column */
};

enum perfroi_state {
	PERFROI_CLOSED,
	PERFROI_COUNTING, /* open, and its begin reading is whole */
	PERFROI_PASSING	  /* open, but filtered out, skipped, or still beginning */
};

/* One path. A thread is in it at most once, so the nodes from `current` up are the stack. Its
 * begin reading follows it. */
struct perfroi_node {
	uint64_t literal;      /* the address of a string literal known to equal the name */
	uint32_t state, scope; /* side by side, for one test */
	uint32_t parent, name, length;
	uint32_t successor; /* the node that began next, last time */
	uint32_t calls[2];  /* by bank */
	uint64_t to_skip;   /* UINT64_MAX if it is filtered out */
	uint64_t work;	    /* of the open call */
	struct perfroi_costs at_begin;
	uint32_t older, same_hash, hash, depth;
	uint32_t base,
		reserved;   /* a resumed region's path goes on from this node, not its parent */
	uint32_t handle;    /* the controller's, for a process region */
	uint32_t abandoned; /* sums over the `unclosed` calls: a row, and then their work */
	uint64_t unclosed;  /* calls that an outer end or the thread's exit cut short */
	uint64_t skipped;
	uint64_t strays; /* ends with no begin */
};

static inline __attribute__((always_inline)) uint64_t *
perfroi_node_reading(struct perfroi_node *node)
{
	return (uint64_t *)(void *)(node + 1);
}

/* The clocks of two CPUs, or ours and the kernel's, may differ by a little. */
static inline __attribute__((always_inline)) uint64_t perfroi_rise(uint64_t from, uint64_t to)
{
	return (int64_t)(to - from) < 0 ? 0 : to - from;
}

/* With PERFROI_LOG_CALLS, the columns of the call follow it. */
struct perfroi_record {
	uint32_t current; /* the innermost counting node from then on */
	uint32_t closed;  /* the node whose call has ended, or 0 */
	uint64_t time;
};

/* A ring of records. Each side has a cache line. */
struct perfroi_log {
	uint32_t head, waiting, records, reserved[13];
	uint32_t tail, reserved_too[15];
};

enum { PERFROI_RING_BYTES = 1 << 19 };

static inline uint32_t perfroi_record_size(uint32_t logs, uint32_t columns)
{
	return (uint32_t)sizeof(struct perfroi_record) +
	       (logs & PERFROI_LOG_CALLS ? 8 * columns : 0);
}

static inline uint32_t perfroi_log_slots(uint32_t record_size)
{
	return 1u << (31 - __builtin_clz(PERFROI_RING_BYTES / record_size));
}

enum perfroi_verb {
	PERFROI_VERB_ENABLE,
	PERFROI_VERB_DISABLE,
	PERFROI_VERB_ABANDON,
	PERFROI_VERB_PING
};

/* A process region's handshake. The thread raises `asked`, and writes the verb to its FIFO unless
 * the controller is `watching`; the ack is `answered` catching up. Each side has a cache line. */
struct perfroi_handshake {
	uint32_t asked, sleeping, verb, node;
	int32_t cpu;
	uint32_t reserved[11];
	uint32_t answered, watching;
	int32_t controller_cpu; /* -1: do not spin */
	uint32_t passed;	/* the last enable's call is not counted, and takes no disable */
	uint32_t reserved_too[12];
};

/* Why a region or a reading was lost. */
enum perfroi_loss {
	PERFROI_LOST_TOO_DEEP,
	PERFROI_LOST_NAME_TOO_LONG,
	PERFROI_LOST_NO_MEMORY,
	PERFROI_LOST_INTERRUPTING,
	PERFROI_LOST_NO_LOAN,
	PERFROI_LOST_CONTEXT_FULL,
	PERFROI_LOST_BEHIND,
	PERFROI_LOST_LOG,
	PERFROI_LOST_UNHEARD,
	PERFROI_LOST_JUMP,
	PERFROI_LOSSES
};

struct perfroi_block {
	struct perfroi_handshake handshake;
	struct perfroi_log log;
	uint32_t current; /* the innermost open node, or the root */
	uint32_t used, newest;
	uint32_t bank; /* the controller's: it reads one bank while the thread fills the other */
	struct perfroi_costs costs, at_end; /* now, and where a process region has just ended */
	uint64_t last[PERFROI_MAX_COLUMNS]; /* the call that is being folded, or an end reading */

	uint64_t thread;       /* where the thread keeps its private state */
	uint32_t process_cost; /* two rows: what an empty process region costs itself, and others */
	uint32_t unread[2];    /* by scope, a bit for each group that once could not be read */
	/* Pages mapped as the block grew: no page faults, but the kernel's accounting has them. */
	uint64_t populated;
	uint64_t suspended, resumed; /* regions of tasks */
	uint64_t losses[PERFROI_LOSSES];
	char lost_names[PERFROI_LOSSES][64];

	/* The controller's, written before the welcome. */
	uint64_t skip;
	char only[PERFROI_MAX_FILTER], exclude[PERFROI_MAX_FILTER];

	struct perfroi_node root;
};

#define PERFROI_ROOT ((uint32_t)__builtin_offsetof(struct perfroi_block, root))

/* The node whose path this one's goes on from. A base's name is all of its path. */
static inline uint32_t perfroi_path_parent(const struct perfroi_node *node)
{
	return node->scope == PERFROI_BASE ? PERFROI_ROOT : node->base ? node->base : node->parent;
}

/* Calibration runs so many empty regions inside each call of another. Both have this name. */
#define PERFROI_CALIBRATION "\1"
enum { PERFROI_CALIBRATION_PAIRS = 16, PERFROI_CALIBRATION_ROUNDS = 3 };

#endif
