#include "report/rows.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>

#include "results/order.h"

const char *const statistic_names[STATS] = { "min", "mean", "p50", "p90", "p99", "max", "stddev" };

char *region_path(const struct region *region, size_t skipped)
{
	if (!region->path.count)
		return xstrdup(region_name(region));
	return strings_join(
		&(struct strings){ region->path.items + skipped, region->path.count - skipped },
		"/");
}

bool row_statistics(const struct row *row, const struct result *result, size_t index,
		    const struct view *view, double figures[STATS])
{
	static const unsigned percents[STATS] = { [STAT_P50] = 50,
						  [STAT_P90] = 90,
						  [STAT_P99] = 99 };
	const struct tally *tally = row->tally;
	const struct counter *counter = counter_at(tally, index);
	const struct distribution *calls = &counter->calls;
	for (size_t i = 0; i < STATS; i++) {
		uint64_t value;
		figures[i] = percents[i] && distribution_percentile(calls, percents[i], &value)
				     ? (double)value
				     : NAN;
	}
	if (calls->count) {
		figures[STAT_MIN] = (double)calls->min;
		figures[STAT_MEAN] = calls->mean;
		figures[STAT_MAX] = (double)calls->max;
		figures[STAT_STDDEV] = distribution_stddev(calls);
	} else if (tally->calls && !tally->unclosed && !tally->overlapped) {
		figures[STAT_MEAN] = (double)counter->sum / (double)tally->calls;
	}
	double share = !view->per_work ? 1
		       : tally->work   ? (double)tally->calls / (double)tally->work
				       : NAN;
	for (size_t i = 0; i < STATS; i++)
		figures[i] =
			counter->reason
				? NAN
				: quantity_amount(quantity_at(result, index), figures[i]) * share;
	return !(figures[STAT_MEAN] < view->cutoff);
}

/* A path that some region has or begins with. They are numbered as they first appear. */
struct prefix {
	size_t parent, number;
	const char *name;
};

struct place {
	const struct region *region;
	size_t position;
	size_t *prefixes; /* the number of each prefix of its path */
};

static int order_prefixes(const void *left, const void *right)
{
	const struct prefix *a = left, *b = right;
	return ORDER(a->parent, b->parent) ?: strcmp(a->name, b->name);
}

static void number_prefixes(struct place *places, size_t count)
{
	void *known = NULL;
	size_t numbers = 0;
	for (struct place *place = places; place < places + count; place++) {
		const struct strings *path = &place->region->path;
		place->prefixes = xcalloc(path->count, sizeof *place->prefixes);
		for (size_t i = 0; i < path->count; i++) {
			struct prefix *new = xcalloc(1, sizeof *new);
			*new = (struct prefix){ i ? place->prefixes[i - 1] : 0, ++numbers,
						path->items[i] };
			struct prefix *kept =
				*(struct prefix **)must(tsearch(new, &known, order_prefixes));
			place->prefixes[i] = kept->number;
			if (kept != new)
				free(new);
		}
	}
	tdestroy(known, free);
}

static int order_by_position(const void *left, const void *right)
{
	const struct place *a = left, *b = right;
	return ORDER(a->position, b->position);
}

static int order_as_tree(const void *left, const void *right)
{
	const struct place *a = left, *b = right;
	for (size_t i = 0; i < a->region->path.count && i < b->region->path.count; i++)
		if (a->prefixes[i] != b->prefixes[i])
			return ORDER(a->prefixes[i], b->prefixes[i]);
	return ORDER(a->region->path.count, b->region->path.count) ?: ORDER(b->region->scope, a->region->scope) ?: order_by_position(a, b);
}

static int order_by_cost(const void *left, const void *right, void *index)
{
	const struct place *a = left, *b = right;
	return ORDER(counter_at(&b->region->all, *(size_t *)index)->sum,
		     counter_at(&a->region->all, *(size_t *)index)->sum)
		       ?: order_by_position(a, b);
}

static bool is_inside(const struct place *place, const struct place *outer)
{
	size_t length = outer->region->path.count;
	return length < place->region->path.count &&
	       place->prefixes[length - 1] == outer->prefixes[length - 1];
}

static void add_rows(struct rows *rows, const struct view *view, struct row row)
{
	const struct region *region = row.region;
	EACH(param, region->params)
		if (!properties_get(&rows->known_params, param->name)) {
			properties_set(&rows->known_params, param->name, "%s", "");
			strings_add(&rows->params, param->name);
		}
	row.tally = &region->all;
	*APPEND(rows->list) = row;
	for (size_t i = 0; view->breakdown == BY_PART && i < region->parts.count; i++) {
		row.part = &region->parts.items[i];
		row.tally = &row.part->tally;
		*APPEND(rows->list) = row;
	}
	for (size_t i = 0; view->breakdown == BY_RUN && i < region->runs.count; i++) {
		row.tally = &region->runs.items[i];
		row.run = row.tally->run ?: i + 1;
		*APPEND(rows->list) = row;
	}
}

static void add_tree(struct rows *rows, const struct view *view, struct place *places, size_t count)
{
	number_prefixes(places, count);
	qsort(places, count, sizeof *places, order_as_tree);
	AUTO_FREE size_t *above = xcalloc(count, sizeof *above);
	for (size_t i = 0, depth = 0; i < count; above[depth++] = i++) {
		while (depth && !is_inside(&places[i], &places[above[depth - 1]]))
			depth--;
		size_t implied = depth ? places[above[depth - 1]].region->path.count : 0;
		add_rows(rows, view,
			 (struct row){ places[i].region, .depth = depth, .implied = implied });
	}
	for (size_t i = 0; i < count; i++)
		free(places[i].prefixes);
}

void rows_init(struct rows *rows, const struct result *result, const struct view *view, size_t most)
{
	*rows = (struct rows){ 0 };
	size_t count = result->regions.count;
	AUTO_FREE struct place *places = xcalloc(count, sizeof *places);
	for (size_t i = 0; i < count; i++)
		places[i] = (struct place){ result->regions.items[i], i };
	if (most && count > most) {
		size_t index = result_main_quantity(result);
		qsort_r(places, count, sizeof *places, order_by_cost, &index);
		rows->left_out = count - most;
		qsort(places, count = most, sizeof *places, order_by_position);
	}
	if (view->sort || view->top)
		for (size_t i = 0; i < count; i++)
			add_rows(rows, view, (struct row){ places[i].region });
	else
		add_tree(rows, view, places, count);

	/* A sum over different parameters means little, so a sweep has a total for each point. */
	if (!result->points.count)
		add_rows(rows, view, (struct row){ &result->total });
	else if (most && result->points.count > most)
		rows->left_out += result->points.count;
	else
		EACH(point, result->points)
			add_rows(rows, view, (struct row){ *point });
}

void rows_finish(struct rows *rows)
{
	free(rows->list.items);
	strings_finish(&rows->params);
	properties_finish(&rows->known_params);
}
