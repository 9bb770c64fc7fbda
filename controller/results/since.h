/* What happened between two snapshots of one session. */
#pragma once

#include "results/model.h"

/* Leaves in `later` only the calls that `earlier` lacks, and drops the regions that have none.
 * Calls and sums stay exact. Percentiles come from the difference of the histograms, and so do
 * the least and greatest values, unless they are new extremes. */
void result_since(struct result *later, struct result *earlier);
/* The same for one distribution. It is left empty unless both sides have their bins. */
void distribution_since(struct distribution *later, const struct distribution *earlier);
