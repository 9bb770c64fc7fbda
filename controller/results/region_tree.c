#include "results/region_tree.h"

#include <stdlib.h>

#include "results/order.h"

static int compare_nodes(const void *left, const void *right)
{
	const struct region *a = ((const struct region_node *)left)->region,
			    *b = ((const struct region_node *)right)->region;
	return properties_compare(&a->params, &b->params) ?: order_strings(&a->path, &b->path);
}

static bool is_inside(const struct region *region, const struct region *outer)
{
	return outer->path.count < region->path.count &&
	       !properties_compare(&region->params, &outer->params) &&
	       !order_strings(&outer->path,
			      &(struct strings){ region->path.items, outer->path.count });
}

void region_tree_init(struct region_tree *tree, const struct result *result)
{
	*tree = (struct region_tree){ xcalloc(result->regions.count, sizeof *tree->items) };
	EACH(region, result->regions)
		tree->items[tree->count++].region = *region;
	qsort(tree->items, tree->count, sizeof *tree->items, compare_nodes);

	/* In this order, a parent is the previous region of its scope, or an ancestor of that. */
	struct region_node *previous[LENGTH(scope_names)] = {};
	EACH(node, *tree) {
		for (size_t scope = 0; scope < LENGTH(previous); scope++) {
			struct region_node *outer = previous[scope];
			while (outer && !is_inside(node->region, outer->region))
				outer = outer->parents[scope];
			node->parents[scope] = outer;
			/* A region of the same path in the other scope may have children to come.
			 */
			if (previous[scope] && compare_nodes(previous[scope], node))
				previous[scope] = outer;
		}
		previous[node->region->scope] = node;
		if (node->parents[node->region->scope])
			*APPEND(node->parents[node->region->scope]->children) = node->region;
	}
	for (size_t i = tree->count; i--;) {
		const struct region_node *node = &tree->items[i];
		const struct region *region = node->region;
		for (size_t scope = 0; scope < LENGTH(node->parents); scope++)
			if (node->parents[scope])
				node->parents[scope]->process_calls +=
					(region->scope == SCOPE_PROCESS ? region->all.calls : 0) +
					(region->scope == scope ? node->process_calls : 0);
	}
}

void region_tree_finish(struct region_tree *tree)
{
	EACH(node, *tree)
		free(node->children.items);
	free(tree->items);
}
