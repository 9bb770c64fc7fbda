/* Executes an exact number of instructions, none of which touches memory. */
#include <inttypes.h>
#include <perfroi.h>
#include <stdio.h>

#include "assembly.h"
#include "workload.h"

/* Gives 0 if it ran to its end. */
static inline __attribute__((always_inline)) uint64_t execute(uint64_t count)
{
	uint64_t left = count - 2, spare;
	__asm__ volatile(ASM_COUNTDOWN
			 : [left] "+r"(left), [spare] "=&r"(spare)
			 :
			 : "cc", "memory");
	return left;
}

static bool run(const struct settings *settings, struct error *error)
{
	uint64_t count = settings->count, left = execute(lesser(count, 1000));
	PERFROI_ENABLE("instructions");
	for (uint64_t trial = 0; trial < settings->trials; trial++) {
		PERFROI_BEGIN("loop");
		left |= execute(count);
		PERFROI_WORK(count);
		PERFROI_END("loop");
	}
	PERFROI_WORK(count * settings->trials);
	PERFROI_DISABLE("instructions");
	if (left)
		return fail(error, "the loop did not run to its end");
	printf("%" PRIu64 " instructions a trial, %" PRIu64 " of them branches\n", count,
	       count / 2);
	return true;
}

const struct workload instructions_workload = {
	.name = "instructions",
	.summary = "Execute an exact number of instructions",
	.details = "Regions: instructions, and in it the thread region loop for each trial. A unit "
		   "of work is an instruction; the marks add a constant.\n\n"
		   "Example: perfroi run -e instructions:u -- perfroi-workload instructions "
		   "--count 1000000",
	.options = "count trials",
	.defaults = { .count = 100000000, .trials = 1 },
	.run = run,
};
