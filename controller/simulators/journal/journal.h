/* Turns the marks that a simulator sees into statistics for each region and thread.
 *
 * A journal is one shared file that holds offsets and no pointers, so that all simulated processes
 * can write to it and a crash loses nothing. It needs only libc, since the QEMU plugin links it. */
#pragma once

#include <perfroi/task.h>
#include <perfroi_histogram.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	JOURNAL_BYTES = 1 << 30,
	JOURNAL_BUCKETS = 1 << 16,
	JOURNAL_EVENTS = 16,
	JOURNAL_LANES = 4,
	JOURNAL_DEPTH = 256,
	JOURNAL_NAME = 4096
};

typedef uint32_t journal_offset; /* 0 stands for none */

struct reading {
	uint64_t counts[JOURNAL_EVENTS];
	uint64_t marks; /* regions begun */
};

struct journal_series {
	uint64_t sum, outside_parent, min, max;
	double mean, squares;
	journal_offset rows[PERFROI_ROWS]; /* of PERFROI_ROW_BUCKETS counts each */
};

/* What one thread's calls of one region cost. */
struct journal_share {
	uint64_t calls, whole, unclosed, overlapped, skipped, work, marks;
	bool crosses_parent;
	struct journal_series series[];
};

/* For a process region: the union of its calls. */
struct journal_path {
	uint64_t begun, open;
	journal_offset parent; /* the nearest process region around it */
	uint64_t open_children, closing_count;
	struct reading since, sum;
};

enum journal_kind {
	JOURNAL_THREAD_PATH,
	JOURNAL_PROCESS_PATH,
	JOURNAL_CONTEXT, /* where a simulator cannot keep one in the program's memory */
	JOURNAL_SHARE,	 /* its parent is a path, and its name a thread's offset */
	/* The rest are notes, whose body is a count. */
	JOURNAL_STRAY_END,
	JOURNAL_TOO_DEEP,
	JOURNAL_LEFT_BEHIND,
	JOURNAL_NOT_FOLLOWED,
	JOURNAL_ABORTED,
	JOURNAL_KINDS
};

struct journal_node {
	journal_offset chain, later, parent, body;
	uint16_t kind, length;
	char name[];
};

/* Where a call runs, relative to the nearest thread region before it on its path. */
enum journal_placement { JOURNAL_INSIDE, JOURNAL_OUTSIDE, JOURNAL_CROSSING };

/* An open call: a frame of a thread's stack, or one of a context's list. */
struct journal_call {
	journal_offset path, share; /* no share where the call does not count */
	journal_offset next;	    /* in a list */
	int32_t pid;
	uint32_t level; /* the length of its path */
	uint64_t serial, begun, work, parent_closing_count;
	enum journal_placement placement;  /* of a thread region at this path */
	bool crosses_parent;		   /* as a process region */
	bool process, overlapped, adopted; /* a path that is adopted is a frame, but no call */
	struct reading since;
};

struct journal_thread {
	/* More of the first event, in parts, so that an addition need not wait for the one before.
	 * They come first, at the start of a page. */
	uint64_t lanes[JOURNAL_LANES];
	struct reading now; /* its simulator adds to this, or to a lane */
	journal_offset next;
	int32_t pid, tid;
	uint32_t depth, lost_depth;
	bool forked; /* so it may end regions that its parent began */
	struct journal_call stack[JOURNAL_DEPTH];
};

/* The thread may be running meanwhile. */
static inline uint64_t journal_lanes_sum(const struct journal_thread *thread)
{
	uint64_t sum = 0;
#pragma GCC unroll 4
	for (size_t i = 0; i < JOURNAL_LANES; i++)
		sum += __atomic_load_n(&thread->lanes[i], __ATOMIC_RELAXED);
	return sum;
}

/* What a `struct perfroi_context` means. Zeroes are an empty one. */
struct journal_context {
	journal_offset path;
	journal_offset
		calls; /* suspended, outermost first, each with its counts so far as `since` */
	journal_offset running_on;
	uint32_t serial;	   /* the first call's, in part */
	uint32_t lost, floor_lost; /* regions with no frame: its own, and those it was resumed in */
	uint16_t level, count, floor;
	uint16_t check; /* for a simulator that keeps this where the program can spoil it */
};

struct journal {
	uint32_t events;
	uint64_t skip;
	journal_offset only, exclude; /* lists of globs */
	journal_offset setup;	      /* what a runner tells its simulator */

	pthread_mutex_t lock; /* for adding nodes and threads, and for process regions */
	uint64_t used, serial, suspended;
	bool full;
	journal_offset first, last, threads, spare_calls;
	struct reading retired; /* the sum of the threads that have ended */
	journal_offset buckets[JOURNAL_BUCKETS];
};

static inline void *journal_at(const struct journal *journal, journal_offset offset)
{
	return offset ? (char *)journal + offset : NULL;
}

/* These two give NULL with errno set on failure. Other processes can open the descriptor's file. */
#define JOURNAL_REFUSED "cannot map 1 GiB of addresses for the statistics (see `ulimit -v -f`): %m"
struct journal *journal_create(int *fd);
struct journal *journal_open(const char *path);
void journal_destroy(struct journal **journal);

/* A copy of the bytes, or zeroes for NULL; 0 once the journal is full. */
journal_offset journal_store(struct journal *journal, const void *bytes, size_t size);
/* Adds one to the count of a note on a name under a path, and gives that; NULL once the journal is
 * full. */
uint64_t *journal_note(struct journal *journal, enum journal_kind kind, journal_offset path,
		       const char *name, size_t length);

/* NULL once the journal is full. */
struct journal_thread *journal_add_thread(struct journal *journal, int pid, int tid);
/* Ends a thread, and with it its open regions. */
void journal_end_thread(struct journal *journal, struct journal_thread *thread);
/* Ends a process's threads and regions, or with pid -1 everybody's. */
void journal_end_process(struct journal *journal, int pid);

/* Whether this is one of the regions by which a program shows what its marks cost. */
bool journal_is_calibration(const char *name, size_t length);
/* What a mark of this scope would read now. */
void journal_read(struct journal *journal, const struct journal_thread *thread, bool process,
		  struct reading *reading);
void journal_begin(struct journal *journal, struct journal_thread *thread, const char *name,
		   size_t length, bool process);
void journal_end(struct journal *journal, struct journal_thread *thread, const char *name,
		 size_t length, bool process, const struct reading *reading);
void journal_work(struct journal_thread *thread, uint64_t units);
/* As the header's function for the operation, and so PERFROI_ADOPT takes NULL too. */
void journal_task(struct journal *journal, struct journal_thread *thread,
		  enum perfroi_task_operation operation, struct journal_context *context);
