/* The text form of metrics, sets and CPU tables: `NAME [UNIT] = VALUE` lines under `[sections]`. */
#pragma once

#include "base/text.h"

struct definition {
	char *section;		   /* "" before the first */
	char *name, *unit, *value; /* `unit` may be NULL */
	unsigned line;
};

struct definitions {
	struct definition *items;
	size_t count;
};

/* `file` is for the error. Comments start with #, and a line that ends in an operator goes on. */
bool definitions_parse(struct definitions *definitions, const char *text, const char *file,
		       struct error *error);
/* One line alone, with no section or comment. */
bool definitions_add(struct definitions *definitions, const char *text, struct error *error);
void definitions_finish(struct definitions *definitions);
