/* Runs the sweeps of perfroi-workload from which findings.h reads the memory system. */
#pragma once

#include "probe/claims.h"
#include "results/model.h"

struct survey {
	char *workload; /* the program's path */
	char *cpu;
	struct claims claims;
	uint64_t max_size;
	uint64_t rounds; /* 0 for as many as there is time for */
};

/* Fills an empty result. After a signal or a failed run, it holds what finished, and the error has
 * the status to exit with. */
bool survey_run(const struct survey *survey, struct result *result, struct error *error);
