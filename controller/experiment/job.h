/* Our place in a cluster's job, as its launcher or scheduler tells through the environment. */
#pragma once

#include "results/model.h"

struct job {
	bool ranked;
	uint64_t rank, ranks; /* `ranks` is 0 where the launcher does not say */
	char id[128];	      /* safe in a file name; empty outside any job */
};

void job_init(struct job *job);
bool job_has_other_ranks(const struct job *job);
/* Sets "rank", "ranks", "job" and "host", by which `merge` tells results apart. */
void job_record(const struct job *job, struct properties *settings);
/* A new string with {rank}, {host} and {job} filled in. */
char *job_expand(const struct job *job, const char *pattern);
