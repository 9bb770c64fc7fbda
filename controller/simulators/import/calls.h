/* Turns dumps into regions: each call covers the dumps that pass while it is open. */
#pragma once

#include "simulators/import/series.h"

enum { MOST_OPEN_CALLS = 4096, DEEPEST_CALL = 256 };

struct call {
	struct region *region;
	int64_t thread;
	size_t first;	 /* dump */
	uint64_t marks;	 /* calls that its thread made inside it */
	bool overlapped; /* with another call of the same region */
};

struct calls {
	const struct importer *importer;
	const struct dumps *dumps;
	struct result *result;
	size_t next; /* the first dump that has not passed */
	ARRAY(struct call) open;

	struct series_list machine;
	struct strings core_names;
	ARRAY(struct series_list) cores;
};

/* Adds the events to the result, and its total: that of the dumps from `first` on. */
void calls_init(struct calls *calls, const struct importer *importer, const struct dumps *dumps,
		size_t first, struct result *result);
/* Opens a call inside `parent`, which may be NULL. */
void calls_begin(struct calls *calls, const struct call *parent, const char *name, enum scope scope,
		 int64_t thread);
/* Ends an open call; `closed` is false where the file ends first. */
void calls_end(struct calls *calls, struct call *call, bool closed);
void calls_finish(struct calls *calls);
