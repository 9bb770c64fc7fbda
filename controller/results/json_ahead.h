/* Parses a long list of objects on several CPUs, where each of them starts a line. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#define PARSE_ONE_VALUE (JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES)

enum { AHEAD_WINDOW = 64 << 10 }; /* the bytes in one job */

/* `at` is the comma before an item. Gives items to `take` in order, from any thread, and returns
 * the end of the last. It stops quietly wherever `take` fails or the next item is long, broken or
 * laid out differently: the caller parses on from there. */
const char *parse_ahead(const char *at, const char *end, bool (*take)(json_t *item, void *context),
			void *context);
