/* A simulated core's caches, TLBs and events, as users name them. */
#pragma once

#include "results/model.h"
#include "simulators/machine.h"

extern const char *const level_names[LEVELS];

/* From "SIZE[,WAYS[,LINE]]" for each cache, "ENTRIES[,WAYS]" for each TLB, or "none". What is NULL
 * or left out has its default. */
bool geometry_parse(struct geometry levels[LEVELS], const char *const texts[LEVELS],
		    const char *page_size, struct error *error);
void geometry_describe(const struct geometry levels[LEVELS], struct properties *settings);

void machine_add_event(struct result *result, enum machine_event event, const char *origin);
