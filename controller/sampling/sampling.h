/* Decides, before anything runs, how each event is sampled, or why it cannot be. */
#pragma once

#include "counting/kernel.h"
#include "sampling/options.h"
#include "sampling/symbols.h"

struct sampled_event {
	const struct counted_event *source;
	char *label;
	enum record_format format;
	uint64_t period, frequency; /* one of them is 0 */
	uint64_t sample_type;
	ARRAY(struct perf_event_attr) attrs; /* one for each of the source's encodings */
};

struct sampling {
	struct sampling_options options;
	ARRAY(struct sampled_event) events;
	struct symbols symbols;
};

bool sampling_prepare(struct sampling *sampling, struct error *error);
/* Takes the hardware that sampling will take, so that counters can be planned around it. */
bool sampling_reserve(const struct sampling *sampling, struct group *held, struct error *error);
/* Opens the event's encoding for a task or CPU, disabled, or as a member if `leader` is not -1. */
int sampled_event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader);
/* Whether the event joins the group of the one before it. */
bool sampled_event_follows(const struct sampling *sampling, const struct sampled_event *event);
void sampling_finish(struct sampling *sampling);
