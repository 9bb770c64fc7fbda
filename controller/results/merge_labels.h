/* The parameters that keep unlike inputs of a merge from being pooled as repeated runs. */
#pragma once

#include "results/merge_input.h"

struct merge_labels {
	bool by_command;
	uint32_t by_setting; /* a bit for each setting that becomes a parameter */
};

/* To be called after merge_select(). A setting becomes a parameter only where two inputs that
 * differ in it have the same command and parameters. */
void merge_labels_choose(struct merge_labels *labels, const struct merge_inputs *inputs);
/* Adds the parameters that the input's regions gain to `label`. */
void merge_labels_get(const struct merge_labels *labels, const struct merge_input *input,
		      struct properties *label);
