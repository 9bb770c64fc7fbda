/* Names that stand for a PMU's terms: sysfs aliases, event files, and the built-in table. */
#pragma once

#include "events/pmu.h"
#include "events/source.h"

struct named {
	char *terms, *unit;
	double scale;
};

/* The caller finishes `named` whatever the outcome. */
enum lookup named_find(struct named *named, const struct pmu *pmu, const char *name,
		       struct error *error);
/* Takes a scale that may have a unit after it, such as "6.1e-5MiB". */
void named_set_scale(struct named *named, const char *text);
void named_list(struct catalog *catalog);
void named_finish(struct named *named);
