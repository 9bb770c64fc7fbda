#include "results/limits.h"

static bool check_count(size_t count, size_t limit, const char *what, struct error *error)
{
	return count <= limit ||
	       fail(error, "it has more than %zu %s, which is the limit", limit, what);
}

static bool check_region(const struct region *region, struct properties *param_names,
			 struct error *error)
{
	for (size_t i = 0; i < region->params.count && param_names->count <= MAX_PARAM_COUNT; i++)
		if (!properties_get(param_names, region->params.items[i].name))
			properties_set(param_names, region->params.items[i].name, "%s", "");
	return check_count(param_names->count, MAX_PARAM_COUNT, "different parameters", error) &&
	       check_count(region->profiles.count, MAX_PROFILE_COUNT, "sampled events in a region",
			   error);
}

bool result_check_limits(const struct result *result, struct error *error)
{
	CLEANUP(properties_finish) struct properties param_names = {};
	bool within = check_count(result->events.count, MAX_EVENT_COUNT, "events", error) &&
		      check_count(result->metrics.count, MAX_METRIC_COUNT, "metrics", error) &&
		      check_region(&result->total, &param_names, error);
	EACH(point, result->points)
		within = within && check_region(*point, &param_names, error);
	EACH(region, result->regions)
		within = within && check_region(*region, &param_names, error);
	return within;
}
