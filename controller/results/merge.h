/* Folds one result into another. Sums are exact, and no figure depends on the order of folding. */
#pragma once

#include "results/model.h"

#define UNPAIRED_RUNS "the ranks had this in different runs; it is known only for all together"

enum merge_kind {
	/* More of the same run: a thread, CPU or rank that is on both sides becomes one part. */
	MERGE_SAME_RUN,
	/* The same, but parts are only appended, in constant time. */
	MERGE_OTHER_PARTS,
	/* A repetition, which regions list in `runs`. The k-th threads of all runs are one part. */
	MERGE_OTHER_RUN,
};

/* `into` may be all zeroes. `params`, which may be NULL, are added to those of every region that
 * comes from `from`. Events are joined by name, and one that a side lacks is null. Results that
 * count different things under one name are refused, and `into` is then unchanged. */
bool result_merge(struct result *into, const struct result *from, enum merge_kind kind,
		  const struct properties *params, struct error *error);
/* To be called after the last merge. Sorts the profiles, and lists the run of each region that only
 * the first of several runs had. */
void result_finalise_merge(struct result *result);

/* Gives every region these parameters too, in place. One that it has already keeps its value. */
void result_label(struct result *result, const struct properties *params);
/* Keeps the worse of the two endings. */
void result_merge_exit(struct result *into, const struct result *from);
void result_merge_notes(struct result *into, const struct result *from);
/* Refuses two events of one name whose mode, unit or reach differ. */
bool quantity_check_alike(const struct quantity *a, const struct quantity *b, struct error *error);
/* By rank, CPU, process and thread. */
void region_sort_parts(struct region *region);
/* Sorts them, and makes one of those that MERGE_OTHER_PARTS has listed more than once. */
void region_join_parts(struct region *region, size_t events);
