#include "report/view.h"

#include <inttypes.h>
#include <math.h>
#include <perfroi_filter.h>
#include <stdlib.h>

#include "results/deduct.h"
#include "results/metrics.h"
#include "results/order.h"
#include "results/settings.h"

static bool lacks_event(const struct result *result, const char *option, const char *name,
			struct error *error)
{
	CLEANUP(strings_finish) struct strings labels = { 0 };
	strings_add(&labels, time_quantity.name);
	EACH(event, result->events)
		strings_take(&labels, quantity_label(event));
	AUTO_FREE char *all = strings_join(&labels, ", ");
	return fail(error, "%s: the result has no '%s'; it has %s", option, name, all);
}

/* The formula of a metric, built in or not, as a new string; NULL if there is no such metric. */
static char *metric_formula(const struct result *result, const char *name)
{
	CLEANUP(derivations_finish) struct derivations derivations;
	derivations_init(&derivations, result);
	AUTO_FREE char *narrowed = xasprintf("%s:u", name);
	EACH(derived, derivations)
		if (!strcasecmp(derived->metric.name, name) ||
		    !strcasecmp(derived->metric.name, narrowed))
			return xstrdup(derived->metric.formula);
	return NULL;
}

static char *expand_metric(const char *name, void *result)
{
	AUTO_FREE char *text =
		result_find_event(result, name) < 0 ? metric_formula(result, name) : NULL;
	return text ? xasprintf("(%s)", text) : formula_quote(name);
}

/* A formula in which the result's metrics are written out, as a new string. */
static char *expanded(const struct result *result, const char *text, struct error *error)
{
	CLEANUP(formula_destroy_at) struct formula *formula = formula_create(text, error);
	return formula ? formula_rewrite(formula, expand_metric, (void *)result) : NULL;
}

/* In place of the one that has its name, if any does. */
static struct metric *place_metric(struct result *result, const char *name)
{
	EACH(metric, result->metrics)
		if (!strcmp(metric->name, name)) {
			metric_finish(metric);
			return metric;
		}
	return APPEND(result->metrics);
}

/* Lists the events that they read in `read`. */
static bool add_metrics(const struct view *view, struct result *result, struct strings *read,
			struct error *error)
{
	EACH(metric, view->metrics) {
		AUTO_FREE char *text = expanded(result, metric->value, error);
		CLEANUP(formula_destroy_at)
		struct formula *formula = text ? formula_create(text, error) : NULL;
		if (!formula)
			return false;
		formula_events(formula, read);
		*place_metric(result, metric->name) =
			(struct metric){ xstrdup(metric->name), TAKE(text, NULL),
					 xstrdup(metric->unit) };
	}
	EACH(name, *read)
		if (result_find_event(result, *name) < 0)
			return lacks_event(result, "--metric", *name, error);
	return true;
}

static bool is_sampled(const struct result *result, const char *name)
{
	for (size_t i = 0; i <= result->regions.count; i++)
		EACH(profile, (i ? result->regions.items[i - 1] : &result->total)->profiles)
			if (profile->event && !strcasecmp(profile->event, name))
				return true;
	return false;
}

struct choice {
	ARRAY(size_t) kept; /* indices, in their new order */
	size_t before;
};

static void choose(struct choice *choice, int index)
{
	EACH(kept, choice->kept)
		if (*kept == (size_t)index)
			return;
	if (index >= 0)
		*APPEND(choice->kept) = (size_t)index;
}

static void keep_counters(struct tally *tally, void *context)
{
	const struct choice *choice = context;
	struct tally old = { .counters = tally->counters };
	tally->counters = xcalloc(choice->kept.count, sizeof *tally->counters);
	for (size_t i = 0; old.counters && i < choice->kept.count; i++)
		tally->counters[i] =
			TAKE(old.counters[choice->kept.items[i]], (struct counter){ 0 });
	tally_finish(&old, choice->before);
}

static void keep_events(struct result *result, struct choice *choice)
{
	result_each_tally(result, keep_counters, choice);
	AUTO_FREE struct quantity *old = TAKE(result->events.items, NULL);
	result->events.count = 0;
	EACH(index, choice->kept)
		*APPEND(result->events) = TAKE(old[*index], (struct quantity){ 0 });
	for (size_t i = 0; i < choice->before; i++)
		quantity_finish(&old[i]);
	result_reindex(result);
}

static bool choose_events(const struct view *view, struct result *result,
			  const struct strings *read, struct error *error)
{
	if (!view->events.count)
		return true;
	struct choice choice = { .before = result->events.count };
	bool found = true;
	EACH(name, view->events) {
		int index = result_find_event(result, *name);
		if (found && index < 0 && strcasecmp(*name, time_quantity.name) != 0 &&
		    !is_sampled(result, *name))
			found = lacks_event(result, "--event", *name, error);
		choose(&choice, index);
	}
	EACH(name, *read)
		choose(&choice, result_find_event(result, *name));
	keep_events(result, &choice);
	free(choice.kept.items);
	return found;
}

static bool matches(const struct strings *lists, const struct strings *path)
{
	if (!lists->count || !path->count)
		return false;
	AUTO_FREE char *whole = strings_join(path, "/");
	const char *name = path->items[path->count - 1];
	EACH(list, *lists)
		if (perfroi_globs_match(*list, name, strlen(name)) ||
		    perfroi_globs_match(*list, whole, strlen(whole)))
			return true;
	return false;
}

bool view_admits(const struct view *view, const struct strings *path)
{
	return (!view->only.count || matches(&view->only, path)) && !matches(&view->exclude, path);
}

static bool filter(const struct view *view, struct result *result, struct error *error)
{
	size_t kept = 0, count = result->regions.count;
	EACH(region, result->regions) {
		if (view_admits(view, &(*region)->path))
			result->regions.items[kept++] = *region;
		else
			region_destroy(*region, result->events.count);
	}
	result->regions.count = kept;
	return kept || !view->only.count ||
	       fail(error,
		    "--only matches none of the %zu regions; it takes globs of names or paths, such as 'solve/*'",
		    count);
}

struct ranked {
	struct region *region;
	size_t position;
	double key;
};

static int highest_first(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;
	return ORDER(!!isnan(a->key), !!isnan(b->key)) ?: ORDER(b->key, a->key) ?: ORDER(a->position, b->position);
}

static int by_name(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;
	return order_strings(&a->region->path, &b->region->path) ?: properties_compare(&a->region->params, &b->region->params) ?: ORDER(a->position, b->position);
}

/* An event, a metric or any formula. */
static struct formula *sort_formula(const struct result *result, const char *key,
				    struct error *error)
{
	AUTO_FREE char *text = result_find_event(result, key) >= 0
				       ? formula_quote(key)
				       : metric_formula(result, key) ?: expanded(result, key, error);
	CLEANUP(formula_destroy_at)
	struct formula *formula = text ? formula_create(text, error) : NULL;
	CLEANUP(strings_finish) struct strings read = { 0 };
	if (formula)
		formula_events(formula, &read);
	EACH(name, read)
		if (result_find_event(result, *name) < 0 &&
		    !lacks_event(result, "--sort", *name, error))
			return NULL;
	return TAKE(formula, NULL);
}

static bool sort(const struct view *view, struct result *result, struct error *error)
{
	size_t count = result->regions.count;
	if (!view->sort && !view->top)
		return true;
	bool counted = view->events.count && result_find_event(result, view->events.items[0]) >= 0;
	const char *usual = quantity_at(result, result_main_quantity(result))->name;
	const char *key = view->sort ?: counted ? view->events.items[0] : usual;
	bool named = !strcasecmp(key, "name");
	CLEANUP(formula_destroy_at)
	struct formula *formula = named ? NULL : sort_formula(result, key, error);
	if (!named && !formula)
		return false;
	AUTO_FREE struct ranked *ranked = xcalloc(count, sizeof *ranked);
	for (size_t i = 0; i < count; i++) {
		struct region *region = result->regions.items[i];
		ranked[i] =
			(struct ranked){ region, i,
					 named ? 0 : formula_value(formula, result, &region->all) };
	}
	qsort(ranked, count, sizeof *ranked, named ? by_name : highest_first);
	for (size_t i = 0; i < count; i++)
		result->regions.items[i] = ranked[i].region;
	while (view->top && result->regions.count > view->top)
		region_destroy(result->regions.items[--result->regions.count],
			       result->events.count);
	return true;
}

static bool declares_work(const struct result *result, struct error *error)
{
	EACH(region, result->regions)
		if ((*region)->all.work)
			return true;
	return fail(error, "--per work needs regions that declare their work with PERFROI_WORK(n)");
}

void view_record_filters(const struct view *view, struct result *result)
{
	CLEANUP(properties_finish) struct properties filters = {};
	settings_set_globs(&filters, "report_only", &view->only);
	settings_set_globs(&filters, "report_exclude", &view->exclude);
	if (view->top)
		properties_set(&filters, "report_top", "%" PRIu64 "%s%s", view->top,
			       view->sort ? " by " : "", view->sort ?: "");
	EACH(filter, filters) {
		const char *earlier = properties_get(&result->settings, filter->name);
		if (order_text(earlier, filter->value))
			properties_set(&result->settings, filter->name, "%s%s%s", earlier ?: "",
				       earlier ? " then " : "", filter->value);
	}
}

bool view_apply(const struct view *view, struct result *result, struct error *error)
{
	if (view->net && !result_deduct_marks(result, error))
		return false;
	if (view->self)
		result_deduct_nested(result);
	CLEANUP(strings_finish) struct strings read = { 0 };
	bool applied = add_metrics(view, result, &read, error) && filter(view, result, error) &&
		       sort(view, result, error) && choose_events(view, result, &read, error) &&
		       (!view->per_work || declares_work(result, error));
	result_reindex(result);
	return applied;
}

void view_finish(struct view *view)
{
	strings_finish(&view->only);
	strings_finish(&view->exclude);
	strings_finish(&view->events);
	definitions_finish(&view->metrics);
}
