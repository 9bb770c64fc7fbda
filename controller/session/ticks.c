#include "session/ticks.h"

#include <perfroi_clock.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

/* Nanoseconds. A longer baseline may span a suspend, during which only one of the clocks runs. */
enum { SHORTEST_BASELINE = 500000, LONGEST_BASELINE = 2000000000 };

struct instant {
	uint64_t ticks, nanoseconds, awake;
};

static struct instant origin;

/* Both clocks at once: the closest of several tries. */
static struct instant take_instant(void)
{
	struct instant best = { .awake = clock_read(CLOCK_BOOTTIME) };
	uint64_t least = UINT64_MAX;
	for (int tries = 0; tries < 16; tries++) {
		uint64_t before = perfroi_ticks(), now = clock_now(),
			 took = perfroi_ticks() - before;
		if (took < least) {
			least = took;
			best.ticks = before + took / 2;
			best.nanoseconds = now;
		}
	}
	return best;
}

void ticks_start(void)
{
	if (!origin.nanoseconds)
		origin = take_instant();
}

static uint64_t measure_scale(void)
{
	AUTO_FREE char *source =
		text_of_file("/sys/devices/system/clocksource/clocksource0/current_clocksource");
#ifdef __aarch64__
	uint64_t frequency;
	__asm__("mrs %0, cntfrq_el0" : "=r"(frequency));
	if (source && !strcmp(source, "arch_sys_counter") && frequency)
		return (1000000000ull << 32) / frequency;
#endif
	if (!source || strcmp(source, "tsc") != 0)
		return 0;
	struct instant now = take_instant();
	if (now.awake - origin.awake > LONGEST_BASELINE)
		origin = now;
	while (now.nanoseconds - origin.nanoseconds < SHORTEST_BASELINE)
		now = take_instant();
	return ((perfroi_wide)(now.nanoseconds - origin.nanoseconds) << 32) /
	       (now.ticks - origin.ticks);
}

uint64_t ticks_scale(void)
{
	static uint64_t scale = UINT64_MAX;
	if (scale == UINT64_MAX)
		scale = measure_scale();
	return scale;
}

uint64_t ticks_now(void)
{
	return ticks_scale() ? perfroi_scaled_ticks(ticks_scale()) : clock_now();
}
