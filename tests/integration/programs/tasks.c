/* Plays a script of "THREAD OPERATION NUMBER" lines from standard input, one line at a time. With
 * an argument, a unit of cost is a loop of so many turns, for simulators, and not a page fault. */
#include <perfroi.h>
#include <pthread.h>
#include <semaphore.h>

#include "oracle.h"

enum { THREADS = 4, CONTEXTS = 64, MOST_STEPS = 1 << 17, LONG_NAME = 100 };

static struct step {
	long thread, number;
	char operation;
} steps[MOST_STEPS];
static size_t step_count;
static long turns;
static sem_t batons[THREADS];
static pthread_barrier_t together;
static volatile char *pages;
/* Each context has two places, so that it can be moved. */
static struct perfroi_context places[CONTEXTS][2];
static int sides[CONTEXTS];
static char name[8192];

/* Names from LONG_NAME up have that many bytes. */
static void mark(void (*function)(const char *, size_t), long number)
{
	size_t length = number < LONG_NAME ? 1 : (size_t)number;
	for (size_t i = 0; i < length; i++)
		((volatile char *)name)[i] = number < LONG_NAME ? 'a' + number : 'x';
	function(name, length);
}

static void spend(long units)
{
	if (!turns)
		touch(&pages, units);
	for (long left = units * turns; left; left--)
		__asm__ volatile("");
}

static void move(long number)
{
	volatile uint64_t *from = (uint64_t *)&places[number][sides[number]];
	volatile uint64_t *to = (uint64_t *)&places[number][sides[number] ^= 1];
	for (size_t i = 0; i < sizeof **places / sizeof *to; i++) {
		to[i] = from[i];
		from[i] = UINT64_MAX;
	}
}

static void play(const struct step *step)
{
	long number = step->number;
	struct perfroi_context *context = &places[number % CONTEXTS][sides[number % CONTEXTS]];
	switch (step->operation) {
	case 'b':
		mark(perfroi_begin_n, number);
		break;
	case 'e':
		mark(perfroi_end_n, number);
		break;
	case 'B':
		mark(perfroi_enable_n, number);
		break;
	case 'E':
		mark(perfroi_disable_n, number);
		break;
	case 'w':
		perfroi_work(number);
		break;
	case '$':
		spend(number);
		break;
	case 's':
		perfroi_suspend(context);
		break;
	case 'r':
		perfroi_resume(context);
		break;
	case 'c':
		perfroi_capture(context);
		break;
	case 'a':
		perfroi_adopt(context);
		break;
	case 'A':
		perfroi_adopt(NULL);
		break;
	default:
		move(number);
		break;
	}
}

static void *take_turns(void *baton)
{
	static size_t next;
	settle_in();
	pthread_barrier_wait(&together);
	while (!sem_wait(baton) && next < step_count) {
		while (next < step_count && &batons[steps[next].thread] == baton)
			play(&steps[next++]);
		if (next == step_count)
			break;
		sem_post(&batons[steps[next].thread]);
	}
	for (int i = 0; i < THREADS; i++)
		sem_post(&batons[i]);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];
	long units = 0;
	turns = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	for (char line[64], *rest; fgets(line, sizeof line, stdin); step_count++) {
		CHECK(step_count < MOST_STEPS);
		struct step *step = &steps[step_count];
		step->thread = strtol(line, &rest, 10);
		step->operation = rest[1];
		step->number = strtol(rest + 2, NULL, 10);
		units += step->operation == '$' ? step->number : 0;
	}
	pages = fresh_pages(units);
	memset(places, 0, sizeof places);
	memset(sides, 0, sizeof sides);
	memset(name, 0, sizeof name);
	pthread_barrier_init(&together, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		sem_init(&batons[i], 0, i == 0 ? 1 : 0);
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, take_turns, &batons[i]));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	puts("played");
}
