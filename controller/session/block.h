/* The controller's view of a thread's block. The thread can write anything there at any time, so
 * every place is checked, and every value is copied before it is used. */
#pragma once

#include <perfroi_block.h>

#include "base/text.h"

struct block {
	struct perfroi_block *shared; /* moves when block_follow() grows it */
	size_t size, limit;
	bool outgrown; /* we could not map all that the thread uses */
};

/* Gives the descriptor to lend, or -1. */
int block_init(struct block *block);
/* Maps as much as the thread has come to use. */
void block_follow(struct block *block);
/* NULL unless so many bytes lie there, aligned. */
void *block_at(const struct block *block, uint64_t offset, size_t size);
bool block_copy(const struct block *block, uint64_t offset, void *into, size_t size);
bool block_node(const struct block *block, uint32_t offset, struct perfroi_node *node);
bool block_is_calibration(const struct block *block, const struct perfroi_node *node);
/* Fills an empty path with the names from the root down to the node. */
bool block_path(const struct block *block, uint32_t offset, struct strings *path);
void block_finish(struct block *block);
