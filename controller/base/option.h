/* How an argp parser refuses a value, and how a command refuses an option that it would ignore. */
#pragma once

#include <argp.h>

#include "base/text.h"

/* Exits with the error's message unless `accepted`. */
error_t option_check(struct argp_state *state, bool accepted, const struct error *error);

/* Appends the long name of each option in `argv`, which `argp` has parsed without an error. */
void option_list_given(const struct argp *argp, int argc, char **argv, struct strings *names);
/* The first of the `given` names that is not among `accepted`, which are separated by spaces; a
 * null pointer if there is none. */
const char *option_find_unaccepted(const struct strings *given, const char *accepted);
