/* As a preloaded library, makes CPUs 0 and 1 two kinds of core: the PMU of type 100 + N counts page
 * faults on CPU N, whatever the event. As a program, it takes 300 faults on one and 500 on the
 * other. */
#ifdef LIBRARY

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

long syscall(long number, ...)
{
	static long (*real)(long, ...);
	struct perf_event_attr attr;
	long words[6];
	va_list arguments;
	va_start(arguments, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	if (number == SYS_perf_event_open) {
		attr = *(struct perf_event_attr *)words[0];
		long kind = (attr.type ?: (long)(attr.config >> 32)) - 100;
		if (kind == 0 || kind == 1) {
			attr.type = PERF_TYPE_SOFTWARE;
			attr.config = PERF_COUNT_SW_PAGE_FAULTS;
			words[0] = (long)&attr;
			words[2] = kind;
		}
	}
	real = real ?: dlsym(RTLD_NEXT, "syscall");
	return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

#else

#include <perfroi.h>
#include <sched.h>

#include "oracle.h"

static void touch_on(int cpu, volatile char **pages, size_t count)
{
	cpu_set_t set;
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	CHECK(!sched_setaffinity(0, sizeof set, &set));
	PERFROI_BEGIN(cpu ? "little" : "big");
	touch(pages, count);
	PERFROI_END(cpu ? "little" : "big");
}

int main(void)
{
	volatile char *pages = fresh_pages(800);
	settle_in();
	touch_on(0, &pages, 0);
	PERFROI_ENABLE("process");
	PERFROI_BEGIN("thread");
	touch_on(0, &pages, 300);
	touch_on(1, &pages, 500);
	PERFROI_END("thread");
	PERFROI_DISABLE("process");
}

#endif
