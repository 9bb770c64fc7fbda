/* Regions that run a known number of instructions: known_loops SCENE N. */
#include <perfroi.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../../workloads/assembly.h"

static uint64_t length;

static inline __attribute__((always_inline)) void spin(uint64_t instructions)
{
	uint64_t left = instructions - 2, spare;
	__asm__ volatile(ASM_COUNTDOWN
			 : [left] "+r"(left), [spare] "=&r"(spare)
			 :
			 : "cc", "memory");
}

static __attribute__((noinline)) void *loop(void *unused)
{
	uint64_t instructions = length;
	PERFROI_BEGIN("loop");
	spin(instructions);
	PERFROI_END("loop");
	return unused;
}

static void loops(void)
{
	for (int call = 0; call < 50; call++)
		loop(NULL);
}

/* N in each of: the total alone, "outer" before a thread's first region, three loops, "after". */
static void nested(void)
{
	spin(length);
	PERFROI_ENABLE("outer");
	spin(length);
	for (int call = 0; call < 3; call++)
		loop(NULL);
	PERFROI_DISABLE("outer");
	PERFROI_ENABLE("after");
	spin(length);
	PERFROI_DISABLE("after");
}

static void *unmarked(void *unused)
{
	spin(length);
	return unused;
}

static void run_threads(int marked, int all)
{
	pthread_t workers[8];
	PERFROI_ENABLE("outer");
	for (int i = 0; i < all; i++)
		if (pthread_create(&workers[i], NULL, i < marked ? loop : unmarked, NULL))
			exit(1);
	for (int i = 0; i < all; i++)
		pthread_join(workers[i], NULL);
	PERFROI_DISABLE("outer");
}

static void threads(void)
{
	run_threads(4, 4);
}

static void some_threads(void)
{
	run_threads(2, 4);
}

/* The child inherits neither the mapped counters nor the right to read them. */
static void forks(void)
{
	PERFROI_ENABLE("outer");
	loop(NULL);
	PERFROI_BEGIN("parent");
	int status;
	if (!fork()) {
		loop(NULL);
		PERFROI_END("parent");
		exit(0);
	}
	if (wait(&status) < 0 || status)
		exit(1);
	PERFROI_END("parent");
	loop(NULL);
	PERFROI_DISABLE("outer");
}

static void closes(void)
{
	PERFROI_ENABLE("outer");
	for (int call = 0; call < 3; call++) {
		loop(NULL);
		closefrom(3);
	}
	PERFROI_DISABLE("outer");
}

static void dies(void)
{
	PERFROI_ENABLE("outer");
	PERFROI_BEGIN("loop");
	spin(length);
	raise(SIGKILL);
}

/* A long region, and then one that is far shorter than a turn of multiplexing. */
static void brief(void)
{
	loop(NULL);
	PERFROI_BEGIN("brief");
	spin(100);
	PERFROI_END("brief");
}

/* For counting from outside: says that it is ready, and spins when a line comes. */
static void waits(void)
{
	char byte = '\n';
	if (write(1, &byte, 1) != 1 || read(0, &byte, 1) != 1)
		exit(1);
	spin(length);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "loops", loops },	{ "nested", nested },
		{ "threads", threads }, { "some-threads", some_threads },
		{ "forks", forks },	{ "closes", closes },
		{ "dies", dies },	{ "brief", brief },
		{ "waits", waits },
	};
	for (size_t i = 0; argc == 3 && i < sizeof scenes / sizeof *scenes; i++)
		if (!strcmp(argv[1], scenes[i].name)) {
			length = strtoull(argv[2], NULL, 10);
			scenes[i].play();
			return 0;
		}
	return 2;
}
