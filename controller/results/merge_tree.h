/* Makes one run of a daemon's target and those of its descendants that were targets too. */
#pragma once

#include "results/model.h"

struct process_tree {
	struct result result;
	struct result
		ancestor_regions; /* the process regions of the members that have descendants */
};

/* Takes the root's result. */
void process_tree_init(struct process_tree *tree, struct result *root, bool has_descendants);
/* Adds the regions of a descendant, which comes after its own ancestors. The root's total stays,
 * since it includes the descendant's; it becomes null if it cannot. Leaves `descendant` fit only to
 * be finished. */
[[nodiscard]] bool process_tree_add(struct process_tree *tree, struct result *descendant,
				    bool has_descendants, struct error *error);
void process_tree_finish(struct process_tree *tree);
