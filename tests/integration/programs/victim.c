/* Marks regions until it is killed, and keeps its own count of them in the file "ledger". */
#include <fcntl.h>
#include <perfroi.h>
#include <pthread.h>

#include "oracle.h"

enum { THREADS = 2, NAMES = 50, ROUND = 200 };

/* For each thread, the calls that it has finished: of thread regions, and of process regions. */
static volatile long *ledger;

/* Each call of a thread region does one unit of work, and one in ROUND takes a fault. */
static void *mark(void *index)
{
	volatile long *finished = ledger + 2 * (long)index;
	char name[32];
	settle_in();
	while (!ledger[2L * THREADS]) {
		volatile char *start = fresh_pages(1), *next = start;
		PERFROI_ENABLE(index ? "second" : "first");
		for (int i = 0; i < ROUND; i++) {
			snprintf(name, sizeof name, "%d", i % NAMES);
			perfroi_begin(name);
			PERFROI_WORK(1);
			touch(&next, i == 0);
			perfroi_end(name);
			finished[0]++;
		}
		PERFROI_DISABLE(index ? "second" : "first");
		finished[1]++;
		munmap((void *)start, 2L * PAGE);
	}
	return NULL;
}

/* The word after the counts tells it to end, and the next gets its process id. */
int main(void)
{
	pthread_t second;
	ledger = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, open("ledger", O_RDWR), 0);
	CHECK(ledger != MAP_FAILED);
	ledger[2 * THREADS + 1] = getpid();
	CHECK(!pthread_create(&second, NULL, mark, (void *)1));
	mark(NULL);
	return pthread_join(second, NULL) || puts("ended") < 0;
}
