/* A program that knows only perf's FIFOs and the xchg markers. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "sim_spin.h"

static void tell(int control, int ack, const char *verb)
{
	char reply[5];
	if (write(control, verb, strlen(verb)) < 0 || read(ack, reply, sizeof reply) < 4)
		_exit(3);
}

int main(int argc, char **argv)
{
	int control = open(argv[argc - 2], O_WRONLY), ack = open(argv[argc - 1], O_RDONLY);
	for (int i = 0; i < 3; i++) {
		tell(control, ack, "enable\n");
		__asm__ volatile("xchgq %r10, %r10");
		SPIN(1);
		__asm__ volatile("xchgq %r10, %r10");
		SPIN(1);
		__asm__ volatile("xchgq %r11, %r11");
		tell(control, ack, "disable\n");
	}
	return 0;
}
