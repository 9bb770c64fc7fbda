/* Whether a thread region's calls ran inside the thread region that its path puts around it. Under
 * an adopted path, or in a task that resumed elsewhere, they may not have. */
#pragma once

#include "results/model.h"
#include "session/block.h"

/* What the threads' blocks showed of the regions that tasks use. Starts as zeroes. */
struct nesting {
	void *paths;
};

/* Records the node at `offset`, whose path is `path`. Returns true if its calls ran wholly outside
 * the parent. */
bool nesting_add_node(struct nesting *nesting, const struct block *block, uint32_t offset,
		      const struct strings *path);
/* Sets `crosses_parent` in the regions whose calls may have run only partly inside the parent. */
void nesting_apply(const struct nesting *nesting, struct result *result);
void nesting_finish(struct nesting *nesting);
