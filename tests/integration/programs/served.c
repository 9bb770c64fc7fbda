/* A target for the daemon. It obeys lines of "VERB A B" and answers each with a number. */
#include <perfroi.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "faults_in.h"

static pthread_barrier_t barrier;

static long faults(long calls, long pages)
{
	faults_in("work", calls, pages);
	return 0;
}

/* Gives the nanoseconds that the slowest took. */
static long process(long calls, long pages)
{
	long slowest = 0;
	for (long i = 0; i < calls; i++) {
		volatile char *start = fresh_pages(pages), *next = start;
		long began = nanoseconds(CLOCK_MONOTONIC);
		PERFROI_ENABLE("whole");
		touch(&next, pages);
		PERFROI_DISABLE("whole");
		long took = nanoseconds(CLOCK_MONOTONIC) - began;
		slowest = took > slowest ? took : slowest;
		munmap((void *)start, (pages + 1) * PAGE);
	}
	return slowest;
}

static long names(long count, long pages)
{
	for (long i = 0; i < count; i++) {
		char name[32];
		snprintf(name, sizeof name, "name %ld", i);
		faults_in(name, 1, pages);
	}
	return 0;
}

static void *visit(void *pages)
{
	settle_in();
	faults_in("thread", 1, (long)pages);
	pthread_barrier_wait(&barrier);
	return NULL;
}

static pthread_t start(void *(*body)(void *), void *argument)
{
	pthread_t thread;
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	CHECK(!pthread_create(&thread, &small, body, argument));
	return thread;
}

/* All are alive at once. */
static long threads(long count, long pages)
{
	pthread_t *all = calloc(count, sizeof *all);
	pthread_barrier_init(&barrier, NULL, count);
	for (long i = 0; i < count; i++)
		all[i] = start(visit, (void *)pages);
	for (long i = 0; i < count; i++)
		pthread_join(all[i], NULL);
	free(all);
	return 0;
}

static long churn(long count, long pages)
{
	while (count--)
		threads(1, pages);
	return 0;
}

static void *first_region(void *unused)
{
	long began = nanoseconds(CLOCK_MONOTONIC);
	(void)unused;
	PERFROI_BEGIN("first");
	PERFROI_END("first");
	return (void *)(nanoseconds(CLOCK_MONOTONIC) - began);
}

/* Gives the nanoseconds that a new thread's first region took. */
static long first(long a, long b)
{
	void *took;
	(void)a, (void)b;
	pthread_join(start(first_region, NULL), &took);
	return (long)took;
}

static volatile int halted;
static pthread_t spinners[8];
static long spinner_count;

/* Each call of `outer` holds two of `inner`, and does three units of work. */
static void *spinner(void *unused)
{
	long calls = 0;
	(void)unused;
	for (; !halted; calls++) {
		PERFROI_SCOPE("outer");
		PERFROI_WORK(3);
		for (int i = 0; i < 2; i++) {
			PERFROI_BEGIN("inner");
			PERFROI_END("inner");
		}
	}
	return (void *)calls;
}

static long spin(long count, long b)
{
	(void)b;
	for (halted = 0; spinner_count < count;)
		spinners[spinner_count++] = start(spinner, NULL);
	return 0;
}

/* Gives the calls of `outer`. */
static long halt(long a, long b)
{
	long calls = 0;
	(void)a, (void)b;
	for (halted = 1; spinner_count;) {
		void *made;
		pthread_join(spinners[--spinner_count], &made);
		calls += (long)made;
	}
	return calls;
}

static void *sleeper(void *pages)
{
	volatile char *next = fresh_pages((long)pages);
	pthread_barrier_wait(&barrier);
	touch(&next, (long)pages);
	pthread_barrier_wait(&barrier);
	return NULL;
}

/* Threads that have no regions, and fault once they are woken. */
static long sleepers(long count, long pages)
{
	pthread_barrier_init(&barrier, NULL, count + 1);
	while (count--)
		start(sleeper, (void *)pages);
	return 0;
}

static long wake(long a, long b)
{
	(void)a, (void)b;
	PERFROI_ENABLE("woken");
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	PERFROI_DISABLE("woken");
	return 0;
}

/* One after another. Gives the last one's pid. */
static long children(long count, long pages)
{
	pid_t child = 0;
	while (count--) {
		if (!(child = fork())) {
			settle_in();
			faults_in("child", 1, pages);
			_exit(0);
		}
		CHECK(wait(NULL) == child);
	}
	return child;
}

/* A child that starts threads while it joins. Gives its pid. */
static long storm(long count, long pages)
{
	pid_t child = fork();
	if (!child)
		_exit((int)threads(count, pages));
	CHECK(wait(NULL) == child);
	return child;
}

static long die(long number, long pages)
{
	volatile char *next = fresh_pages(pages);
	PERFROI_BEGIN("doomed");
	touch(&next, pages);
	return raise((int)number);
}

static long quit(long status, long b)
{
	(void)b;
	exit((int)status);
}

static long joined(long a, long b)
{
	(void)a, (void)b;
	PERFROI_BEGIN("probe");
	PERFROI_END("probe");
	return perfroi_local.thread && perfroi_controller_lives(perfroi_local.thread);
}

/* Overwrites words of its block with offsets, small numbers and noise. No mark may follow. */
static long scribble(long seed, long words)
{
	static uint32_t used;
	uint32_t *block = (uint32_t *)perfroi_local.thread->block;
	used = used ?: perfroi_local.thread->block->used;
	srandom((unsigned)seed);
	while (words--) {
		uint32_t values[] = { random() % used & ~7u, random() % 4, random(), ~0u };
		block[random() % (used / sizeof *block)] = values[random() % 4];
	}
	return perfroi_tell(PERFROI_RING, perfroi_local.thread->welcome.client);
}

/* Greetings that need no reply. */
static long rings(long count, long b)
{
	(void)b;
	while (count--)
		perfroi_tell(PERFROI_RING, perfroi_local.thread->welcome.client);
	return 0;
}

/* Stops and zeroes every counter that it was lent. */
static long sabotage(long a, long b)
{
	enum { DISABLE = 0x2401, RESET = 0x2403, WHOLE_GROUP = 1 };
	long reached = 0;
	(void)a, (void)b;
	for (int fd = 3; fd < 1024; fd++)
		reached += !PERFROI_SYSCALL(ioctl, fd, DISABLE, WHOLE_GROUP) &&
			   !PERFROI_SYSCALL(ioctl, fd, RESET, WHOLE_GROUP);
	return reached;
}

#define VERB(name) { #name, name }

int main(void)
{
	static const struct {
		const char *name;
		long (*obey)(long, long);
	} verbs[] = { VERB(faults),   VERB(process), VERB(names), VERB(threads),  VERB(churn),
		      VERB(first),    VERB(spin),    VERB(halt),  VERB(sleepers), VERB(wake),
		      VERB(children), VERB(die),     VERB(quit),  VERB(joined),	  VERB(scribble),
		      VERB(sabotage), VERB(storm),   VERB(rings) };
	settle_in();
	for (char line[256]; fgets(line, sizeof line, stdin);) {
		char *rest = line, *verb = strsep(&rest, " ");
		long a = strtol(rest, &rest, 10), b = strtol(rest, NULL, 10);
		if (!strcmp(verb, "exec"))
			execl(strtok(rest, "\n"), "next", "300", NULL);
		for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++)
			if (!strcmp(verb, verbs[i].name))
				printf("%ld\n", verbs[i].obey(a, b));
		fflush(stdout);
	}
	return 0;
}
