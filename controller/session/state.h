/* What the files that make up a session share. */
#pragma once

#include <sys/queue.h>

#include "counting/leavers.h"
#include "session/block.h"
#include "session/escapes.h"
#include "session/nesting.h"
#include "session/session.h"
#include "session/spans.h"
#include "session/spare.h"
#include "session/watch.h"

enum { MOST_REGIONS = 1000000, MOST_NAME_BYTES = 256 << 20, MOST_PARTS = 4096, MOST_NOTES = 1000 };

#define TOO_DEEP "regions were not counted: they nest more than 256 deep"
#define UNREAD "a counter could not be read: another user took the hardware, or the task had gone"

/* One thread's share of a process region. */
struct share {
	uint32_t node;
	struct span *span;
	struct ledger ledger;
	struct traced traced;
};

struct open_call {
	struct call call;
	size_t share;
	bool whole; /* we read all of its begin, so the thread's reading adds only the time */
};

struct process {
	struct session *session;
	pid_t pid;
	uint64_t image;
	uint32_t calibrated; /* a bit for each scope */
	struct watch *watch;
	TAILQ_HEAD(, client) clients;
	TAILQ_ENTRY(process) link;
};

/* A thread that has joined. */
struct client {
	pid_t tid;
	uint64_t id, started;
	char name[16];
	struct session *session;
	struct process *process;
	TAILQ_ENTRY(client) link;
	struct block block;
	uint32_t bank, logs;
	struct log *log;
	struct thread_counters counters;
	uint32_t calibrates; /* a bit for each scope */

	bool in_processes;  /* it has the loan for process regions */
	bool borrowed_tree; /* which lets it read the tree's counters */
	bool watched;	    /* we look at its block, so it does not ring */
	bool offered_fifo;
	int fifo;
	struct event *rung, *again;
	uint32_t answered;
	ARRAY(struct share) shares;
	ARRAY(struct open_call) open;
};

#define EACH_CLIENT(session, each)                                                                 \
	for (struct process *process_ = TAILQ_FIRST(&(session)->processes); process_;              \
	     process_ = TAILQ_NEXT(process_, link))                                                \
		for (struct client *each = TAILQ_FIRST(&process_->clients); each;                  \
		     each = TAILQ_NEXT(each, link))

/* What marks cost, by scope. */
struct calibration {
	bool known;
	struct ledger own, enclosing;
	uint64_t quick_pair; /* nanoseconds that a region adds to others, slow paths aside */
};

struct session {
	struct event_base *base;
	const struct plan *plan;
	char *only, *exclude, *directory;
	uint64_t skip;
	struct tree tree;
	struct escapes escapes;
	struct boundary start;
	const char *spoilt;

	struct result result; /* has the calls of the threads that have left */
	size_t name_bytes;
	void *span_index;
	ARRAY(struct span *) spans;
	ARRAY(struct span *) open_spans; /* one for each open call, oldest first */
	struct calibration calibrations[2];
	struct nesting nesting;
	struct strings programs; /* the executables of the processes that have registered */

	struct trace_writer *trace;
	bool sampled;
	void (*drain)(void *context);
	void *drain_context;

	TAILQ_HEAD(, process) processes;
	void *client_index;
	uint32_t serial;
	struct boundary departed; /* the sums of the threads that have left */
	struct leavers leavers;
	bool displaced; /* a thread has had counters that displace the tree's */

	struct client *last_asker;
	uint64_t last_asked, last_moved;
	struct spare spare;
	struct gate_regions *gate;
};

/* For tdestroy(), where the tree does not own its items. */
static inline void keep_item(void *item)
{
	(void)item;
}

/* session.c */
/* Finds or adds a region of a result; NULL past the limits. */
struct region *session_region(struct session *session, struct result *result,
			      const struct strings *path, enum scope scope,
			      const struct properties *params);
struct span *session_span(struct session *session, const struct strings *path,
			  const struct properties *params);
/* call_enter() and call_leave(), with trace and sampler kept in step. `client` may be NULL. */
void session_enter(struct session *session, struct call *call, struct span *span);
void session_leave(struct session *session, const struct client *client, struct traced *traced,
		   struct call *call, const struct boundary *end, struct tally counts,
		   struct ledger *part);
/* Reads the tree, or if not `whole` only what a thread cannot read for itself. */
void session_take(struct session *session, enum extent extent, bool whole,
		  struct boundary *boundary);
/* A note about a name that the target chose; past the limit, all share one. */
void session_note(struct result *result, const char *kind, const char *subject, uint64_t count,
		  const char *text);

/* clients.c */
struct client *find_client(struct session *session, pid_t tid);
/* A bit for each of the thread's own events that it once could not read. */
uint64_t client_unread(const struct client *client);
/* Adds what the thread's marks have cost so far. */
void client_add_costs(const struct client *client, struct boundary *boundary);
/* Moves every thread's calls into the session's result, and lets the threads go. */
void clients_retire(struct session *session);

/* handshake.c */
/* Gives the thread a FIFO if it has `room` for one, and perhaps what process regions need. */
void handshake_lend(struct client *client, bool for_processes, uint32_t room,
		    struct perfroi_welcome *welcome, struct parcel *parcel);
void handshake_serve(struct client *client);
/* Closes the process regions that the thread has left open. */
void handshake_close(struct client *client);
void handshake_finish(struct client *client);

/* logs.c */
void log_lend(struct client *client, struct perfroi_welcome *welcome);
/* Empties the thread's log, if it keeps one. */
void log_drain(struct client *client);
void log_finish(struct client *client);
void session_drain_samples(struct session *session);

/* tracing.c */
/* A bit for each event that the thread's own regions have. */
uint64_t trace_thread_events(const struct client *client);
/* Writes a call that ended at `end`, with the `known` events of its columns. */
void trace_columns(struct session *session, const struct client *client, struct traced *traced,
		   const struct region *region, uint64_t end, const uint64_t *columns,
		   uint64_t known);
void trace_process_call(struct session *session, const struct client *client, struct traced *traced,
			const struct call *call, const struct boundary *end);
void traced_finish(struct traced *traced);

/* collect.c */
/* Adds the thread's regions and mistakes to a result. If it is `final`, open calls are closed. */
void collect_client(struct client *client, bool final, struct result *result);
/* Adds the process regions, the total up to `end`, and the marks' cost. */
void collect_session(struct session *session, const struct boundary *end, struct result *result);

/* calibration.c */
/* Takes what is still unknown from the block, if the thread was to measure it. */
void calibration_gather(struct client *client);
/* Closes a ledger, and adds the marks' measured cost to its overhead. */
void calibration_close(const struct session *session, const struct ledger *ledger,
		       enum extent extent, struct tally *tally);

/* gate_regions.c */
/* Obeys the commands that are queued, and closes what they leave open. */
void gate_regions_close(struct gate_regions *gate);
void gate_regions_destroy(struct gate_regions *gate);
