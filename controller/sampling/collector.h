/* Adds samples up as they come, by region and event, so that memory is flat in their number. */
#pragma once

#include "sampling/places.h"
#include "sampling/ring.h"
#include "sampling/sampling.h"

enum { MOST_PAGES = 1 << 20, MOST_BRANCHES = 1 << 20, MOST_STACK_NODES = 1 << 20 };
/* The page that stands for those past the limit, and the parent of an outermost frame. */
#define OTHER_PAGES 0
#define ROOT_OF(bucket) (1ull << 32 | (bucket))

/* The samples of one event in one region. Its profile has no lists yet. */
struct bucket {
	struct region *region; /* NULL outside the regions */
	unsigned event;
	struct profile profile;
};

struct event_state {
	uint64_t taken;
	uint64_t gaps;	  /* times that the AUX area was full */
	bool stalled;	  /* which disables the event */
	bool predictions; /* not every CPU's BTS says which branches were predicted */
};

struct collector {
	const struct sampling *sampling;
	struct region *(*region_at)(void *context, pid_t tid, uint64_t time);
	void *context;

	struct places places;
	struct event_state *states; /* by event */
	struct table bucket_numbers;
	ARRAY(struct bucket) buckets; /* the first are those outside the regions, by event */
	struct table spots;	      /* bucket, place */
	struct table frames;	      /* parent, place; the sums are of stacks that end there */
	struct table mappings;	      /* module, start where it is anonymous */
	struct table pages;	      /* bucket << 32 | mapping, address */
	struct table branches;	      /* bucket, from << 32 | to; `events` are mispredictions */
	size_t fold_at;
	uint64_t page_size;
	uint64_t lost_changes, malformed, stacks_left_out, pages_left_out, branches_left_out;
};

/* A ring's source is its event's index, or the number of events for changes of address spaces. */
void collector_init(struct collector *collector, struct sampling *sampling);
/* A record_visitor. */
void collector_take(void *collector, struct ring *ring, const void *bytes, size_t size);
/* Whether the event has had all the samples that were asked for. */
bool collector_is_done(const struct collector *collector, unsigned event);
/* Merges the frames that differ only in where they are within their functions. */
void collector_fold_frames(struct collector *collector);
/* profiles.c: names everything, and moves it to the regions' profiles and the result's notes. */
void collector_report(struct collector *collector, struct result *result);
void collector_finish(struct collector *collector);
