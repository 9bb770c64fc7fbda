#include "analysis/correlation_regions.h"

#include <stdlib.h>

#include "analysis/evidence.h"
#include "results/order.h"

static void add(struct locations *locations, const struct benchmark *benchmark,
		const struct region *region)
{
	static char *name[] = { UNNAMED_REGION };
	static const struct strings unnamed = { name, 1 };
	if (!region->all.calls && region->path.count)
		return;
	*APPEND(*locations) =
		(struct located){ benchmark, region, region->path.count ? &region->path : &unnamed,
				  .twin = region->path.count &&
					  result_find_region(&benchmark->result, &region->path,
							     !region->scope, &region->params) };
}

/* A program with no marks is one region, as a simulator's single dump is. */
static void list(struct locations *locations, const struct suite *suite)
{
	EACH(benchmark, suite->benchmarks) {
		const struct result *result = &benchmark->result;
		EACH(region, result->regions)
			add(locations, benchmark, *region);
		if (!result_is_unmarked(result))
			continue;
		EACH(point, result->points)
			add(locations, benchmark, *point);
		if (!result->points.count)
			add(locations, benchmark, &result->total);
	}
}

/* What a key leaves out. */
enum key { WHOLE = 0, ANY_SCOPE = 1, ANY_FILE = 2, ANY_PARENTS = 4 };

static const char *name_of(const struct strings *path)
{
	return path->items[path->count - 1];
}

/* A simulator's log has no regions that were filtered out or skipped, so its paths lack them. */
static bool is_abridged(const struct located *shorter, const struct located *whole)
{
	size_t found = 0, count = shorter->path->count;
	EACH(name, *whole->path)
		found += found < count && !strcmp(*name, shorter->path->items[found]);
	return found == count &&
	       order_text(shorter->benchmark->result.source, whole->benchmark->result.source);
}

static int order_located(const void *left, const void *right, void *context)
{
	const struct located *a = *(struct located *const *)left,
			     *b = *(struct located *const *)right;
	enum key key = *(enum key *)context;
	int order = key & ANY_PARENTS ? strcmp(name_of(a->path), name_of(b->path))
				      : order_strings(a->path, b->path);
	if (!order)
		order = properties_compare(&a->region->params, &b->region->params);
	if (!order && !(key & ANY_FILE))
		order = strcmp(a->benchmark->name, b->benchmark->name);
	return order || key & ANY_SCOPE ? order : ORDER(a->region->scope, b->region->scope);
}

/* Joins those whose key is on each side just once. Files of different names need parameters. */
static void join_by(struct locations locations[SIDES], enum key key)
{
	size_t count = 0;
	AUTO_FREE struct located **all =
		xcalloc(locations[SIDE_A].count + locations[SIDE_B].count, sizeof *all);
	for (enum side side = SIDE_A; side < SIDES; side++)
		EACH(located, locations[side])
			all[count++] = located;
	qsort_r(all, count, sizeof *all, order_located, &key);

	uintptr_t a = (uintptr_t)locations[SIDE_A].items;
	size_t size = locations[SIDE_A].count * sizeof **all;
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && !order_located(&all[first], &all[end], &key);)
			end++;
		struct located *one = all[first], *other = all[end - 1];
		if (end - first == 2 &&
		    ((uintptr_t)one - a < size) != ((uintptr_t)other - a < size) && !one->partner &&
		    !other->partner && (!(key & ANY_FILE) || one->region->params.count) &&
		    (!(key & ANY_PARENTS) || is_abridged(one, other) || is_abridged(other, one)))
			one->partner = other, other->partner = one;
	}
}

void locations_join(struct locations locations[SIDES], const struct suite suites[SIDES])
{
	for (enum side side = SIDE_A; side < SIDES; side++)
		list(&locations[side], &suites[side]);
	static const enum key keys[] = { WHOLE, ANY_SCOPE, ANY_SCOPE | ANY_FILE,
					 ANY_SCOPE | ANY_PARENTS,
					 ANY_SCOPE | ANY_FILE | ANY_PARENTS };
	for (size_t i = 0; i < LENGTH(keys); i++)
		join_by(locations, keys[i]);
}

char *located_label(const struct located *located)
{
	const char *file = located->benchmark->name;
	AUTO_FREE char *path = strings_join(located->path, "/");
	AUTO_FREE char *params = properties_text(&located->region->params);
	return xasprintf("%s%s%s%s%s%s", file, *file ? ": " : "", path, *params ? " " : "", params,
			 !located->twin				  ? ""
			 : located->region->scope == SCOPE_THREAD ? " (thread)"
								  : " (process)");
}
