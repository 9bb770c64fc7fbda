/* Joins results. The ranks of a job add up; jobs, and results that have no rank, become runs. */
#pragma once

#include "results/model.h"

struct merged_job {
	char *id;
	uint64_t ranks; /* how many the launcher started; 0 if it did not say */
	size_t run_count;
	bool run_counts_differ;
	struct result result;
};

/* Starts as zeroes. */
struct merger {
	ARRAY(struct merged_job *) jobs;
	struct result rest; /* what has no rank, and the notes on files that are left out */
	void *job_index, *seen;
};

/* Leaves `input` fit only to be finished. `name` is its file, for notes, and its regions gain the
 * parameters of `label`. */
bool merger_add(struct merger *merger, struct result *input, const char *name,
		const struct properties *label, struct error *error);
/* Fills an empty result. */
bool merger_conclude(struct merger *merger, struct result *result, struct error *error);
void merger_finish(struct merger *merger);
