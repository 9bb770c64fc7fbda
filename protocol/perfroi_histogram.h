/* The histogram's buckets: exact below 64, then 32 to each power of two, so that the middle of a
 * bucket is within 1.6% of every value in it. */
#ifndef PERFROI_HISTOGRAM_H
#define PERFROI_HISTOGRAM_H

#include <stdint.h>

enum { PERFROI_ROW_BUCKETS = 32, PERFROI_ROWS = 60 };

static inline __attribute__((always_inline)) uint32_t perfroi_bucket_of(uint64_t value)
{
	uint32_t shift = 58 - (uint32_t)__builtin_clzll(value | PERFROI_ROW_BUCKETS);
	return shift * PERFROI_ROW_BUCKETS + (uint32_t)(value >> shift);
}

static inline uint64_t perfroi_bucket_middle(uint32_t bucket)
{
	uint32_t row = bucket / PERFROI_ROW_BUCKETS, shift = row ? row - 1 : 0;
	uint64_t least = (uint64_t)(bucket - shift * PERFROI_ROW_BUCKETS) << shift;
	return least + ((uint64_t)1 << shift) / 2;
}

#endif
