/* Touches fresh memory twice: the first walk takes the page faults, and the second none. */
#include <inttypes.h>
#include <perfroi.h>
#include <stdio.h>

#include "platform.h"

static __attribute__((noinline)) void touch(volatile char *start, uint64_t touches, uint64_t stride,
					    char value)
{
	for (uint64_t i = 0; i < touches; i++)
		start[i * stride] = value;
}

static void walk(char *start, uint64_t touches, uint64_t stride, uint64_t block, char value)
{
	if (!block)
		touch(start, touches, stride, value);
	for (uint64_t done = 0; block && done < touches; done += block) {
		uint64_t now = lesser(block, touches - done);
		PERFROI_BEGIN("block");
		touch(start + done * stride, now, stride, value);
		PERFROI_WORK(now);
		PERFROI_END("block");
	}
	PERFROI_WORK(touches);
}

static bool check(const volatile char *start, uint64_t touches, uint64_t stride, char value,
		  struct error *error)
{
	for (uint64_t i = 0; i < touches; i++)
		if (start[i * stride] != value)
			return fail(error, "byte %" PRIu64 " was not written", i * stride);
	return true;
}

static bool run(const struct settings *settings, struct error *error)
{
	uint64_t touches = (settings->size + settings->stride - 1) / settings->stride;
	bool huge = true;
	char scratch;
	touch(&scratch, 1, 0, 0);
	for (uint64_t trial = 0; trial < settings->trials; trial++) {
		AUTO_UNMAP struct buffer buffer = { 0 };
		if (!buffer_init(&buffer, settings->size, settings->pages, error))
			return false;

		PERFROI_ENABLE("first-touch");
		walk(buffer.start, touches, settings->stride, settings->block, 1);
		PERFROI_DISABLE("first-touch");
		if (!check(buffer.start, touches, settings->stride, 1, error))
			return false;

		/* This walk is so quick that marks inside it would be much of its cost. */
		PERFROI_ENABLE("second-touch");
		walk(buffer.start, touches, settings->stride, 0, 2);
		PERFROI_DISABLE("second-touch");
		if (!check(buffer.start, touches, settings->stride, 2, error) ||
		    !buffer_confirm(&buffer, error))
			return false;
		huge &= buffer.huge;
	}
	printf("%" PRIu64 " touches a walk (%" PRIu64 " bytes, %s pages)\n", touches,
	       settings->size, huge ? "huge" : "small");
	return true;
}

const struct workload page_walk_workload = {
	.name = "page-walk",
	.summary = "Write one byte every stride of fresh memory, and then again",
	.details = "Regions: first-touch, with the thread region block in it, and second-touch. "
		   "A unit of work is a touch.\n\n"
		   "Example: perfroi run -e page-faults -- perfroi-workload page-walk --size 32M",
	.options = "size stride block pages trials",
	.defaults = { .size = 32 * MIB,
		      .stride = 4 * KIB,
		      .block = 256,
		      .pages = PAGES_SMALL,
		      .trials = 1 },
	.run = run,
};
