/* The options that choose tasks or CPUs to count, in place of the command. */
#pragma once

#include <argp.h>

#include "counting/plan.h"

/* -p, -t, -a and -C; its input is a struct subject. */
extern const struct argp subject_options;
bool subject_is_chosen(const struct subject *subject);
/* Sets the `subject` setting if one is chosen. Tasks also give the result its command, and the
 * settings `pid`, `program` and `build_id`; so call it while they run. */
void subject_describe(const struct subject *subject, struct result *result);
void subject_finish(struct subject *subject);
