#include "vector.h"

#if __STDC_HOSTED__
#include <sys/auxv.h>
#endif

/* Stores and copies are volatile, so that the compiler keeps each one and its width. STORE_PAIR and
 * STREAM_PAIR put two vectors side by side, as arm64's non-temporal store demands. */
#define STORE_PAIR(to, a, b) ((to)[0] = (a), (to)[1] = (b))
#define STORE_DONE() ((void)0)

/* A volatile load could not be part of its addition, so the `asm` is what keeps each pass. */
#define READ_LOOP(name, type, attributes)                                                          \
	static attributes uint64_t name(const char *start, size_t bytes, uint64_t passes)          \
	{                                                                                          \
		type a = { 0 }, b = a, c = a, d = a, e = a, f = a, g = a, h = a;                   \
		while (passes--)                                                                   \
			for (const type *at = (const void *)start;                                 \
			     (const char *)at < start + bytes; at += 8) {                          \
				a += at[0], b += at[1], c += at[2], d += at[3];                    \
				KEEP(a, b, c, d);                                                  \
				e += at[4], f += at[5], g += at[6], h += at[7];                    \
				KEEP(e, f, g, h);                                                  \
			}                                                                          \
		union {                                                                            \
			type all;                                                                  \
			uint64_t words[sizeof(type) / 8];                                          \
		} lanes = { a + b + c + d + e + f + g + h };                                       \
		uint64_t sum = 0;                                                                  \
		for (size_t i = 0; i < sizeof(type) / 8; i++)                                      \
			sum += lanes.words[i];                                                     \
		return sum;                                                                        \
	}
#define KEEP(a, b, c, d)                                                                           \
	__asm__ volatile("" : IN_VECTOR(a), IN_VECTOR(b), IN_VECTOR(c), IN_VECTOR(d) : : "memory")

#define WRITE_LOOP(name, type, attributes, how)                                                    \
	static attributes void name(char *start, size_t bytes, uint64_t passes)                    \
	{                                                                                          \
		for (type value = { 0 }; passes--;) {                                              \
			value += 1;                                                                \
			for (volatile type *at = (void *)start;                                    \
			     (volatile char *)at < start + bytes; at += 8) {                       \
				how##_PAIR(at, value, value);                                      \
				how##_PAIR(at + 2, value, value);                                  \
				how##_PAIR(at + 4, value, value);                                  \
				how##_PAIR(at + 6, value, value);                                  \
			}                                                                          \
		}                                                                                  \
		how##_DONE();                                                                      \
	}

#define COPY_LOOP(name, type, attributes, how)                                                     \
	static attributes void name(char *to, const char *from, size_t bytes)                      \
	{                                                                                          \
		typedef type loose __attribute__((aligned(1)));                                    \
		for (size_t i = 0; i < bytes; i += 2 * sizeof(type)) {                             \
			const volatile loose *source = (const void *)(from + i);                   \
			volatile loose *target = (void *)(to + i);                                 \
			type a = source[0], b = source[1];                                         \
			how##_PAIR(target, a, b);                                                  \
		}                                                                                  \
		how##_DONE();                                                                      \
	}

#define ALL_LOOPS(form, width, attributes)                                                         \
	typedef uint64_t form##_vector __attribute__((vector_size(width), may_alias));             \
	READ_LOOP(form##_read, form##_vector, attributes)                                          \
	WRITE_LOOP(form##_write, form##_vector, attributes, STORE)                                 \
	WRITE_LOOP(form##_write_stream, form##_vector, attributes, STREAM)                         \
	COPY_LOOP(form##_copy, form##_vector, attributes, STORE)                                   \
	COPY_LOOP(form##_copy_stream, form##_vector, attributes, STREAM)

#define FORM(form, present)                                                                        \
	{ #form,       present,	     2 * sizeof(form##_vector), form##_copy, form##_copy_stream,   \
	  form##_read, form##_write, form##_write_stream }

#if defined(__x86_64__)

#define IN_VECTOR(value) "+x"(value)
#define STREAM_WITH(instruction, to, a, b)                                                         \
	__asm__ volatile(instruction " %2, %0\n" instruction " %3, %1"                             \
			 : "=m"((to)[0]), "=m"((to)[1])                                            \
			 : "x"(a), "x"(b))
#define STREAM_DONE() __asm__ volatile("sfence" ::: "memory")

#define STREAM_PAIR(to, a, b) STREAM_WITH("movntdq", to, a, b)
ALL_LOOPS(sse2, 16, )
#undef STREAM_PAIR
#define STREAM_PAIR(to, a, b) STREAM_WITH("vmovntdq", to, a, b)
ALL_LOOPS(avx2, 32, __attribute__((target("avx2"))))
ALL_LOOPS(avx512, 64, __attribute__((target("avx512f"))))

static bool has_avx2(void)
{
	return __builtin_cpu_supports("avx2");
}

static bool has_avx512(void)
{
	return __builtin_cpu_supports("avx512f");
}

static const struct vector_form forms[] = {
	FORM(avx512, has_avx512),
	FORM(avx2, has_avx2),
	FORM(sse2, NULL),
};

#elif defined(__aarch64__)

#define IN_VECTOR(value) "+w"(value)
#define STREAM_PAIR(to, a, b)                                                                      \
	__asm__ volatile("stnp %q1, %q2, [%0]" : : "r"(to), "w"(a), "w"(b) : "memory")
#define STREAM_DONE() __asm__ volatile("dmb ishst" ::: "memory")

ALL_LOOPS(neon, 16, )

#define SVE_COPY(name, load, store, done)                                                          \
	static void name(char *to, const char *from, size_t bytes)                                 \
	{                                                                                          \
		size_t i = 0;                                                                      \
		__asm__ volatile(".arch_extension sve\n whilelo p0.b, xzr, %3\n"                   \
				 "1: " load " z0.b, p0/z, [%2, %0]\n" store                        \
				 " z0.b, p0, [%1, %0]\n"                                           \
				 "incb %0\n whilelo p0.b, %0, %3\n b.mi 1b"                        \
				 : "+&r"(i)                                                        \
				 : "r"(to), "r"(from), "r"(bytes)                                  \
				 : "v0", "p0", "cc", "memory");                                    \
		done();                                                                            \
	}
SVE_COPY(sve_copy, "ld1b", "st1b", STORE_DONE)
SVE_COPY(sve_copy_stream, "ld1b", "stnt1b", STREAM_DONE)

static bool has_sve(void)
{
	return getauxval(AT_HWCAP) & HWCAP_SVE;
}

static const struct vector_form forms[] = {
	{ "sve", has_sve, 1, sve_copy, sve_copy_stream },
	FORM(neon, NULL),
};

#else

#define IN_VECTOR(value) "+r"(value)
READ_LOOP(scalar_read, uint64_t, )
WRITE_LOOP(scalar_write, uint64_t, , STORE)

#if __STDC_HOSTED__
#ifdef __riscv_vector
#define RVV_CLOBBERS , "vl", "vtype", "v8", "v9", "v10", "v11", "v12", "v13", "v14", "v15"
#else
#define RVV_CLOBBERS /* the compiler neither knows these registers nor uses them */
#endif

/* Assemblers that are still in use lack the V extension, so its instructions are spelled out. */
static void rvv_copy(char *to, const char *from, size_t bytes)
{
	for (size_t done; bytes; to += done, from += done, bytes -= done)
		__asm__ volatile(".insn i 0x57, 7, %0, %3, 0xc3\n" /* vsetvli e8, m8, ta, ma */
				 ".insn i 0x07, 0, x8, %2, 0x20\n" /* vle8.v v8 */
				 ".insn r 0x27, 0, 1, x8, %1, x0"  /* vse8.v v8 */
				 : "=&r"(done)
				 : "r"(to), "r"(from), "r"(bytes)
				 : "memory" RVV_CLOBBERS);
}

static bool has_rvv(void)
{
	return getauxval(AT_HWCAP) >> ('V' - 'A') & 1;
}
#endif

static const struct vector_form forms[] = {
#if __STDC_HOSTED__
	{ "rvv", has_rvv, 1, rvv_copy },
#endif
	{ "scalar", .read = scalar_read, .write = scalar_write },
};

#endif

static bool is_named(const struct vector_form *form, const char *name)
{
	const char *own = form->name;
	while (*own && (*name | ' ') == *own) /* in any letter case, with no C library */
		own++, name++;
	return !*own && !*name;
}

const struct vector_form *vector_find(const char *name, enum vector_use use)
{
	for (const struct vector_form *form = forms; form < forms + sizeof forms / sizeof *form;
	     form++) {
		bool offers[] = {
			[VECTOR_COPY] = form->copy,
			[VECTOR_READ_WRITE] = form->read,
			[VECTOR_WRITE_STREAM] = form->write_stream,
		};
		if (offers[use] && (!name || is_named(form, name)) &&
		    (!form->present || form->present()))
			return form;
	}
	return NULL;
}
