/* Marks at every distance from the end of a page, where QEMU ends its blocks; and x86's `rep`. */
#include <perfroi.h>

#include "sim_spin.h"

#ifdef __x86_64__
#define JUMP "jmp"
#define STEP "1"
#elif defined(__aarch64__)
#define JUMP "b"
#define STEP "4"
#else
#define JUMP "j"
#define STEP "2"
#endif

#define AT(k)                                                                                      \
	__asm__ volatile(JUMP " 1f\n.balign 4096\n.skip 4096 - (" #k ") * " STEP "\n1:");          \
	PERFROI_ENABLE("edge");                                                                    \
	SPIN(1);                                                                                   \
	PERFROI_WORK(3);                                                                           \
	PERFROI_DISABLE("edge");
#define AT4(k) AT(k) AT((k) + 1) AT((k) + 2) AT((k) + 3)
#define AT16(k) AT4(k) AT4((k) + 4) AT4((k) + 8) AT4((k) + 12)
#define EDGE(k)                                                                                    \
	static __attribute__((noinline)) void edges_##k(void)                                      \
	{                                                                                          \
		AT16(k)                                                                            \
	}
EDGE(0);
EDGE(16);
EDGE(32);
EDGE(48);
EDGE(64);
EDGE(80);

int main(void)
{
	edges_0(), edges_16(), edges_32(), edges_48(), edges_64(), edges_80();
#ifdef __x86_64__
	static char bytes[5000];
	PERFROI_BEGIN("rep");
	__asm__ volatile(
		"mov $10, %%edx\n1: lea %0, %%rdi\nmov $5000, %%ecx\nrep stosb\ndec %%edx\njnz 1b"
		: "=m"(bytes)
		:
		: "rcx", "rdx", "rdi", "cc");
	PERFROI_END("rep");
#endif
	return 0;
}
