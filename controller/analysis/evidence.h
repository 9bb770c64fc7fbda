/* Whether two results are complete and comparable, which every gate needs in order to pass. */
#pragma once

#include "results/model.h"

/* Whether the note says that calls, ranks or runs are missing from the result. */
bool note_shows_missing_data(const struct result *result, const struct note *note);
/* Whether it has no regions, and no filter that may have removed them. Its whole run then stands
 * for a region. */
bool result_is_unmarked(const struct result *result);
/* Appends a sentence for each way in which A and B did not count the same part of the work. */
void list_mismatches(const struct result *a, const struct result *b, struct strings *mismatches);
