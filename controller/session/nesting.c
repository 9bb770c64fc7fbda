#include "session/nesting.h"

#include <search.h>
#include <stdlib.h>

#include "results/order.h"

/* One that is both inside and outside, and resumed, is not known. */
enum placement { INSIDE = 1, OUTSIDE = 2, RESUMED = 4, UNKNOWN = INSIDE | OUTSIDE | RESUMED };

struct path_placement {
	struct strings path;
	unsigned placements;
};

static bool is_counted_thread_region(const struct perfroi_node *node)
{
	return node->scope == PERFROI_THREAD && node->to_skip <= INT64_MAX;
}

/* How many names of `path` the node's path lacks; -1 if it is no prefix of `path`. */
static long count_missing_names(const struct block *block, uint32_t offset,
				const struct strings *path)
{
	CLEANUP(strings_finish) struct strings own = {};
	block_path(block, offset, &own);
	return own.count <= path->count &&
			       !order_strings(&own, &(struct strings){ path->items, own.count })
		       ? (long)(path->count - own.count)
		       : -1;
}

/* For a base whose path is not that of the node at `offset`, under which it is on the stack. */
static enum placement classify_base(const struct block *block, uint32_t offset,
				    const struct strings *path)
{
	for (struct perfroi_node node; block_node(block, offset, &node); offset = node.parent)
		if (is_counted_thread_region(&node)) {
			const long missing = count_missing_names(block, offset, path);
			return missing < 0 ? OUTSIDE : missing ? UNKNOWN : INSIDE;
		}
	return OUTSIDE;
}

static unsigned classify_node(const struct block *block, uint32_t offset)
{
	unsigned resumed = 0;
	struct perfroi_node node;
	for (bool first = true; block_node(block, offset, &node); first = false) {
		if (!first && is_counted_thread_region(&node))
			break;
		if (node.scope != PERFROI_BASE) {
			resumed |= node.base ? RESUMED : 0;
			offset = perfroi_path_parent(&node);
			continue;
		}
		CLEANUP(strings_finish) struct strings path = {};
		if (!block_path(block, offset, &path))
			break;
		if (count_missing_names(block, offset = node.parent, &path))
			return resumed | classify_base(block, offset, &path);
	}
	return resumed | INSIDE;
}

static int compare_paths(const void *a, const void *b)
{
	return order_strings(&((const struct path_placement *)a)->path,
			     &((const struct path_placement *)b)->path);
}

bool nesting_add_node(struct nesting *nesting, const struct block *block, uint32_t offset,
		      const struct strings *path)
{
	const unsigned placement = path->count > 1 ? classify_node(block, offset) : INSIDE;
	if (path->count > 1 && (placement != INSIDE || block->shared->suspended)) {
		struct path_placement key = { *path };
		struct path_placement **found = must(tsearch(&key, &nesting->paths, compare_paths));
		if (*found == &key) {
			*found = xcalloc(1, sizeof key);
			EACH(name, *path)
				strings_add(&(*found)->path, *name);
		}
		(*found)->placements |= placement;
	}
	return (placement & ~RESUMED) == OUTSIDE;
}

static void apply_path(const void *node, VISIT, void *result)
{
	const struct path_placement *entry = *(struct path_placement *const *)node;
	struct region *region = result_find_region(result, &entry->path, SCOPE_THREAD, nullptr);
	if (region && entry->placements == UNKNOWN)
		region->all.crosses_parent = true;
}

void nesting_apply(const struct nesting *nesting, struct result *result)
{
	twalk_r(nesting->paths, apply_path, result);
}

static void destroy_path(void *entry)
{
	strings_finish(&((struct path_placement *)entry)->path);
	free(entry);
}

void nesting_finish(struct nesting *nesting)
{
	tdestroy(TAKE(nesting->paths, nullptr), destroy_path);
}
