#include "results/run_ids.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"

char *run_id_generate(void)
{
	/* The time and the pid suffice on one host, where the kernel has no entropy yet. */
	uint64_t entropy = 0;
	const ssize_t size = getrandom(&entropy, sizeof entropy, GRND_NONBLOCK);
	return hash_text("%zd %" PRIu64 " %" PRIu64 " %d", size, entropy,
			 clock_read(CLOCK_REALTIME), getpid());
}

/* Not of the contents, which two runs of a deterministic simulator share; nor of the device,
 * whose number differs between the hosts that mount it. */
char *run_id_derive_from_file(const char *path)
{
	struct stat status;
	if (stat(strcmp(path, "-") ? path : "/proc/self/fd/0", &status) || !S_ISREG(status.st_mode))
		return run_id_generate();
	return hash_text("%ju %jd %jd.%ld", (uintmax_t)status.st_ino, (intmax_t)status.st_size,
			 (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

void run_id_copy(struct run_id *into, const struct run_id *from)
{
	*into = (struct run_id){ xstrdup(from->id), .from_ns = from->from_ns,
				 .to_ns = from->to_ns };
	EACH(id, from->inside)
		strings_add(&into->inside, *id);
}

void run_id_finish(struct run_id *run_id)
{
	free(run_id->id);
	strings_finish(&run_id->inside);
}

size_t region_count_runs(const struct region *region)
{
	return region->runs.count ?: 1;
}

const struct tally *region_get_run(const struct region *region, size_t index)
{
	return region->runs.count ? &region->runs.items[index] : &region->all;
}

size_t result_count_runs(const struct result *result, const struct region *region)
{
	const struct region *point = region->path.count ? &result->total : region;
	/* A region that has parameters of its own, from the control FIFOs, matches no point. */
	if (region->path.count && result->points.count)
		point = result_find_region(result, &(struct strings){}, SCOPE_PROCESS,
					   &region->params)
				?: result->points.items[0];
	return MAX(region_count_runs(point), region_count_runs(region));
}

uint64_t result_get_run_number(const struct result *result, const struct region *region,
			       size_t index)
{
	return region_get_run(region, index)->run
		       ?: region_count_runs(region) == result_count_runs(result, region) ? index + 1
											 : 0;
}
