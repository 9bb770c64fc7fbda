/* Preloaded, it makes every counter that is read through the kernel wrong in the way that $FAULT
 * names. */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct group_values {
	uint64_t count, enabled, running, values[];
};

static uint64_t distort(const char *fault, uint64_t value, size_t place)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	if (!strcmp(fault, "dead"))
		return 0;
	if (!strcmp(fault, "one-percent"))
		return value + value / 100;
	if (!strcmp(fault, "tenfold"))
		return value * 10;
	if (!strcmp(fault, "saturating"))
		return (uint64_t)(sqrt((double)value) * 2000);
	if (!strcmp(fault, "third-place"))
		return place == 2 ? value + value / 10 : value;
	if (!strcmp(fault, "never-stops"))
		return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
	return value;
}

long syscall(long number, ...)
{
	static long (*real)(long, ...);
	static const char *fault;
	long words[6];
	uint64_t id;
	va_list arguments;
	if (!real) {
		real = dlsym(RTLD_NEXT, "syscall");
		fault = getenv("FAULT");
	}
	va_start(arguments, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	long size = real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
	if (fault && number == SYS_read && size > 0 &&
	    !ioctl((int)words[0], PERF_EVENT_IOC_ID, &id)) {
		struct group_values *group = (struct group_values *)words[1];
		for (size_t place = 0; place < group->count; place++)
			group->values[place] = distort(fault, group->values[place], place);
	}
	return size;
}

ssize_t read(int fd, void *buffer, size_t size)
{
	return syscall(SYS_read, fd, buffer, size);
}
