/* A result in memory. Hardware, simulators and importers fill it; every report reads it.
 * Everything starts as zeroes and owns its strings, but for reasons. */
#pragma once

#include "base/text.h"
#include "results/distribution.h"
#include "results/profile.h"

#define UNNAMED_REGION "roi"

/* Sorted by name. A value that is a number in JSON's own spelling is written as one. */
struct property {
	char *name, *value;
};
struct properties {
	struct property *items;
	size_t count;
};

void properties_set(struct properties *properties, const char *name, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
const char *properties_get(const struct properties *properties, const char *name);
void properties_remove(struct properties *properties, const char *name);
/* Sorts properties that were appended in any order. Of two with one name, one stays. */
void properties_sort(struct properties *properties);
void properties_copy(struct properties *into, const struct properties *from);
int properties_compare(const struct properties *a, const struct properties *b);
/* A new string such as "n=4096 stride=64". */
char *properties_text(const struct properties *properties);
void properties_finish(struct properties *properties);

enum mode { MODE_ALL, MODE_USER, MODE_KERNEL };

/* Ends the origin of an event that is named for loads, but counts stores too. */
#define WITH_STORES " (loads and stores)"

/* One thing that was counted. */
struct quantity {
	char *name;    /* as the user typed it */
	char *meaning; /* perf's generic name for it, such as "cycles"; NULL if it has none */
	char *unit;    /* "ns", "Joules"; NULL for a plain count */
	double scale;  /* units in one count; 0 stands for 1 */
	enum mode mode;
	bool shared;  /* counts a whole socket, and not just the target */
	char *origin; /* its encoding, the kernel's accounting, or a simulator's statistic */
};

/* The name for reports, a new string: an event narrowed to user mode gains `:u`. */
char *quantity_label(const struct quantity *quantity);
/* Counts in the quantity's unit. */
double quantity_amount(const struct quantity *quantity, double counts);
void quantity_finish(struct quantity *quantity);
/* What a tally's `time` counts. */
extern const struct quantity time_quantity;

/* A reason lives as long as the program, and is stored once however often it is given. */
const char *reason_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct counter {
	const char *reason; /* why there is no number; NULL where there is one */
	uint64_t sum;	    /* in counts, already scaled up if it was multiplexed */
	/* Nanoseconds. It was multiplexed if running < enabled; both may be 0 if it was not. */
	uint64_t enabled, running;
	struct distribution calls; /* of the calls that closed and overlapped no other */
	/* The part of `sum` that the parent region did not count, since it ran under an adopted
	 * path. */
	uint64_t outside_parent;
	uint64_t error; /* of a `sum` from which the marks' estimated cost was subtracted */
};

/* The share of time that it ran: below 1 if it was multiplexed. */
double counter_running(const struct counter *counter);
/* Makes it a null. */
void counter_void(struct counter *counter, const char *reason);

/* What some calls cost. */
struct tally {
	uint64_t calls; /* the unclosed and overlapped ones too, but not the skipped */
	uint64_t unclosed, overlapped, skipped;
	uint64_t work;	     /* units declared with PERFROI_WORK */
	uint64_t marks;	     /* regions, as pairs of marks, that ran inside these calls */
	uint64_t hellos;     /* threads that joined the controller inside these calls */
	uint64_t overhead;   /* nanoseconds inside these calls that were our own */
	bool unsynchronised; /* a client did not wait for its acks */
	/* Calls ran partly outside the parent region, or at the same time as a sibling's. */
	bool crosses_parent;
	uint64_t run; /* in a region's `runs`, the run's number from 1; 0 where it was not recorded
		       */
	struct counter time;	  /* wall or simulated nanoseconds */
	struct counter *counters; /* one for each of the result's events */
};

/* The share of a region that one thread, CPU or rank had. Numbers that do not apply are -1. */
struct part {
	int64_t rank, pid, tid, cpu;
	char *host, *name;
	uint64_t threads; /* more than 1 where threads past the limit were folded together */
	struct tally tally;
};

/* A new string such as "rank 3 node7 tid 4711 worker". */
char *part_label(const struct part *part);
void part_finish(struct part *part, size_t events);

enum scope { SCOPE_THREAD, SCOPE_PROCESS };

struct region {
	struct strings path; /* empty for the total of a whole run */
	enum scope scope;
	struct properties params;
	struct tally all;
	ARRAY(struct part) parts;
	ARRAY(struct tally) runs; /* one for each repeated run; `all` is their sum */
	ARRAY(struct profile) profiles;
};

extern const char *const scope_names[2];
/* The last name of its path, or "total". */
const char *region_name(const struct region *region);
/* Frees one that is no longer in a result's list. */
void region_destroy(struct region *region, size_t events);

/* What the user should know: a mistake in the marks, a limit, a remedy. */
struct note {
	char *kind;    /* a word for programs, such as "end-without-begin" */
	char *subject; /* the region, verb or event; may be NULL */
	char *text;    /* a sentence for people */
	uint64_t count;
};

/* Its subject, to go before its text; NULL if the text quotes it or opens with it. */
const char *note_heading(const struct note *note);
void note_finish(struct note *note);

struct metric {
	char *name, *formula, *unit;
};

void metric_finish(struct metric *metric);

/* What one empty region costs, as tallies whose sums are divided by their calls. */
struct mark_cost {
	struct tally own;	/* charged to the region itself */
	struct tally enclosing; /* charged to each region around it */
};

/* Identifies the work that one invocation of perfroi measured, in any file that it reaches. */
struct run_id {
	char *id;
	struct strings inside; /* the ids of the daemon's targets whose totals include this one's */
	/* The interval that the counts cover, since the epoch; both 0 except for a daemon's target.
	 */
	uint64_t from_ns, to_ns;
};

struct result {
	char *source; /* "perf_event", "accounting", "qemu", "gem5", ... */
	struct strings command;
	struct properties settings; /* what is needed to repeat the run: "cpu", "build_id", ... */
	int exit_code, exit_signal; /* both 0 after success */
	bool exit_unknown;	    /* it has ended, but was not our child */
	bool running;		    /* a snapshot: the target has not ended */
	bool self, net;		    /* less nested regions, or the marks' cost: see report/view.h */
	char *trace;		    /* the file of instances, relative to the result's own */
	ARRAY(struct quantity) events;
	ARRAY(struct metric) metrics;	/* asked for by the user; the built-in ones are implied */
	struct region total;		/* `calls` is the number of runs */
	ARRAY(struct region *) points;	/* the total for each set of parameters, if there are any */
	ARRAY(struct region *) regions; /* in order of first appearance */
	struct mark_cost costs[2];	/* by scope; no calls where it was not measured */
	ARRAY(struct note) notes;
	ARRAY(struct run_id) run_ids; /* none in a file of release 0.1.0 */
	void *region_index, *note_index, *event_index;
};

/* Copies the event in and gives its index. Tallies that have calls get a null for it. */
size_t result_add_event(struct result *result, const struct quantity *event);
/* By name or label, or else by meaning, in any letter case; -1 if there is none. */
int result_find_event(const struct result *result, const char *name);

/* Whether the source is a simulator that perfroi runs or imports. */
bool result_is_simulated(const struct result *result);
/* The quantity that ranks regions by default: time, or the first event if no region has a time. */
size_t result_main_quantity(const struct result *result);

/* Finds or adds a region, or with an empty path a point; `params` may be NULL. The pointer stays
 * valid. */
struct region *result_region(struct result *result, const struct strings *path, enum scope scope,
			     const struct properties *params);
struct region *result_find_region(const struct result *result, const struct strings *path,
				  enum scope scope, const struct properties *params);
/* To be called after changing the list of events, regions or points, or their paths or parameters.
 */
void result_reindex(struct result *result);
/* The total, the points and the regions. */
void result_each_region(struct result *result, void (*visit)(struct result *, struct region *));
/* Every tally: of the total, the points and the regions, their parts and runs, and the costs. */
void result_each_tally(struct result *result, void (*visit)(struct tally *, void *), void *context);
/* A new part that names nobody yet, with an empty tally. */
struct part *region_add_part(const struct result *result, struct region *region);

/* The nearest region around `region` that has `scope` and the same parameters, if there is one. */
struct region *result_find_parent(const struct result *result, const struct region *region,
				  enum scope scope);

/* Adds `count` to the note that has this kind, subject and text. */
void result_note(struct result *result, const char *kind, const char *subject, uint64_t count,
		 const char *format, ...) __attribute__((format(printf, 5, 6)));

/* `into` is empty. */
void result_copy(struct result *into, const struct result *from);
void result_finish(struct result *result);

/* Time is quantity 0, and the events follow. */
const struct quantity *quantity_at(const struct result *result, size_t index);
const struct counter *counter_at(const struct tally *tally, size_t index);
/* The same, to be changed. */
struct counter *counter_in(struct tally *tally, size_t index);

void tally_init(struct tally *tally, size_t events);
/* A null on either side gives a null: a sum that lacks a part is not the sum. */
void tally_merge(struct tally *into, const struct tally *from, size_t events);
/* `into` need not be initialised. */
void tally_copy(struct tally *into, const struct tally *from, size_t events);
/* Makes nulls of the counters that have a number. */
void tally_void(struct tally *tally, size_t events, const char *reason);
/* Drops the histograms and keeps their summaries. */
void tally_summarise(struct tally *tally, size_t events);
void tally_finish(struct tally *tally, size_t events);
