/* Prints the system calls of a million empty regions. A tracer would itself spoil the short cut,
 * by switching at each call, so the linker wraps syscall() instead. */
#include <perfroi.h>
#include <stdio.h>

static long calls;

long __real_syscall(long number, ...);

long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	calls++;
	return __real_syscall(number, a, b, c, d, e, f);
}

int main(void)
{
	for (int i = 0; i < 1000000; i++) {
		PERFROI_BEGIN("empty");
		PERFROI_END("empty");
	}
	printf("%ld\n", calls);
}
