/* What `merge` keeps of each input, in order to decide how to merge it. */
#pragma once

#include "results/model.h"

struct merge_input {
	const char *path;
	char *command; /* as a shell would read it */
	struct properties settings;
	ARRAY(struct properties) points; /* the parameters of each, or one empty set */
	ARRAY(struct run_id) run_ids;
	uint64_t total_count; /* runs, added up over ranks */
	size_t entry_count;   /* regions and events */
	bool altered;	      /* `report` filtered it or subtracted from it */
	/* For a daemon's target in a file that records no ancestors: see results/migration.h. */
	char *process, *parent_process;

	/* These are merge_select()'s. */
	const struct merge_input *covered_by; /* has its work too, so this one is left out */
	const struct merge_input *root; /* the outermost one whose total includes this one's */
	size_t depth;			/* 0 unless it has a root */
	bool has_descendants;
};

struct merge_inputs {
	struct merge_input *items;
	size_t count;
};

/* Also gives `result` a run id if it has none. `path` must outlive the input. */
void merge_input_init(struct merge_input *input, struct result *result, const char *path);
/* Gives a result that was read again the run ids that were inferred for it. */
void merge_input_restore_ids(const struct merge_input *input, struct result *result);
void merge_inputs_finish(struct merge_inputs *inputs);
