/* Reads many result files, several at a time where there are CPUs for it. */
#pragma once

#include "results/model.h"

/* `result` may be taken. It is NULL if the file could not be read, and `error` then says why. */
typedef bool result_taker(struct result *result, size_t index, void *context, struct error *error);

/* Calls `take` for one file at a time, in order but from any thread, until it fails. */
bool results_read(const struct strings *paths, result_taker *take, void *context,
		  struct error *error);
/* Fails if two of the paths lead to one file. */
bool results_check_distinct(const struct strings *inputs, struct error *error);
