/* The markers that every mark carries, which do nothing on hardware (see perfroi_marker.h). */
#ifndef PERFROI_MARKER_NOOPS_H
#define PERFROI_MARKER_NOOPS_H

#include <perfroi_marker.h>
#include <stddef.h>
#include <stdint.h>

#include "linkage.h"

/* The length of a name that ends at a NUL. */
#define PERFROI_TERMINATED ((size_t)-1)

#define PERFROI_QUOTE(text) #text
#define PERFROI_TEXT(macro) PERFROI_QUOTE(macro)

/* Templates, in which operand `id` is the marker's id. gem5 zeroes the register of an xchg. */
#if defined(__x86_64__) && defined(__LP64__)
#define PERFROI_ASM_MARKER(side)                                                                   \
	".long " PERFROI_TEXT(PERFROI_X86_##side) ", " PERFROI_TEXT(                               \
		PERFROI_X86_ID_BASE) "+%c[id]\n\t"
#define PERFROI_ASM_LOAD(at) "{cmpb $0, (%[" at "])|cmp byte ptr [%[" at "]], 0}\n\t"
#define PERFROI_ASM_STORE "{movq %[units], %[slot]|mov %[slot], %[units]}"
#define PERFROI_ASM_START ".byte 0x4d, 0x87, 0xd2"
#define PERFROI_ASM_STOP ".byte 0x4d, 0x87, 0xdb"
#define PERFROI_START_CLOBBERS "memory", "cc", "r10"
#define PERFROI_STOP_CLOBBERS "memory", "r11"
#elif defined(__aarch64__)
#define PERFROI_ASM_MARKER(side)                                                                   \
	".inst " PERFROI_TEXT(PERFROI_ARM64_##side) "+(%c[id]<<" PERFROI_TEXT(                     \
		PERFROI_ARM64_ID_SHIFT) ")\n\t"
#define PERFROI_ASM_LOAD(at) "ldrb wzr, [%[" at "]]\n\t"
#define PERFROI_ASM_STORE "str %[units], %[slot]"
#elif defined(__riscv) && __riscv_xlen == 64
#define PERFROI_ASM_MARKER(side)                                                                   \
	".4byte " PERFROI_TEXT(PERFROI_RISCV_##side) "+(%[id]<<" PERFROI_TEXT(                     \
		PERFROI_RISCV_ID_SHIFT) ")\n\t"
#define PERFROI_ASM_LOAD(at) "lbu zero, 0(%[" at "])\n\t"
#define PERFROI_ASM_STORE "sd %[units], %[slot]"
#else
#define PERFROI_ASM_MARKER(side) ""
#define PERFROI_ASM_LOAD(at) ""
#define PERFROI_ASM_STORE ""
#endif

#ifndef PERFROI_ASM_START
#define PERFROI_ASM_START ""
#define PERFROI_ASM_STOP ""
#define PERFROI_START_CLOBBERS "memory", "cc"
#define PERFROI_STOP_CLOBBERS "memory"
#endif

/* A macro, since an id must be a constant even without optimisation. */
#define PERFROI_NAMED_MARKER(side, base, name, length, tail, ...)                                  \
	do {                                                                                       \
		if ((length) == PERFROI_TERMINATED)                                                \
			__asm__ __volatile__(PERFROI_ASM_MARKER(side) PERFROI_ASM_LOAD("first")    \
						     tail                                          \
					     :                                                     \
					     : [id] "n"(base), [first] "r"(name)                   \
					     : __VA_ARGS__);                                       \
		else                                                                               \
			__asm__ __volatile__(                                                      \
				PERFROI_ASM_MARKER(side) PERFROI_ASM_LOAD("first")                 \
					PERFROI_ASM_LOAD("last") tail                              \
				:                                                                  \
				: [id] "n"((base) | PERFROI_ID_COUNTED), [first] "r"(name),        \
				  [last] "r"((name) + (length) - 1)                                \
				: __VA_ARGS__);                                                    \
	} while (0)

PERFROI_INLINE void perfroi_marker_begin(const char *name, size_t length, int process)
{
	if (process)
		PERFROI_NAMED_MARKER(BEGIN, PERFROI_ID_BEGIN | PERFROI_ID_PROCESS, name, length,
				     PERFROI_ASM_START, PERFROI_START_CLOBBERS);
	else
		PERFROI_NAMED_MARKER(BEGIN, PERFROI_ID_BEGIN, name, length, "", "memory", "cc");
}

/* The name has a marker of its own, so that making its address falls outside the region. */
PERFROI_INLINE void perfroi_marker_end(const char *name, size_t length, int process)
{
	if (process) {
		__asm__ __volatile__(PERFROI_ASM_MARKER(END) PERFROI_ASM_STOP
				     :
				     : [id] "n"(PERFROI_ID_STOP | PERFROI_ID_PROCESS)
				     : PERFROI_STOP_CLOBBERS);
		PERFROI_NAMED_MARKER(END, PERFROI_ID_NAME | PERFROI_ID_PROCESS, name, length, "",
				     "memory", "cc");
	} else {
		__asm__ __volatile__(PERFROI_ASM_MARKER(END)
				     :
				     : [id] "n"(PERFROI_ID_STOP)
				     : "memory");
		PERFROI_NAMED_MARKER(END, PERFROI_ID_NAME, name, length, "", "memory", "cc");
	}
}

PERFROI_INLINE void perfroi_marker_work(uint64_t units)
{
	uint64_t slot;
	__asm__ __volatile__(PERFROI_ASM_MARKER(BEGIN) PERFROI_ASM_STORE
			     : [slot] "=m"(slot)
			     : [id] "n"(PERFROI_ID_WORK), [units] "r"(units));
}

#endif
