/* Every event name that this machine knows, whether or not it can be counted. */
#pragma once

#include "base/text.h"

struct catalog_entry {
	char *name, *description;
	const char *family; /* "software", "cache", "vendor", ... */
};

struct catalog {
	struct catalog_entry *items;
	size_t count;
};

/* Fails if a file of PERFROI_EVENT_PATH is bad. Tracepoints are thousands, and slow to list. */
bool catalog_init(struct catalog *catalog, bool tracepoints, struct error *error);
/* Takes the name, and copies the description, which may be NULL. */
void catalog_add(struct catalog *catalog, const char *family, char *name, const char *description);
/* Keeps the first of those that have one name. */
void catalog_drop_repeats(struct catalog *catalog);
const char *catalog_nearest(const struct catalog *catalog, const char *name);
void catalog_finish(struct catalog *catalog);
