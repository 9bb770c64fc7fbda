/* Folds one call into a region's statistics, in steps that can be finished after a kill. */
#ifndef PERFROI_FOLD_H
#define PERFROI_FOLD_H

#include "perfroi_block.h"

#define PERFROI_FOLD_INLINE static inline __attribute__((always_inline))

/* Keeps the stores on its two sides in order for whoever looks after a kill or a signal. */
#define PERFROI_IN_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

__extension__ typedef unsigned __int128 perfroi_wide;

/* Smaller values need no moments: their buckets hold them exactly. */
enum { PERFROI_EXACT_BELOW = 2 * PERFROI_ROW_BUCKETS };

/* The most that one fold allocates. */
static inline uint32_t perfroi_fold_room(uint32_t columns)
{
	uint32_t row = PERFROI_ROW_BUCKETS * 8;
	return (uint32_t)sizeof(struct perfroi_calls) +
	       columns * ((uint32_t)sizeof(struct perfroi_series) + row);
}

/* The caller has made sure of the room. Memory comes zeroed and is never given back. */
PERFROI_FOLD_INLINE uint32_t perfroi_allocate(struct perfroi_block *block, uint64_t size)
{
	uint32_t offset = block->used;
	block->used = offset + (((uint32_t)size + 7) & ~7u);
	PERFROI_IN_ORDER();
	return offset;
}

PERFROI_FOLD_INLINE void perfroi_moments_add(struct perfroi_moments *moments, uint64_t value)
{
	perfroi_wide squares = (perfroi_wide)moments->squares_high << 64 | moments->squares_low;
	squares += (perfroi_wide)value * value;
	moments->sum += value;
	moments->squares_low = (uint64_t)squares;
	moments->squares_high = (uint64_t)(squares >> 64);
}

PERFROI_FOLD_INLINE void perfroi_bucket_add(struct perfroi_block *block, uint32_t *row,
					    uint64_t place)
{
	uint64_t offset = *row;
	if (__builtin_expect(!offset, 0))
		offset = *row = perfroi_allocate(block, PERFROI_ROW_BUCKETS * sizeof(uint64_t));
	PERFROI_AT(uint64_t, block, offset)[place % PERFROI_ROW_BUCKETS]++;
}

/* The bucket is perfroi_bucket_of's, found as a row and a place in it. */
PERFROI_FOLD_INLINE void perfroi_series_add(struct perfroi_block *block,
					    struct perfroi_series *series, uint64_t call,
					    uint64_t value)
{
	struct perfroi_moments moments;
	uint64_t shift = 0;
	if (value >= PERFROI_EXACT_BELOW) {
		moments = series->now;
		series->before = moments;
		PERFROI_IN_ORDER();
		series->touched = call;
		PERFROI_IN_ORDER();
		perfroi_moments_add(&moments, value);
		series->now = moments;
		if (__builtin_expect((value < series->min) | (value > series->max), 0)) {
			if (value - 1 < series->min - 1) /* 0 stands for none yet */
				series->min = value;
			if (value > series->max)
				series->max = value;
		}
		shift = 58 - (uint64_t)__builtin_clzll(value);
	}
	value >>= shift;
	perfroi_bucket_add(block, &series->rows[shift + value / PERFROI_ROW_BUCKETS], value);
}

/* Folds the block's `last` into the node, and closes the node. */
PERFROI_FOLD_INLINE void perfroi_fold(struct perfroi_block *block, struct perfroi_node *node,
				      uint32_t columns)
{
	uint32_t *bank = &node->calls[__atomic_load_n(&block->bank, __ATOMIC_RELAXED) & 1];
	struct perfroi_calls *calls;
	uint64_t call;
	if (__builtin_expect(!*bank, 0)) {
		uint32_t offset = perfroi_allocate(block, sizeof *calls);
		PERFROI_AT(struct perfroi_calls, block, offset)->first =
			perfroi_allocate(block, PERFROI_FIRST_CALLS * sizeof(uint64_t) * columns);
		__atomic_store_n(bank, offset, __ATOMIC_RELEASE);
	}
	calls = PERFROI_AT(struct perfroi_calls, block, *bank);
	call = calls->calls + 1;
	calls->work_before = calls->work;
	PERFROI_IN_ORDER();
	__atomic_store_n(&calls->started, call, __ATOMIC_RELAXED);
	/* Pairs with the controller's second look at `started`, after it has read the rest. */
	__atomic_thread_fence(__ATOMIC_RELEASE);
	calls->work += node->work;
	if (block->costs.marks != node->at_begin.marks) {
		calls->inside.marks += block->costs.marks - node->at_begin.marks;
		calls->inside.hellos += block->costs.hellos - node->at_begin.hellos;
		calls->inside.spent += block->costs.spent - node->at_begin.spent;
	}

	if (__builtin_expect(call <= PERFROI_FIRST_CALLS, 0)) {
		uint64_t *row = PERFROI_AT(uint64_t, block, calls->first) + (call - 1) * columns;
		for (uint32_t c = 0; c < columns; c++)
			row[c] = block->last[c];
	} else {
		const uint64_t *value = block->last, *end = value + columns;
		struct perfroi_series *series;
		if (__builtin_expect(!calls->series, 0))
			calls->series = perfroi_allocate(block, sizeof *series * columns);
		series = PERFROI_AT(struct perfroi_series, block, calls->series);
		do
			perfroi_series_add(block, series++, call, *value++);
		while (value < end);
	}
	PERFROI_IN_ORDER();
	node->state = PERFROI_CLOSED;
	/* Pairs with the controller's first look at `calls`. */
	__atomic_store_n(&calls->calls, call, __ATOMIC_RELEASE);
}

#endif
