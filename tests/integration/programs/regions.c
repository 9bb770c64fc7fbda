/* Regions on one thread. */
#include <errno.h>
#include <fcntl.h>
#include <perfroi.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "oracle.h"

volatile long watched[4];

/* Call i of "row" takes i % 7 faults. */
static void nested(long calls)
{
	volatile char *next = fresh_pages(7 * calls + 5);
	PERFROI_ENABLE("solve");
	touch(&next, 5);
	for (long i = 0; i < calls; i++) {
		PERFROI_SCOPE("row");
		touch(&next, i % 7);
		PERFROI_WORK(3);
	}
	PERFROI_DISABLE("solve");
}

/* Reads one number of faults a line. */
static void listed(long most)
{
	char line[32];
	while (fgets(line, sizeof line, stdin)) {
		volatile char *start = fresh_pages(most), *next = start;
		long count = strtol(line, NULL, 10);
		PERFROI_BEGIN("call");
		touch(&next, count);
		PERFROI_END("call");
		munmap((void *)start, (most + 1) * PAGE);
	}
}

/* A fault in each call whose number is a multiple of `every`. */
static void sparse(long every)
{
	volatile char *next = fresh_pages(60000);
	CHECK(every > 0);
	for (long i = 1; i <= 60000; i++) {
		if (i % every) {
			PERFROI_BEGIN("calm");
			PERFROI_END("calm");
		} else {
			PERFROI_BEGIN("fault");
			touch(&next, 1);
			PERFROI_END("fault");
		}
	}
}

static void sleeps(long calls)
{
	nap(1);
	PERFROI_ENABLE("night");
	for (long i = 0; i < calls; i++) {
		for (int warm = 0; warm < 100; warm++) {
			PERFROI_BEGIN("awake");
			PERFROI_END("awake");
		}
		PERFROI_BEGIN("asleep");
		nap(2000);
		PERFROI_END("asleep");
	}
	PERFROI_DISABLE("night");
}

/* Prints the wall time that it saw inside and around the region. */
static void spins(long milliseconds)
{
	PERFROI_BEGIN("first");
	PERFROI_END("first");
	long before = nanoseconds(CLOCK_MONOTONIC);
	PERFROI_BEGIN("spin");
	long start = nanoseconds(CLOCK_MONOTONIC), cpu = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
	while (nanoseconds(CLOCK_THREAD_CPUTIME_ID) - cpu < milliseconds * 1000000)
		;
	long inside = nanoseconds(CLOCK_MONOTONIC) - start;
	PERFROI_END("spin");
	printf("%ld %ld\n", inside, nanoseconds(CLOCK_MONOTONIC) - before);
}

static void writes(long calls)
{
	PERFROI_ENABLE("all");
	for (long i = 0; i < calls; i++) {
		PERFROI_BEGIN("each");
		for (int slot = 0; slot < 4; slot++)
			for (int times = 0; times <= slot; times++)
				watched[slot] = i;
		PERFROI_END("each");
	}
	PERFROI_DISABLE("all");
}

static void empty(long calls)
{
	for (long i = 0; i < calls; i++) {
		PERFROI_BEGIN("empty");
		PERFROI_END("empty");
	}
}

static void handshakes(long calls)
{
	for (long i = 0; i < calls; i++) {
		PERFROI_ENABLE();
		PERFROI_DISABLE();
	}
}

static void names(long count)
{
	char name[32];
	volatile char *next = fresh_pages(count);
	snprintf(name, sizeof name, "warm %ld", count);
	PERFROI_BEGIN("outer");
	for (int round = 0; round < 40; round++)
		for (long i = 0; i < count; i++) {
			snprintf(name, sizeof name, "name %ld", i);
			perfroi_begin(name);
			touch(&next, round == 35);
			perfroi_end_n(name, strlen(name));
		}
	PERFROI_END("outer");
}

/* One call each of so many regions, with names of `width` bytes. */
static void flood(long count, int width)
{
	char name[4097];
	for (long i = 0; i < count; i++) {
		snprintf(name, sizeof name, "%0*ld", width, i);
		PERFROI_SCOPE(name);
	}
}

static void long_names(long count)
{
	flood(count, 4096);
}

static void short_names(long count)
{
	flood(count, 1);
}

static void stray_ends(long count)
{
	char name[32];
	for (long i = 0; i < count; i++) {
		snprintf(name, sizeof name, "%ld", i);
		PERFROI_END(name);
	}
}

static void odd_names(long unused)
{
	static char endless[5000];
	const char *all[] = { NULL, "", "a/b", "\x1b[31m\xff", endless, __func__ };
	memset(endless, 'x', sizeof endless - 1 + unused);
	for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
		PERFROI_BEGIN(all[i]);
		PERFROI_END(all[i]);
	}
	PERFROI_BEGIN("100% {|}");
	PERFROI_END("100% {|}");
}

static void recursion(long depth)
{
	PERFROI_SCOPE("level");
	if (depth > 1)
		recursion(depth - 1);
}

static void mistakes(long unused)
{
	volatile char *next = fresh_pages(100 + unused);
	PERFROI_END("never");
	PERFROI_BEGIN("a");
	PERFROI_BEGIN("b");
	touch(&next, 3);
	PERFROI_END("a");
	PERFROI_END("b");
	PERFROI_BEGIN("right");
	PERFROI_DISABLE("right");
	touch(&next, 7);
	PERFROI_END("right");
}

static void jumps(long calls)
{
	static jmp_buf back;
	for (volatile long i = 0; i < calls; i++) {
		PERFROI_BEGIN("outer");
		if (!setjmp(back)) {
			PERFROI_ENABLE("left");
			longjmp(back, 1);
		}
		PERFROI_END("outer");
	}
}

static volatile sig_atomic_t handled;

static void on_alarm(int number)
{
	(void)number;
	PERFROI_BEGIN("handler");
	handled++;
	PERFROI_END("handler");
}

/* Prints the calls of the loop and of the handler. */
static void signals(long count)
{
	long calls = 1;
	empty(1);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, NULL);
	for (; handled < count; calls++) {
		empty(1);
		for (volatile int idle = 0; idle < 50; idle++)
			;
	}
	signal(SIGALRM, SIG_IGN);
	printf("%ld %d\n", calls, handled);
}

/* Ends by the signal, or by exit() for 0. */
static void dies(long number)
{
	volatile char *next = fresh_pages(100);
	pid_t self = getpid();
	syscall(SYS_kill, self, 0);
	PERFROI_ENABLE("outer");
	for (int i = 0; i <= 40; i++) {
		PERFROI_BEGIN("inner");
		touch(&next, 2);
		if (i == 40 && number)
			syscall(SYS_kill, self, number);
		if (i == 40)
			exit(7);
		PERFROI_END("inner");
	}
}

/* Takes every descriptor number for a file of its own, and checks that nothing touches them. */
static void closes_all(long rounds)
{
	volatile char *next = fresh_pages(20 * rounds);
	for (long round = 0; round < rounds; round++) {
		PERFROI_ENABLE("process");
		PERFROI_BEGIN("thread");
		for (int fd = 3; fd < 1024; fd++)
			close(fd);
		int file = open("victim", O_RDWR | O_CREAT | O_TRUNC, 0600);
		CHECK(file == 3 && pwrite(file, "intact", 6, 0) == 6);
		for (int fd = 4; fd < 900; fd++)
			CHECK(dup2(file, fd) == fd);
		PERFROI_END("thread");
		PERFROI_BEGIN("after");
		touch(&next, 10);
		PERFROI_END("after");
		PERFROI_DISABLE("process");
		for (int fd = 3; fd < 900; fd++)
			CHECK(lseek(fd, 0, SEEK_CUR) == 0);
	}
}

/* Checks errno and the lowest descriptor around each mark until its input ends. */
static void harmless(long calls)
{
	char byte;
	int lowest = dup(0);
	close(lowest);
	do {
		for (long i = 0; i < calls; i++) {
			errno = EDOM;
			PERFROI_ENABLE("p");
			PERFROI_BEGIN("t");
			CHECK(errno == EDOM && dup(0) == lowest && !close(lowest));
			PERFROI_END("t");
			PERFROI_DISABLE("p");
			CHECK(errno == EDOM);
		}
		CHECK(write(1, "done\n", 5) == 5);
	} while (read(0, &byte, 1) == 1);
}

/* Obeys lines of "+t NAME", "-t NAME", "+p NAME", "-p NAME" and "f PAGES". */
static void script(long most_pages)
{
	static char text[1 << 20];
	volatile char *next = fresh_pages(most_pages);
	CHECK(fread(text, 1, sizeof text - 1, stdin) < sizeof text - 1);
	for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n")) {
		long pages = strtol(line + 2, NULL, 10);
		if (*line == 'f')
			touch(&next, pages);
		else if (line[1] == 't')
			(*line == '+' ? perfroi_begin : perfroi_end)(line + 3);
		else
			(*line == '+' ? perfroi_enable : perfroi_disable)(line + 3);
	}
}

PLAY(SCENARIO(nested), SCENARIO(listed), SCENARIO(sparse), SCENARIO(sleeps), SCENARIO(spins),
     SCENARIO(writes), SCENARIO(empty), SCENARIO(handshakes), SCENARIO(names), SCENARIO(odd_names),
     SCENARIO(recursion), SCENARIO(mistakes), SCENARIO(jumps), SCENARIO(signals), SCENARIO(dies),
     SCENARIO(closes_all), SCENARIO(harmless), SCENARIO(script), SCENARIO(long_names),
     SCENARIO(short_names), SCENARIO(stray_ends))
