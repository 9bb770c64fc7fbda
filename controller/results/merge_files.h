/* Merges result files, so that all work counts once and only like runs are pooled. */
#pragma once

#include "results/model.h"

/* Fills an empty result. Only a few files are in memory at once. */
[[nodiscard]] bool merge_files(const struct strings *paths, struct result *result,
			       struct error *error);
