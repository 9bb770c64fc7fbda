/* Infers, for a result that has no `run_ids`, what release 0.1.0 did not record. */
#pragma once

#include "results/model.h"

/* Sets `crosses_parent` in each thread region that ran on a thread where its parent did not. */
void result_infer_nesting(struct result *result);
/* Gives the result that was read from `path` a run id: that of the daemon's session if it is a
 * target's whole result, and else that of the file. */
void result_infer_run_id(struct result *result, const char *path);
/* For a daemon's target, a new string that names its process or, with `parent`, its parent. */
[[nodiscard]] char *result_get_process_key(const struct result *result, bool parent);
