/* Sizes as users type them. Needs only base/error.c, so that workloads can link it. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* "4096", "64k", "1M", "1.5GiB", "32 KB": suffixes are powers of 1024, in any letter case, and the
 * outcome is rounded to a whole byte. `what` names the option in the error. */
bool size_parse(const char *text, const char *what, uint64_t *size, struct error *error);
