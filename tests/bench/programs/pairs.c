/* Times regions in one way: pairs CALLS EVERY PAGES THREADS. Every EVERY-th region touches PAGES
 * fresh pages. Prints nanoseconds a region. -DWAY_... chooses what a region is. */
#include <fcntl.h>
#include <perfroi.h>
#include <pthread.h>

#include "../../integration/programs/oracle.h"

static int ctl, ack;

static inline void send_verb(const char *verb, size_t size)
{
	char reply[5];
	CHECK(write(ctl, verb, size) > 0 && read(ack, reply, sizeof reply) == sizeof reply);
}

#if defined(WAY_PAPI)
#include <papi.h>
#define BEGIN CHECK(PAPI_hl_region_begin("roi") == PAPI_OK)
#define END CHECK(PAPI_hl_region_end("roi") == PAPI_OK)
#elif defined(WAY_FIFO)
#define BEGIN send_verb("enable\n", 8)
#define END send_verb("disable\n", 9)
#elif defined(WAY_PROCESS)
#define BEGIN PERFROI_ENABLE("roi")
#define END PERFROI_DISABLE("roi")
#elif defined(WAY_CLOCK)
#define BEGIN nanoseconds(CLOCK_MONOTONIC)
#define END nanoseconds(CLOCK_MONOTONIC)
#else
#define BEGIN PERFROI_BEGIN("roi")
#define END PERFROI_END("roi")
#endif

static void *idle(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	CHECK(argc == 5);
	long calls = strtol(argv[1], NULL, 10), every = strtol(argv[2], NULL, 10);
	long pages = strtol(argv[3], NULL, 10), threads = strtol(argv[4], NULL, 10);
	volatile char *next = fresh_pages(every ? calls / every * pages : 0);
	const char *ctl_path = getenv("PERF_CTL_FIFO"), *ack_path = getenv("PERF_ACK_FIFO");
	if (ctl_path && ack_path) {
		ctl = open(ctl_path, O_WRONLY);
		ack = open(ack_path, O_RDONLY);
	}
	for (pthread_t thread; threads > 1; threads--)
		CHECK(!pthread_create(&thread, NULL, idle, NULL));
	settle_in();
	BEGIN;
	END;

	long start = nanoseconds(CLOCK_MONOTONIC);
	for (long done = 0; done < calls;) {
		for (long calm = every ? every - 1 : calls; calm > 0; calm--, done++) {
			BEGIN;
			END;
		}
		if (every) {
			BEGIN;
			touch(&next, pages);
			END;
			done++;
		}
	}
	printf("%f\n", (double)(nanoseconds(CLOCK_MONOTONIC) - start) / (double)calls);
}
