/* How a header with nothing to link defines functions and data: once in each program or shared
 * library, however many of its files include it. */
#ifndef PERFROI_LINKAGE_H
#define PERFROI_LINKAGE_H

/* Put the definitions between these two, which give them C linkage and waive the warnings about
 * definitions that have no earlier declaration. */
#ifdef __cplusplus
#define PERFROI_OPEN_C extern "C" {
#define PERFROI_CLOSE_C }
#define PERFROI_WAIVE_PROTOTYPES
#else
#define PERFROI_OPEN_C
#define PERFROI_CLOSE_C
#define PERFROI_WAIVE_PROTOTYPES _Pragma("GCC diagnostic ignored \"-Wmissing-prototypes\"")
#endif
#define PERFROI_DEFINITIONS_BEGIN                                                                  \
	_Pragma("GCC diagnostic push")                                                             \
		_Pragma("GCC diagnostic ignored \"-Wmissing-declarations\"")                       \
			PERFROI_WAIVE_PROTOTYPES PERFROI_OPEN_C
#define PERFROI_DEFINITIONS_END PERFROI_CLOSE_C _Pragma("GCC diagnostic pop")

#define PERFROI_INLINE static inline __attribute__((always_inline))
#define PERFROI_FUNCTION __attribute__((weak, visibility("hidden"), noinline))
#define PERFROI_DATA __attribute__((weak, visibility("hidden")))

#if __STDC_HOSTED__ && !defined(PERFROI_FREESTANDING)
#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>

/* NULL in a set-user-id program, which must not act on its caller's say. */
static inline const char *perfroi_getenv(const char *name)
{
	const char *value = getenv(name);
	int saved = errno;
	if (value && getauxval(AT_SECURE))
		value = NULL;
	errno = saved;
	return value;
}
#endif

#endif
