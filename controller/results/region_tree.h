/* The regions of a result, each with those around it and those directly inside it. */
#pragma once

#include "results/model.h"

struct region_node {
	struct region *region;
	struct region_node *parents[2];	 /* by scope, as result_find_parent() gives them */
	ARRAY(struct region *) children; /* whose parent in their own scope it is */
	uint64_t process_calls;		 /* of the process regions at any depth inside it */
};

/* A region comes before those inside it. */
struct region_tree {
	struct region_node *items;
	size_t count;
};

void region_tree_init(struct region_tree *tree, const struct result *result);
void region_tree_finish(struct region_tree *tree);
