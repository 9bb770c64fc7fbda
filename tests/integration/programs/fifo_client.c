/* A program that knows only perf's FIFOs: fifo_client HABIT [CTL ACK]. Its region writes a byte
 * every 4 KiB of a fresh 32 MiB mapping, and then walks it again. */
#include <fcntl.h>

#include "oracle.h"

enum { PAGES = 8192 };

static const struct habit {
	const char *name, *enable, *disable;
	size_t extra;	 /* 1 sends the final NUL too */
	size_t ack_size; /* 0 never reads one */
	int ctl_access, ack_access;
	const char *ctl_variable, *ack_variable;
} habits[] = {
	{ "arguments", "enable\n", "disable\n", 1, 5, O_WRONLY, O_RDONLY, NULL, NULL },
	{ "php", "enable\n", "disable\n", 0, 4, O_WRONLY, O_RDONLY, "PERF_STAT_CTL_FIFO",
	  "PERF_STAT_ACK_FIFO" },
	{ "descriptors", "enable", "disable", 0, 5, -1, -1, "PERF_CTL_FD", "PERF_ACK_FD" },
	{ "nul", "enable", "disable", 1, 5, O_RDWR, O_RDWR, "PERF_CTL_FIFO", "PERF_ACK_FIFO" },
	{ "deaf", "enable", "disable", 0, 0, O_WRONLY, O_RDONLY, "PERF_CTL", "PERF_ACK" },
};

static int find(const char *variable, const char *argument, int access)
{
	const char *value = variable ? getenv(variable) : argument;
	CHECK(value);
	return access < 0 ? (int)strtol(value, NULL, 10) : open(value, access);
}

static void send_verb(const struct habit *habit, int ctl, int ack, const char *verb)
{
	char reply[8] = "";
	CHECK(write(ctl, verb, strlen(verb) + habit->extra) > 0);
	while (habit->ack_size && !memchr(reply, '\n', sizeof reply))
		CHECK(read(ack, reply, habit->ack_size) > 0);
	CHECK(habit->ack_size != 5 || !strcmp(reply, "ack\n"));
}

int main(int argc, char **argv)
{
	const struct habit *habit = habits;
	while (strcmp(habit->name, argv[1]) != 0)
		habit++;
	int ctl = find(habit->ctl_variable, argv[argc - 2], habit->ctl_access);
	int ack = find(habit->ack_variable, argv[argc - 1], habit->ack_access);
	volatile char *memory = mmap(NULL, (size_t)PAGES * PAGE, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise((void *)memory, (size_t)PAGES * PAGE, MADV_HUGEPAGE); /* which --no-thp overrules */
	settle_in();
	send_verb(habit, ctl, ack, habit->disable);
	send_verb(habit, ctl, ack, habit->enable);
	for (int walk = 0; walk < 2; walk++) {
		volatile char *next = memory;
		touch(&next, PAGES);
	}
	send_verb(habit, ctl, ack, habit->disable);
}
