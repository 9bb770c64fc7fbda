#include "analysis/evidence.h"

#include "results/order.h"
#include "results/settings.h"

static bool is_imported(const struct result *result)
{
	return properties_get(&result->settings, "imported_from");
}

bool note_shows_missing_data(const struct result *result, const struct note *note)
{
	static const char *const kinds[] = {
		"damaged",    "input-differs", "limit",		"missed",  "missing-ranks",
		"no-markers", "not-simulated", "passes-differ", "refused", "stopped-early",
		"suspended",  "truncated",     "unreachable",	"version",
	};
	/* An importer's limit that names no region drops only the breakdown by core. */
	if (!strcmp(note->kind, "limit") && !note->subject && is_imported(result))
		return false;
	for (size_t i = 0; i < LENGTH(kinds); i++)
		if (!strcmp(note->kind, kinds[i]))
			return true;
	return false;
}

bool result_is_unmarked(const struct result *result)
{
	static const char *const region_filters[] = { "only", "exclude", "report_only",
						      "report_exclude" };
	for (size_t i = 0; i < LENGTH(region_filters); i++)
		if (properties_get(&result->settings, region_filters[i]))
			return false;
	return !result->regions.count;
}

static size_t count_ranks(const struct result *result)
{
	size_t count = 0;
	EACH(part, result->total.parts)
		count += part->rank >= 0;
	return count ?: properties_get(&result->settings, "rank") != nullptr;
}

void list_mismatches(const struct result *a, const struct result *b, struct strings *mismatches)
{
	/* An import does not know the filters that its simulation had. */
	for (const char *const *name = filter_settings; *name && is_imported(a) == is_imported(b);
	     name++) {
		const char *in_a = properties_get(&a->settings, *name),
			   *in_b = properties_get(&b->settings, *name);
		if (order_text(in_a, in_b) || !order_text(in_a, MIXED_SETTING))
			strings_take(mismatches,
				     xasprintf("the filters differ: %s is %s in A and %s in B",
					       *name, in_a ?: "not set", in_b ?: "not set"));
	}
	const char *rank_a = properties_get(&a->settings, "rank"),
		   *rank_b = properties_get(&b->settings, "rank");
	if (rank_a && rank_b && strcmp(rank_a, rank_b) != 0)
		strings_take(mismatches,
			     xasprintf("A is only rank %s, and B only rank %s", rank_a, rank_b));
	const size_t ranks_a = count_ranks(a), ranks_b = count_ranks(b);
	if (ranks_a && ranks_b && ranks_a != ranks_b &&
	    !order_text(properties_get(&a->settings, "ranks"),
			properties_get(&b->settings, "ranks")))
		strings_take(mismatches, xasprintf("A has %zu of the job's ranks, and B has %zu",
						   ranks_a, ranks_b));
}
