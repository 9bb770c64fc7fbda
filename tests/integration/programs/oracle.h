/* Work whose counts are known exactly, and a main() that picks a scenario by name. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
	do {                                                                                       \
		if (!(condition)) {                                                                \
			fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);            \
			_exit(99);                                                                 \
		}                                                                                  \
	} while (0)

enum { PAGE = 4096 };

static inline volatile char *fresh_pages(size_t count)
{
	void *pages = mmap(NULL, (count + 1) * PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(pages != MAP_FAILED);
	madvise(pages, (count + 1) * PAGE, MADV_NOHUGEPAGE);
	return (volatile char *)pages;
}

/* One page fault for each page. */
static inline __attribute__((always_inline)) void touch(volatile char **next, size_t count)
{
	for (; count; count--, *next += PAGE)
		**next = 1;
}

/* At least one context switch. */
static inline void nap(long microseconds)
{
	struct timespec pause = { microseconds / 1000000, microseconds % 1000000 * 1000 };
	nanosleep(&pause, NULL);
}

static inline long nanoseconds(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Takes the faults of our own code and stack now. A forked child must do so again. */
static __attribute__((noinline, unused)) void settle_in(void)
{
	extern const char __executable_start[], etext[];
	volatile char stack[16384];
	for (const volatile char *code = __executable_start; code < etext; code += PAGE)
		(void)*code;
	for (size_t i = 0; i < sizeof stack; i += 512)
		stack[i] = 0;
}

struct scenario {
	const char *name;
	void (*play)(long number);
};

/* PROGRAM SCENARIO [NUMBER] */
#define PLAY(...)                                                                                  \
	int main(int argc, char **argv)                                                            \
	{                                                                                          \
		static const struct scenario scenarios[] = { __VA_ARGS__ };                        \
		settle_in();                                                                       \
		for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++)      \
			if (!strcmp(argv[1], scenarios[i].name)) {                                 \
				scenarios[i].play(argc > 2 ? strtol(argv[2], NULL, 10) : 0);       \
				return 0;                                                          \
			}                                                                          \
		return 98;                                                                         \
	}
#define SCENARIO(name) { #name, name }
