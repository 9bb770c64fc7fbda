#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "assembly.h"
#include "base/clock.h"
#include "base/text.h"
#include "platform.h"

static size_t huge_page_size(void)
{
	AUTO_FREE char *text = text_of_file("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size");
	return greater(text ? strtoull(text, NULL, 10) : 0, 2 * MIB);
}

static size_t round_up(size_t size, size_t unit)
{
	return (size + unit - 1) / unit * unit;
}

bool buffer_init(struct buffer *buffer, uint64_t size, uint64_t pages, struct error *error)
{
	size_t huge = huge_page_size(), memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	if (size > memory)
		return fail(error, "it needs %" PRIu64 " bytes, and the machine has %zu", size,
			    memory);
	size_t length = round_up(size, huge);
	char *start = mmap(NULL, length + huge, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	if (start == MAP_FAILED)
		return fail(error, "cannot map %" PRIu64 " bytes: %m", size);
	size_t slack = round_up((uintptr_t)start, huge) - (uintptr_t)start;
	if (slack)
		munmap(start, slack);
	munmap(start + slack + length, huge - slack);
	*buffer = (struct buffer){ .start = start + slack, .size = size, .pages = pages };
	/* This fails only on a kernel without huge pages, which buffer_confirm notices. */
	madvise(buffer->start, length, pages == PAGES_SMALL ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
	return true;
}

/* Whether all that is resident of the mapping that holds `address` is on huge pages. */
static bool is_huge(const void *address)
{
	AUTO_FCLOSE FILE *maps = fopen("/proc/self/smaps", "re");
	char line[512];
	bool inside = false;
	for (uintptr_t resident = 0; maps && fgets(line, sizeof line, maps);) {
		char *rest;
		uintptr_t from = strtoull(line, &rest, 16);
		if (*rest == '-')
			inside = from <= (uintptr_t)address &&
				 (uintptr_t)address < strtoull(rest + 1, NULL, 16);
		else if (inside && text_starts_with(line, "Rss:"))
			resident = strtoull(strchr(line, ':') + 1, NULL, 10);
		else if (inside && text_starts_with(line, "AnonHugePages:"))
			return resident && resident == strtoull(strchr(line, ':') + 1, NULL, 10);
	}
	return false;
}

bool buffer_confirm(struct buffer *buffer, struct error *error)
{
	buffer->huge = buffer->pages != PAGES_SMALL && is_huge(buffer->start);
	return buffer->huge || buffer->pages != PAGES_HUGE ||
	       fail(error,
		    "the kernel did not give huge pages: they are off (by --no-thp, or in "
		    "/sys/kernel/mm/transparent_hugepage/enabled), or memory is too fragmented");
}

void buffer_finish(struct buffer *buffer)
{
	if (buffer->start)
		munmap(buffer->start, round_up(buffer->size, huge_page_size()));
}

uint64_t clock_ns(void)
{
	return clock_now();
}

/* A program has one team at a time. */
static struct {
	void (*member)(void *context, uint64_t index);
	void *context;
	uint64_t threads;
	cpu_set_t allowed;
	pthread_barrier_t barrier;
} team;

static void *team_member(void *argument)
{
	uint64_t index = (uintptr_t)argument, seen = 0;
	if (team.threads > 1 && team.threads <= (uint64_t)CPU_COUNT(&team.allowed))
		for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
			if (CPU_ISSET(cpu, &team.allowed) && seen++ == index) {
				cpu_set_t own = { 0 };
				CPU_SET(cpu, &own);
				sched_setaffinity(0, sizeof own, &own);
			}
	team_meet();
	team.member(team.context, index);
	return NULL;
}

bool team_run(uint64_t threads, void (*member)(void *context, uint64_t index), void *context,
	      struct error *error)
{
	AUTO_FREE pthread_t *others = xcalloc(threads, sizeof *others);
	team.member = member;
	team.context = context;
	team.threads = threads;
	sched_getaffinity(0, sizeof team.allowed, &team.allowed);
	pthread_barrier_init(&team.barrier, NULL, threads);
	for (uintptr_t i = 1; i < threads; i++) {
		/* On failure, those that did start wait at the barrier until the program ends. */
		int cause = pthread_create(&others[i], NULL, team_member, (void *)i);
		if (cause)
			return fail(error, "cannot start a thread: %s", strerror(cause));
	}
	team_member(NULL);
	for (uint64_t i = 1; i < threads; i++)
		pthread_join(others[i], NULL);
	return true;
}

void team_meet(void)
{
	if (team.threads > 1)
		pthread_barrier_wait(&team.barrier);
}

/* Cycles a nanosecond, without a counter: dependent additions take one cycle each. */
static double clock_rate(void)
{
	enum { ROUNDS = 1024, TRIES = 16 };
	uint64_t best = UINT64_MAX, sum = 0, step = 1;
	for (int try = 0; try < TRIES; try++) {
		uint64_t start = clock_ns();
		for (int round = 0; round < ROUNDS; round++)
			__asm__ volatile(".rept 64\n" ASM_ADD ".endr"
					 : "+r"(sum)
					 : "r"(step)
					 : "cc");
		best = lesser(best, clock_ns() - start);
	}
	return 64.0 * ROUNDS / (double)best;
}

static const char *pages_of(const struct buffer *buffer)
{
	return buffer->huge ? "huge pages" : "small pages";
}

void say_latency(const struct buffer *buffer, uint64_t lines, uint64_t loads, uint64_t ns)
{
	double each = (double)ns / (double)loads, rate = clock_rate();
	printf("%.2f ns a load, about %.1f cycles at %.2f GHz (%" PRIu64
	       " lines in %zu bytes, %s)\n",
	       each, each * rate, rate, lines, buffer->size, pages_of(buffer));
}

void say_bandwidth(const struct buffer *buffer, const char *form, uint64_t bytes, uint64_t ns)
{
	double speed = (double)bytes / (double)ns, rate = clock_rate();
	printf("%.2f GB/s, about %.2f bytes a cycle at %.2f GHz (%zu bytes, %s, %s)\n", speed,
	       speed / rate, rate, buffer->size, form, pages_of(buffer));
}
