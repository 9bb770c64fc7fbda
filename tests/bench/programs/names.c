/* Times empty regions: names CALLS NAMES WAY, where WAY is literal, cycling, random or task (a
 * suspend and a resume). Prints nanoseconds for each. */
#include <perfroi.h>

#include "../../integration/programs/oracle.h"

enum { MOST_NAMES = 10000, ORDER = 1 << 16 };

static char names[MOST_NAMES][16];
static uint16_t order[ORDER];

static void literal(long calls)
{
	while (calls--) {
		PERFROI_BEGIN("kernel 00000");
		PERFROI_END("kernel 00000");
	}
}

static void task(long calls)
{
	static struct perfroi_context context;
	PERFROI_SCOPE("kernel 00000");
	while (calls--) {
		perfroi_suspend(&context);
		perfroi_resume(&context);
	}
}

int main(int argc, char **argv)
{
	CHECK(argc == 4);
	long calls = strtol(argv[1], NULL, 10), count = strtol(argv[2], NULL, 10), start = 0;
	long period = *argv[3] == 'r' ? ORDER : ORDER / count * count;
	for (int i = 0; i < MOST_NAMES; i++)
		snprintf(names[i], sizeof *names, "kernel %05d", i);
	for (long i = 0; i < period; i++)
		order[i] = (*argv[3] == 'r' && i >= count ? random() : i) % count;

	/* The first round gives every region its statistics. */
	for (int round = 0; round < 2; round++) {
		start = nanoseconds(CLOCK_MONOTONIC);
		if (*argv[3] == 'l')
			literal(calls);
		else if (*argv[3] == 't')
			task(calls);
		else
			for (long done = 0, at = 0; done < calls;
			     done++, at = at + 1 < period ? at + 1 : 0) {
				perfroi_begin(names[order[at]]);
				perfroi_end(names[order[at]]);
			}
	}
	printf("%f\n", (double)(nanoseconds(CLOCK_MONOTONIC) - start) / (double)calls);
}
