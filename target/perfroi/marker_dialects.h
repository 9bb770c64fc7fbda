/* The markers of other simulators. Some are illegal on hardware: none runs unless it is chosen. */
#ifndef PERFROI_MARKER_DIALECTS_H
#define PERFROI_MARKER_DIALECTS_H

#include <stddef.h>
#include <stdint.h>

#include "linkage.h"

enum {
	PERFROI_GEM5 = 1 << 0,
	PERFROI_GEM5_WORK = 1 << 1,
	PERFROI_GEM5_ADDRESS = 1 << 2,
	PERFROI_SNIPER = 1 << 3,
	PERFROI_SNIPER_NAMES = 1 << 4,
	PERFROI_ZSIM = 1 << 5,
	PERFROI_SCARAB = 1 << 6,
	PERFROI_SDE = 1 << 7,
	PERFROI_SIMICS = 1 << 8,
	PERFROI_VALGRIND = 1 << 9,
	PERFROI_NEMU = 1 << 10,
	/* These have one global switch, which only the outermost region throws. */
	PERFROI_SWITCHES = PERFROI_SNIPER | PERFROI_ZSIM | PERFROI_SCARAB | PERFROI_SDE |
			   PERFROI_SIMICS | PERFROI_NEMU,
	PERFROI_ANY_GEM5 = PERFROI_GEM5 | PERFROI_GEM5_WORK | PERFROI_GEM5_ADDRESS
};

enum {
	PERFROI_GEM5_DUMP_AND_RESET = 0x42,
	PERFROI_GEM5_WORK_BEGIN = 0x5a,
	PERFROI_GEM5_WORK_END = 0x5b,
	PERFROI_GEM5_WORK_IDS = 16, /* a higher one is fatal in gem5's default configuration */
	PERFROI_SNIPER_START = 1,
	PERFROI_SNIPER_STOP = 2,
	PERFROI_SNIPER_NAMED_MARKER = 13
};

/* Every architecture has PERFROI_GEM5_CALL; the rest only where PERFROI_DIALECTS_HERE says. */
#if defined(__x86_64__) && defined(__LP64__)

#define PERFROI_DIALECTS_HERE (~PERFROI_NEMU)
#define PERFROI_GEM5_DEFAULT_BASE 0xffff0000
#define PERFROI_GEM5_CALL(function, first, second)                                                 \
	__asm__ __volatile__(".byte 0x0f, 0x04, %c0, 0"                                            \
			     :                                                                     \
			     : "n"(function), "D"(first), "S"(second)                              \
			     : "rax", "memory")

PERFROI_INLINE void perfroi_gem5_load(uintptr_t address, uint64_t first, uint64_t second)
{
	__asm__ __volatile__("{movq (%0), %0|mov %0, [%0]}"
			     : "+a"(address)
			     : "D"(first), "S"(second)
			     : "memory");
}

PERFROI_INLINE void perfroi_sniper(uint64_t command, uint64_t first, uint64_t second)
{
	__asm__ __volatile__(".byte 0x66, 0x87, 0xdb"
			     : "+a"(command), "+b"(first)
			     : "c"(second)
			     : "memory");
}

/* Valgrind reads six words, and runs the sequence as one instruction. */
PERFROI_INLINE void perfroi_valgrind(const volatile uint64_t *words)
{
	uint64_t result = 0;
	__asm__ __volatile__(".long 0x03c7c148, 0x0dc7c148, 0x3dc7c148, 0x33c7c148\n\t"
			     ".byte 0x48, 0x87, 0xdb"
			     : "+d"(result)
			     : "a"(words)
			     : "rbx", "cc", "memory");
}

PERFROI_INLINE void perfroi_xchg_rcx(uint64_t code)
{
	__asm__ __volatile__(".byte 0x48, 0x87, 0xc9" : "+c"(code) : : "memory");
}

PERFROI_INLINE void perfroi_throw_own_switches(unsigned dialects, int on)
{
	uint32_t leaf = on ? 0x14711 : 0x24711;
	if (dialects & PERFROI_ZSIM)
		perfroi_xchg_rcx(on ? 1025 : 1026);
	if (dialects & PERFROI_SCARAB)
		perfroi_xchg_rcx(on ? 1 : 2);
	if ((dialects & PERFROI_SDE) && on)
		__asm__ __volatile__(".byte 0xbb, 0x11, 1, 0, 0, 0x64, 0x67, 0x90"
				     :
				     :
				     : "rbx", "memory");
	if ((dialects & PERFROI_SDE) && !on)
		__asm__ __volatile__(".byte 0xbb, 0x22, 2, 0, 0, 0x64, 0x67, 0x90"
				     :
				     :
				     : "rbx", "memory");
	if (dialects & PERFROI_SIMICS)
		__asm__ __volatile__("cpuid" : "+a"(leaf) : : "rbx", "rcx", "rdx", "memory");
}

#elif defined(__aarch64__)

#define PERFROI_DIALECTS_HERE (~(PERFROI_ZSIM | PERFROI_SCARAB | PERFROI_SDE | PERFROI_NEMU))
#define PERFROI_GEM5_DEFAULT_BASE 0x10010000
#define PERFROI_GEM5_CALL(function, first, second)                                                 \
	__asm__ __volatile__("mov x0, %1\n\tmov x1, %2\n\t.inst 0xff000110 | %c0 << 16"            \
			     :                                                                     \
			     : "n"(function), "r"(first), "r"(second)                              \
			     : "x0", "x1", "memory")

PERFROI_INLINE void perfroi_gem5_load(uintptr_t address, uint64_t first, uint64_t second)
{
	__asm__ __volatile__("mov x0, %1\n\tmov x1, %2\n\tldr x0, [%0]"
			     :
			     : "r"(address), "r"(first), "r"(second)
			     : "x0", "x1", "memory");
}

PERFROI_INLINE void perfroi_sniper(uint64_t command, uint64_t first, uint64_t second)
{
	__asm__ __volatile__("mov x1, %0\n\tmov x2, %1\n\tmov x3, %2\n\t.inst 0xb3400000"
			     :
			     : "r"(command), "r"(first), "r"(second)
			     : "x0", "x1", "x2", "x3", "memory");
}

PERFROI_INLINE void perfroi_valgrind(const volatile uint64_t *words)
{
	__asm__ __volatile__("mov x3, #0\n\tmov x4, %0\n\t"
			     "ror x12, x12, #3\n\tror x12, x12, #13\n\t"
			     "ror x12, x12, #51\n\tror x12, x12, #61\n\torr x10, x10, x10"
			     :
			     : "r"(words)
			     : "x3", "x4", "cc", "memory");
}

PERFROI_INLINE void perfroi_throw_own_switches(unsigned dialects, int on)
{
	if ((dialects & PERFROI_SIMICS) && on)
		__asm__ __volatile__("orr x1, x1, x1" : : : "memory");
	if ((dialects & PERFROI_SIMICS) && !on)
		__asm__ __volatile__("orr x2, x2, x2" : : : "memory");
}

#elif defined(__riscv) && __riscv_xlen == 64

#define PERFROI_DIALECTS_HERE (PERFROI_GEM5 | PERFROI_GEM5_WORK | PERFROI_SIMICS | PERFROI_NEMU)
#define PERFROI_GEM5_CALL(function, first, second)                                                 \
	__asm__ __volatile__("mv a0, %1\n\tmv a1, %2\n\t.4byte 0x7b | %0 << 25"                    \
			     :                                                                     \
			     : "n"(function), "r"(first), "r"(second)                              \
			     : "a0", "a1", "memory")

/* NEMU has no end marker: any other code makes it exit. */
PERFROI_INLINE void perfroi_throw_own_switches(unsigned dialects, int on)
{
	if ((dialects & PERFROI_SIMICS) && on)
		__asm__ __volatile__("srai zero, zero, 1" : : : "memory");
	if ((dialects & PERFROI_SIMICS) && !on)
		__asm__ __volatile__("srai zero, zero, 2" : : : "memory");
	if ((dialects & PERFROI_NEMU) && on)
		__asm__ __volatile__("li a0, 0x100\n\t.4byte 0x6b\n\tli a0, 0x101\n\t.4byte 0x6b"
				     :
				     :
				     : "a0", "memory");
}

#else

#define PERFROI_DIALECTS_HERE 0
#define PERFROI_GEM5_CALL(function, first, second) ((void)(first), (void)(second))
#define perfroi_throw_own_switches(dialects, on) ((void)(dialects), (void)(on))

#endif

#ifndef PERFROI_GEM5_DEFAULT_BASE
#define PERFROI_GEM5_DEFAULT_BASE 0
#define perfroi_gem5_load(address, first, second) ((void)(address))
#define perfroi_sniper(command, first, second) ((void)(first), (void)(second))
#define perfroi_valgrind(words) ((void)(words))
#endif

/* The physical address of gem5's magic range, if a configuration has moved it. */
#ifndef PERFROI_GEM5_BASE
#define PERFROI_GEM5_BASE PERFROI_GEM5_DEFAULT_BASE
#endif

/* `range` is where gem5's magic range is mapped, in address mode. */
#define PERFROI_GEM5_OPERATION(dialects, range, function, first, second)                           \
	do {                                                                                       \
		if ((dialects) & PERFROI_GEM5_ADDRESS)                                             \
			perfroi_gem5_load((range) + ((function) << 8), first, second);             \
		else                                                                               \
			PERFROI_GEM5_CALL(function, first, second);                                \
	} while (0)

PERFROI_INLINE void perfroi_gem5_dump(unsigned dialects, uintptr_t range)
{
	uint64_t zero = 0;
	if (dialects & PERFROI_GEM5)
		PERFROI_GEM5_OPERATION(dialects, range, PERFROI_GEM5_DUMP_AND_RESET, zero, zero);
}

PERFROI_INLINE void perfroi_gem5_work(unsigned dialects, uintptr_t range, int begin, uint64_t id,
				      uint64_t thread)
{
	if (!(dialects & PERFROI_GEM5_WORK) || id >= PERFROI_GEM5_WORK_IDS)
		return;
	if (begin)
		PERFROI_GEM5_OPERATION(dialects, range, PERFROI_GEM5_WORK_BEGIN, id, thread);
	else
		PERFROI_GEM5_OPERATION(dialects, range, PERFROI_GEM5_WORK_END, id, thread);
}

PERFROI_INLINE void perfroi_throw_switches(unsigned dialects, int on)
{
	if (dialects & PERFROI_SNIPER)
		perfroi_sniper(on ? PERFROI_SNIPER_START : PERFROI_SNIPER_STOP, 0, 0);
	perfroi_throw_own_switches(dialects, on);
}

#endif
