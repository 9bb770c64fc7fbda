/* Regions that signals, jumps, cancellation and forks cut across. */
#include <perfroi.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "oracle.h"

static sigjmp_buf back;
static volatile sig_atomic_t handled;

static void faults(const char *name, long pages)
{
	volatile char *start = fresh_pages(pages), *next = start;
	perfroi_begin(name);
	touch(&next, pages);
	perfroi_end(name);
	munmap((void *)start, (pages + 1) * PAGE);
}

static void alarm_in(long microseconds, long every)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, every }, { 0, microseconds } }, NULL);
}

static void jump_back(int number)
{
	siglongjmp(back, number);
}

/* Spends nearly all of its time inside marks. */
static _Noreturn void mark_for_ever(int process)
{
	for (;;) {
		(process ? perfroi_enable : perfroi_begin)("busy");
		(process ? perfroi_disable : perfroi_end)("busy");
	}
}

static void timeouts(long count)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = jump_back }, NULL);
	PERFROI_SCOPE("all");
	for (volatile long i = 0; i < count; i++) {
		PERFROI_BEGIN("try");
		if (!sigsetjmp(back, 1)) {
			alarm_in(300 + i, 0);
			mark_for_ever(i % 4 == 3);
		}
		PERFROI_END("try");
		faults("after", 3);
	}
}

static void mark_in_handler(int number)
{
	(void)number;
	PERFROI_ENABLE("handler");
	handled++;
	PERFROI_DISABLE("handler");
}

/* Signals from before the first mark, while the block grows. Prints how many were handled. */
static void storm(long flags)
{
	static char stack[1 << 17];
	char name[32];
	sigaltstack(&(stack_t){ stack, 0, sizeof stack }, NULL);
	sigaction(SIGALRM,
		  &(struct sigaction){ .sa_handler = mark_in_handler, .sa_flags = (int)flags },
		  NULL);
	alarm_in(100, 500);
	for (int i = 0; i < 40 * 500; i++) {
		snprintf(name, sizeof name, "%d", i % 500);
		PERFROI_SCOPE(name);
	}
	signal(SIGALRM, SIG_IGN);
	printf("%d\n", handled);
}

static void *cancellable(void *process)
{
	PERFROI_BEGIN("doomed");
	/* NOLINTNEXTLINE(cert-pos47-c,concurrency-thread-canceltype-asynchronous) */
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	handled = 1;
	mark_for_ever(process != NULL);
}

/* Threads are cancelled inside marks. Prints the time from the first to the last. */
static void cancels(long count)
{
	long start = nanoseconds(CLOCK_MONOTONIC);
	for (long i = 0; i < count; i++) {
		pthread_t thread;
		CHECK(!pthread_create(&thread, NULL, cancellable, (void *)(i % 2)));
		while (!handled)
			nap(200);
		CHECK(!pthread_cancel(thread) && !pthread_join(thread, NULL));
		handled = 0;
	}
	printf("%ld\n", nanoseconds(CLOCK_MONOTONIC) - start);
	nap(300000);
}

static void reap(pid_t child)
{
	int status;
	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void *say_hello(void *unused)
{
	PERFROI_ENABLE("hello");
	PERFROI_DISABLE("hello");
	return unused;
}

static void *keep_saying_hello(void *unused)
{
	for (pthread_t thread; !__atomic_load_n(&handled, __ATOMIC_RELAXED);)
		CHECK(!pthread_create(&thread, NULL, say_hello, NULL) &&
		      !pthread_join(thread, NULL));
	return unused;
}

/* Forks while other threads hold the header's lock. */
static void threaded_forks(long count)
{
	pthread_t others[2];
	for (int i = 0; i < 2; i++)
		CHECK(!pthread_create(&others[i], NULL, keep_saying_hello, NULL));
	for (long i = 0; i < count; i++) {
		PERFROI_SCOPE("parent");
		pid_t child = fork();
		if (!child) {
			settle_in();
			faults("child", 5);
			_exit(0);
		}
		reap(child);
	}
	__atomic_store_n(&handled, 1, __ATOMIC_RELAXED);
	for (int i = 0; i < 2; i++)
		pthread_join(others[i], NULL);
}

static void spawned(long pages)
{
	faults("spawned", pages);
}

static void spawns(long count)
{
	char *const command[] = { "/proc/self/exe", "spawned", "7", NULL };
	for (volatile long i = 0; i < count; i++) {
		PERFROI_SCOPE("parent");
		pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
		if (!child) {
			execv(*command, command);
			_exit(1);
		}
		reap(child);
		CHECK(!posix_spawn(&child, *command, NULL, NULL, command, environ));
		reap(child);
		faults("own", 2);
	}
}

PLAY(SCENARIO(timeouts), SCENARIO(storm), SCENARIO(cancels), SCENARIO(threaded_forks),
     SCENARIO(spawned), SCENARIO(spawns))
