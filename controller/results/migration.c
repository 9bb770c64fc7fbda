#include "results/migration.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/hash.h"
#include "results/order.h"
#include "results/region_tree.h"
#include "results/run_ids.h"

static int compare_tids(const void *a, const void *b)
{
	return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

void result_infer_nesting(struct result *result)
{
	CLEANUP(region_tree_finish) struct region_tree tree;
	region_tree_init(&tree, result);
	EACH(node, tree) {
		const size_t count = node->region->parts.count;
		if (node->region->scope != SCOPE_THREAD || !count || !node->children.count)
			continue;
		AUTO_FREE int64_t *tids = xcalloc(count, sizeof *tids);
		for (size_t i = 0; i < count; i++)
			tids[i] = node->region->parts.items[i].tid;
		qsort(tids, count, sizeof *tids, compare_tids);
		EACH(child, node->children)
			EACH(part, (*child)->parts)
				(*child)->all.crosses_parent |=
					part->tid >= 0 && !bsearch(&part->tid, tids, count,
								   sizeof *tids, compare_tids);
	}
}

/* Nanoseconds since the epoch at which a daemon's target joined; 0 for any other result. */
static uint64_t get_join_time(const struct result *result)
{
	struct tm parts = {};
	const char *joined = properties_get(&result->settings, "joined");
	const char *fraction = joined ? strptime(joined, "%FT%T.", &parts) : nullptr;
	return fraction ? (uint64_t)timegm(&parts) * 1'000'000'000 +
				  strtoull(fraction, nullptr, 10) * 1000
			: 0;
}

char *result_get_process_key(const struct result *result, bool parent)
{
	const char *pid = properties_get(&result->settings, parent ? "parent" : "pid");
	return pid && get_join_time(result)
		       ? xasprintf("%s %s", properties_get(&result->settings, "host") ?: "", pid)
		       : nullptr;
}

void result_infer_run_id(struct result *result, const char *path)
{
	AUTO_FREE char *process = result_get_process_key(result, false);
	bool whole = process && result->total.all.calls == 1;
	EACH(note, result->notes)
		whole = whole && strcmp(note->kind, "since") != 0;
	struct run_id *run_id = APPEND(result->run_ids);
	if (!whole) {
		run_id->id = run_id_derive_from_file(path);
		return;
	}
	run_id->id = hash_text("%s %s", process, properties_get(&result->settings, "joined"));
	run_id->from_ns = get_join_time(result);
	run_id->to_ns = run_id->from_ns + result->total.all.time.sum;
}
