#include "copy_kernels.h"

#include <stdlib.h>
#include <string.h>

#include "assembly.h"

/* Users choose the alignment, and a misaligned word must stay one access. */
#define MISALIGNED __attribute__((no_sanitize("alignment")))

static void none(char *to, const char *from, size_t bytes)
{
	(void)to, (void)from, (void)bytes;
}

#ifdef __x86_64__
static void rep_movsb(char *to, const char *from, size_t bytes)
{
	__asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
}

static void rep_movsq(char *to, const char *from, size_t bytes)
{
	size_t words = bytes / 8;
	__asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
}
#endif

#define ALTERNATING(i) ASM_LOAD(a, 8 * (i)) ASM_STORE(a, 8 * (i))
#define PAIRED(i)                                                                                  \
	ASM_LOAD(a, 16 * (i))                                                                      \
	ASM_LOAD(b, 16 * (i) + 8) ASM_STORE(a, 16 * (i)) ASM_STORE(b, 16 * (i) + 8)

/* Aligned, so that where a loop happens to lie does not decide the comparison. */
#define ASM_LOOP(name, words, body)                                                                \
	static __attribute__((aligned(64))) void name(char *to, const char *from, size_t bytes)    \
	{                                                                                          \
		uint64_t a, b;                                                                     \
		__asm__ volatile("1:\n" body ASM_AGAIN(8 * words)                                  \
				 : [to] "+&r"(to), [from] "+&r"(from), [a] "=&r"(a), [b] "=&r"(b)  \
				 : [end] "r"(from + bytes)                                         \
				 : "cc", "memory");                                                \
	}

ASM_LOOP(asm_1, 1, TIMES_1(ALTERNATING, 0))
ASM_LOOP(asm_2, 2, TIMES_2(ALTERNATING, 0))
ASM_LOOP(asm_4, 4, TIMES_4(ALTERNATING, 0))
ASM_LOOP(asm_8, 8, TIMES_8(ALTERNATING, 0))
ASM_LOOP(paired_2, 2, TIMES_1(PAIRED, 0))
ASM_LOOP(paired_4, 4, TIMES_2(PAIRED, 0))
ASM_LOOP(paired_8, 8, TIMES_4(PAIRED, 0))

/* Volatile words cannot become vectors or a call of memcpy, and the pragma forbids unrolling. */
#define C_WORD(i) target[i] = source[i];
#define C_LOOP(words)                                                                              \
	static __attribute__((aligned(64))) MISALIGNED void c_##words(char *to, const char *from,  \
								      size_t bytes)                \
	{                                                                                          \
		volatile uint64_t *target = (void *)to;                                            \
		const volatile uint64_t *source = (const void *)from, *end = source + bytes / 8;   \
		_Pragma("GCC unroll 1") for (; source != end; source += words, target += words)    \
		{                                                                                  \
			TIMES_##words(C_WORD, 0)                                                   \
		}                                                                                  \
	}

C_LOOP(1)
C_LOOP(2)
C_LOOP(4)
C_LOOP(8)

static void libc_memcpy(char *to, const char *from, size_t bytes)
{
	memcpy(to, from, bytes);
}

void copy_remainder(char *to, const char *from, size_t bytes)
{
	size_t done = bytes / 8 * 8;
	for (c_1(to, from, done); done < bytes; done++)
		((volatile char *)to)[done] = from[done];
}

void copy_kernels_init(struct copy_kernels *kernels, const char *vector)
{
	static const struct copy_kernel always[] = {
		{ "none", none, 1, .idle = true },
#ifdef __x86_64__
		{ "rep-movsb", rep_movsb, 1 },
		{ "rep-movsq", rep_movsq, 8 },
#endif
		{ "asm-1", asm_1, 8 },
		{ "asm-2", asm_2, 16 },
		{ "asm-4", asm_4, 32 },
		{ "asm-8", asm_8, 64 },
		{ "paired-2", paired_2, 16 },
		{ "paired-4", paired_4, 32 },
		{ "paired-8", paired_8, 64 },
		{ "c-1", c_1, 8 },
		{ "c-2", c_2, 16 },
		{ "c-4", c_4, 32 },
		{ "c-8", c_8, 64 },
		{ "memcpy", libc_memcpy, 1 },
	};
	for (size_t i = 0; i < LENGTH(always); i++)
		*APPEND(*kernels) = always[i];
	const struct vector_form *form = vector_find(vector, VECTOR_COPY);
	if (form)
		*APPEND(*kernels) = (struct copy_kernel){ "vector", form->copy, form->granule };
	if (form && form->copy_stream)
		*APPEND(*kernels) = (struct copy_kernel){ "non-temporal", form->copy_stream,
							  form->granule, .aligned = true };
}

void copy_kernels_finish(struct copy_kernels *kernels)
{
	free(kernels->items);
}
