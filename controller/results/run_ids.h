/* Which work a result holds: the identities of its measurements, and the numbers of its runs. */
#pragma once

#include "results/model.h"

/* A new string that no other measurement has. */
[[nodiscard]] char *run_id_generate(void);
/* A new string that stands for this version of a regular file; else one from run_id_generate(). */
[[nodiscard]] char *run_id_derive_from_file(const char *path);
/* `into` need not be initialised. */
void run_id_copy(struct run_id *into, const struct run_id *from);
void run_id_finish(struct run_id *run_id);

/* The runs that had the region; for the total or a point, all of its runs. */
size_t region_count_runs(const struct region *region);
/* The tally of the region in the run at `index`, which is below region_count_runs(). */
const struct tally *region_get_run(const struct region *region, size_t index);
/* The runs of the region's point, with those that never reached the region. */
size_t result_count_runs(const struct result *result, const struct region *region);
/* The number, from 1, of the region's run at `index`. It is 0 where the file does not record it,
 * as release 0.1.0 did not, and the region is missing from some runs. */
uint64_t result_get_run_number(const struct result *result, const struct region *region,
			       size_t index);
