/* What the kernel says of a CPU's data caches. */
#pragma once

#include <stdint.h>

enum { CACHE_LEVELS = 4 };

/* 0 where it says nothing. */
struct claims {
	uint64_t sizes[CACHE_LEVELS];
	uint64_t line, ways; /* of the first level */
	uint64_t largest, page;
};

/* `directory` is such as /sys/devices/system/cpu/cpu0/cache. */
struct claims claims_read(const char *directory);
