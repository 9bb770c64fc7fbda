#include "chase.h"

#include <perfroi.h>

/* Linking leaves the caches as a lap would, so a long cycle needs only part of one to settle. */
#define MOST_WARM_UP MIB

uint64_t chase_line(const struct chase *chase, uint64_t step)
{
	uint64_t mask = chase->lines - 1, shift = 1;
	if (!chase->random)
		return step;
	for (unsigned by = 1; by < 64; by *= 2)
		mask |= mask >> by;
	while (mask >> 2 * shift)
		shift++;
	/* Each operation permutes the numbers up to the mask; repeating them until the outcome is a
	 * line permutes the lines. So the order needs no table, and any step can be checked. */
	do
		for (int round = 0; round < 3; round++) {
			step = (step * UINT64_C(0x9e3779b97f4a7c15) + 0x2545f491) & mask;
			step ^= step >> shift;
		}
	while (step >= chase->lines);
	return step;
}

static void **address_at(const struct chase *chase, char *start, uint64_t step)
{
	uint64_t line = chase_line(chase, step % chase->lines);
	return (void **)(start + line * chase->stride + line % 2 * chase->skew);
}

/* One load instruction does all the work, so that a prefetcher that learns by instruction sees
 * the stride that was asked for. The count runs in the shadow of the loads. */
static __attribute__((noinline)) void **follow(void **at, uint64_t loads)
{
#pragma GCC unroll 1
	while (loads--)
		at = *(void *volatile *)at;
	return at;
}

bool chase_run(const struct chase *chase, const char *name, const struct settings *settings,
	       struct error *error)
{
	if (chase->stride % sizeof(void *) || chase->skew % sizeof(void *))
		return fail(error,
			    "a line holds a pointer, so --stride and --skew are multiples of 8");
	if (chase->skew >= chase->stride)
		return fail(error, "--skew must be less than --stride");
	AUTO_UNMAP struct buffer buffer = { 0 };
	if (!buffer_init(&buffer, chase->lines * chase->stride, settings->pages, error))
		return false;
	void **at = address_at(chase, buffer.start, 0);
	for (uint64_t step = 1; step <= chase->lines; step++)
		at = *at = address_at(chase, buffer.start, step);
	if (!buffer_confirm(&buffer, error))
		return false;

	uint64_t loads = settings->loads, best = UINT64_MAX;
	uint64_t warm_up = lesser(4 * chase->lines, MOST_WARM_UP);
	clock_ns();
	at = follow(at, warm_up);
	perfroi_enable(name);
	for (uint64_t trial = 0; trial < settings->trials; trial++) {
		PERFROI_BEGIN("chase");
		uint64_t start = clock_ns();
		at = follow(at, loads);
		best = lesser(best, clock_ns() - start);
		PERFROI_WORK(loads);
		PERFROI_END("chase");
	}
	PERFROI_WORK(loads * settings->trials);
	perfroi_disable(name);

	if (at != address_at(chase, buffer.start, warm_up + loads * settings->trials))
		return fail(error, "the chase ended on the wrong line");
	say_latency(&buffer, chase->lines, loads, best);
	return true;
}
