/* The parameters that label a result: fixed by --param, or varied by --sweep. */
#pragma once

#include "results/model.h"

enum { SWEEP_MOST_POINTS = 10000 };

/* Adds one NAME=VALUE. */
bool param_parse(struct properties *params, const char *text, struct error *error);

struct axis {
	char *name;
	struct strings words;  /* what the command gets: "64k" */
	struct strings values; /* what the result records: "65536" */
};

/* Its points are all combinations, with the last axis changing fastest. No axes make one point. */
struct sweep {
	ARRAY(struct axis) axes;
};

/* Adds NAME=VALUES: words and ranges, such as `a,b`, `1..8`, `0..1:0.25` or `4k..1M:x2`. */
bool sweep_parse(struct sweep *sweep, const char *text, struct error *error);
size_t sweep_points(const struct sweep *sweep);
/* Refuses an axis that the command does not use. */
bool sweep_check(const struct sweep *sweep, char *const *command, struct error *error);
void sweep_params(const struct sweep *sweep, size_t point, struct properties *params);
/* Replaces each parameter whose value is a secret in `command` with REDACTED, `experiment_id` and
 * the value's number. So it matches no point of another experiment, whose values may differ. */
void sweep_redact_params(const struct sweep *sweep, size_t point, char *const *command,
			 const char *experiment_id, struct properties *params);
/* Replaces `recorded` with `command`, placeholders included, less what is a secret at any point. */
void sweep_record_command(const struct sweep *sweep, char *const *command,
			  struct strings *recorded);
void sweep_command(const struct sweep *sweep, size_t point, char *const *command,
		   struct strings *filled);
void sweep_finish(struct sweep *sweep);
