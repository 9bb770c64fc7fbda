/* tidy: --target=riscv64 -ffreestanding -DPERFROI_COUNT */
/* Regions on QEMU's bare `virt` board, and their report on its UART. */
#include <perfroi.h>

#include "sim_spin.h"

__asm__(".section .init, \"ax\"\n.globl _start\n_start: li sp, 0x80100000\ncall run\n.text");

static void put(char c)
{
	*(volatile char *)0x10000000 = c;
}

/* NOLINTBEGIN(bugprone-branch-clone): without libc, a literal is a name like any other */
void run(void)
{
	PERFROI_ENABLE("solve");
	for (int i = 0; i < 10; i++) {
		PERFROI_BEGIN("a/b");
		SPIN(1);
		PERFROI_END("a/b");
	}
	PERFROI_WORK(12);
	PERFROI_DISABLE("solve");
	PERFROI_END("stray");
	perfroi_print(put);
	*(volatile int *)0x100000 = 0x5555; /* power off */
}
/* NOLINTEND(bugprone-branch-clone) */
