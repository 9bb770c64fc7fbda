#include "results/merge_tree.h"

#include "results/merge.h"

/* Each target's own worker takes its last reading, some time after the target has ended. */
constexpr uint64_t END_TOLERANCE_NS = 500'000'000;

static void add_ancestor(struct process_tree *tree, const struct result *ancestor)
{
	EACH(region, ancestor->regions)
		if ((*region)->scope == SCOPE_PROCESS)
			result_region(&tree->ancestor_regions, &(*region)->path, SCOPE_PROCESS,
				      &(*region)->params);
}

void process_tree_init(struct process_tree *tree, struct result *root, bool has_descendants)
{
	*tree = (struct process_tree){ TAKE(*root, (struct result){}) };
	if (has_descendants)
		add_ancestor(tree, &tree->result);
}

static bool is_outside_total(const struct process_tree *tree, const struct result *descendant)
{
	const struct run_id *root = tree->result.run_ids.items, *own = descendant->run_ids.items;
	bool outside = own->to_ns > root->to_ns + END_TOLERANCE_NS ||
		       own->from_ns + END_TOLERANCE_NS < root->from_ns;
	for (size_t i = 0; i < descendant->events.count; i++) {
		const struct quantity *event = &descendant->events.items[i];
		const struct counter *part = counter_at(&descendant->total.all, 1 + i);
		const int index = result_find_event(&tree->result, event->name);
		const struct counter *whole = counter_at(&tree->result.total.all, 1 + index);
		outside |= index >= 0 && !event->shared && !whole->reason &&
			   counter_running(part) == 1 && counter_running(whole) == 1 &&
			   part->sum > whole->sum;
	}
	return outside;
}

bool process_tree_add(struct process_tree *tree, struct result *descendant, bool has_descendants,
		      struct error *error)
{
	const size_t event_count = descendant->events.count;
	if (is_outside_total(tree, descendant))
		tally_void(
			&tree->result.total.all, tree->result.events.count,
			"a descendant ran outside the time that its ancestor's total covers, so the two cannot be added");
	EACH(region, descendant->regions)
		if (result_find_region(&tree->ancestor_regions, &(*region)->path, (*region)->scope,
				       &(*region)->params))
			tally_void(
				&(*region)->all, event_count,
				"a process and its descendant both have this process region, so the daemon's files may count it twice");
	if (has_descendants)
		add_ancestor(tree, descendant);

	/* The run is the root's: its total, its settings and how it ended. */
	tally_finish(&descendant->total.all, event_count);
	tally_init(&descendant->total.all, event_count);
	properties_finish(&descendant->settings);
	properties_copy(&descendant->settings, &tree->result.settings);
	descendant->exit_code = descendant->exit_signal = 0;
	descendant->exit_unknown = false;
	return result_merge(&tree->result, descendant, MERGE_SAME_RUN, nullptr, error);
}

void process_tree_finish(struct process_tree *tree)
{
	result_finish(&tree->result);
	result_finish(&tree->ancestor_regions);
}
