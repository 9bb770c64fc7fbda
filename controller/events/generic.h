/* The events that perf names alike on every machine: software, hardware and cache events. */
#pragma once

#include "events/pmu.h"

struct generic {
	const char *name; /* perf's own spelling; lives as long as the program */
	uint32_t type;
	uint64_t config;
};

bool generic_find(struct generic *generic, const char *name);
bool generic_of_code(struct generic *generic, uint32_t type, uint64_t config);
bool generic_is_hardware(const struct generic *generic);
/* For one kind of core. */
void generic_add_encoding(const struct generic *generic, const struct pmu *core,
			  struct counted_event *event);
/* For every kind, with the event's meaning and unit. */
void generic_encode(const struct generic *generic, struct counted_event *event);
