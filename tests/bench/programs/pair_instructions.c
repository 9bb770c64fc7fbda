/* Prints the instructions that one pair of marks takes in all, by a counter of its own: around an
 * empty region, or one that spins so many turns. With -DPAPI the marks are PAPI's. */
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef PAPI
#include <papi.h>
#define BEGIN() (PAPI_hl_region_begin("pair") == PAPI_OK ? (void)0 : exit(1))
#define END() (PAPI_hl_region_end("pair") == PAPI_OK ? (void)0 : exit(1))
#else
#include <perfroi.h>
#define BEGIN() PERFROI_BEGIN("pair")
#define END() PERFROI_END("pair")
#endif

/* The median of short batches leaves out the first calls and the timer's interrupts. */
enum { BATCHES = 41, CALLS = 50 };

static int64_t instructions(int counter)
{
	int64_t count;
	if (read(counter, &count, sizeof count) != sizeof count)
		exit(1);
	return count;
}

#ifdef TURNS
#define BODY                                                                                       \
	for (volatile int turn = 0; turn < TURNS; turn++) {                                        \
	}
#else
#define BODY __asm__ volatile("")
#endif

static __attribute__((noinline)) int64_t marked(int counter, int calls)
{
	int64_t before = instructions(counter);
	for (int call = 0; call < calls; call++) {
		BEGIN();
		BODY;
		END();
	}
	return instructions(counter) - before;
}

static __attribute__((noinline)) int64_t bare(int counter, int calls)
{
	int64_t before = instructions(counter);
	for (int call = 0; call < calls; call++)
		BODY;
	return instructions(counter) - before;
}

static int order(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

int main(void)
{
	struct perf_event_attr attr = { .size = sizeof attr,
					.config = PERF_COUNT_HW_INSTRUCTIONS,
					.pinned = 1 };
	int counter = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	int64_t costs[BATCHES], least_bare = INT64_MAX;
	for (int batch = 0; batch < BATCHES; batch++) {
		int64_t cost = bare(counter, CALLS);
		least_bare = cost < least_bare ? cost : least_bare;
		costs[batch] = marked(counter, CALLS);
	}
	qsort(costs, BATCHES, sizeof *costs, order);
	int64_t median = costs[BATCHES / 2];
	printf("%.1f\n", (double)(median - least_bare) / CALLS);
}
