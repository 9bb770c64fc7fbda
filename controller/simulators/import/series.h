/* Events as sums of a simulator's statistics: what an importer's rules come to in one file. */
#pragma once

#include "simulators/import/importer.h"

struct columns {
	size_t *items;
	size_t count;
};

struct series {
	const struct rule *rule; /* NULL for a raw statistic */
	struct columns terms;
	/* Instructions of cores that lack the statistic: while they run, the sum is not known. */
	struct columns blind;
	double scale; /* of a statistic that is not a count; else 0 */
};

/* One series for each of the result's events. */
struct series_list {
	struct series *items;
	size_t count;
};

/* Tells `dumps` what the importer's rules need. */
void series_want(const struct importer *importer, struct dumps *dumps);

/* Adds to the result the events that the dumps can give, raw statistics last. */
void series_of_machine(struct series_list *all, const struct importer *importer,
		       const struct dumps *dumps, struct result *result);
/* The same events for one core. */
void series_of_core(struct series_list *all, const struct series_list *machine, const char *core,
		    const struct dumps *dumps);
void series_finish(struct series_list *all);

/* What the series gained in one dump, in its counts; NAN, and a reason, where that is unknown. */
statistic series_gain(const struct series *series, const struct dumps *dumps, size_t dump,
		      const char **reason);

/* Adds the names of the file's components of one kind. */
void component_owners(const struct component *component, const struct dumps *dumps,
		      struct strings *owners);
