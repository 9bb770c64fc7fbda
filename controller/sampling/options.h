/* The options that say what is sampled. */
#pragma once

#include <argp.h>

#include "events/events.h"

enum stacks { STACKS_NONE, STACKS_BEST, STACKS_DWARF, STACKS_FP };

struct sampling_options {
	struct events events;
	uint64_t period, frequency; /* for the events that have neither of their own; or 0 */
	uint64_t stop;		    /* the samples of each event after which it ends; or 0 */
	enum stacks stacks;
	uint64_t stack_bytes; /* that each sample copies, for DWARF; 0 stands for the default */
	bool addresses, weights, branches;
};

/* Its input is a struct sampling_options. */
extern const struct argp sampling_options;
void sampling_options_record(const struct sampling_options *options, struct properties *settings);
