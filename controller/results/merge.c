#include "results/merge.h"

#include <stdlib.h>
#include <sys/param.h>

#include "results/order.h"
#include "results/run_ids.h"
#include "results/settings.h"

struct merging {
	struct result *into;
	const struct result *from;
	enum merge_kind kind;
	const struct properties *params;
	size_t events;		  /* of `into`, once it has all that it needs */
	int *sources;		  /* for each of them, its index in the other result, or -1 */
	struct counter *counters; /* room for one tally's view */
	uint64_t run_offset;	  /* added to the numbers of the other result's runs */
};

/* For each of the owner's events, its index in the other result, or -1: a new array. A name may
 * come twice, in two groups, and the k-th matches the k-th. Lists in one order take linear time. */
static int *places_in(const struct result *other, const struct result *owner)
{
	int *places = xcalloc(owner->events.count, sizeof *places);
	size_t count = other->events.count, first_free = 0;
	AUTO_FREE bool *taken = xcalloc(count + 1, sizeof *taken);
	for (size_t i = 0; i < owner->events.count; i++) {
		size_t at = first_free;
		while (at < count && (taken[at] || strcmp(other->events.items[at].name,
							  owner->events.items[i].name) != 0))
			at++;
		taken[at] = at < count;
		places[i] = at < count ? (int)at : -1;
		while (taken[first_free])
			first_free++;
	}
	return places;
}

bool quantity_check_alike(const struct quantity *a, const struct quantity *b, struct error *error)
{
	static const char *const modes[] = { "user and kernel mode", "user mode alone",
					     "kernel mode alone" };
	if (a->mode != b->mode)
		return fail(error,
			    "%1$s counts %2$s in one result and %3$s in another; measure both with "
			    "the same privilege, or as %1$s:u",
			    a->name, modes[a->mode], modes[b->mode]);
	if (order_text(a->unit, b->unit) || quantity_amount(a, 1) != quantity_amount(b, 1))
		return fail(error, "%s has different units in two results", a->name);
	if (a->shared != b->shared)
		return fail(error, "%s counts a whole socket in only one of two results", a->name);
	return true;
}

static const struct metric *metric_named(const struct result *result, const char *name)
{
	EACH(metric, result->metrics)
		if (!strcmp(metric->name, name))
			return metric;
	return NULL;
}

static bool check_alike(const struct result *into, const struct result *from, struct error *error)
{
	if (into->source && from->source && strcmp(into->source, from->source) != 0)
		return fail(error, "counts from %s cannot be added to counts from %s", from->source,
			    into->source);
	if (into->source && (into->self != from->self || into->net != from->net))
		return fail(error, "--self or --net figures cannot be added to others");
	AUTO_FREE int *places = places_in(into, from);
	for (size_t i = 0; i < from->events.count; i++)
		if (places[i] >= 0 && !quantity_check_alike(&into->events.items[places[i]],
							    &from->events.items[i], error))
			return false;
	return true;
}

/* Adds a tally whose counters are in the other result's order. */
static void add_tally(const struct merging *merging, struct tally *into, const struct tally *from)
{
	struct tally view = *from;
	view.counters = merging->counters;
	for (size_t i = 0; i < merging->events; i++)
		view.counters[i] =
			merging->sources[i] >= 0 && from->counters
				? from->counters[merging->sources[i]]
				: (struct counter){ from->calls ? "not counted here" : NULL };
	tally_merge(into, &view, merging->events);
}

/* Until a region lists its runs, its `all` stands for run 1. */
static void list_first_run(struct region *region, size_t events)
{
	if (region->runs.count || !(region->all.calls || region->all.skipped))
		return;
	tally_copy(APPEND(region->runs), &region->all, events);
	tally_summarise(region->runs.items, events);
	region->runs.items->run = 1;
}

static void add_run(const struct merging *merging, struct tally *into, const struct tally *from,
		    uint64_t number)
{
	add_tally(merging, into, from);
	tally_summarise(into, merging->events);
	into->run = number;
}

static uint64_t get_last_run_number(const struct region *region)
{
	return region->runs.count ? region->runs.items[region->runs.count - 1].run : 0;
}

static void append_runs(const struct merging *merging, struct region *into,
			const struct region *from)
{
	for (size_t i = 0; i < region_count_runs(from); i++) {
		uint64_t number = result_get_run_number(merging->from, from, i);
		if (number && (number += merging->run_offset) <= get_last_run_number(into))
			number = 0;
		add_run(merging, APPEND(into->runs), region_get_run(from, i), number);
	}
}

static bool has_ascending_runs(const struct result *result, const struct region *region)
{
	for (size_t i = 0; i < region_count_runs(region); i++)
		if (result_get_run_number(result, region, i) <=
		    (i ? result_get_run_number(result, region, i - 1) : 0))
			return false;
	return true;
}

/* Adds each run to the one that has its number, as another rank's share of it. */
static void pair_runs(const struct merging *merging, struct region *into, const struct region *from)
{
	bool known = has_ascending_runs(merging->from, from);
	EACH(run, into->runs)
		known = known && run->run;
	auto earlier = TAKE(into->runs, (typeof(into->runs)){});
	size_t next = 0;
	for (size_t i = 0; i < region_count_runs(from); i++) {
		const uint64_t number = known ? result_get_run_number(merging->from, from, i) : 0;
		while (next < earlier.count && earlier.items[next].run < number)
			*APPEND(into->runs) = earlier.items[next++];
		struct tally *run = APPEND(into->runs);
		if (next < earlier.count && (!known || earlier.items[next].run == number))
			*run = earlier.items[next++];
		add_run(merging, run, region_get_run(from, i), number);
	}
	while (next < earlier.count)
		*APPEND(into->runs) = earlier.items[next++];
	free(earlier.items);
	for (size_t i = 0; !known && earlier.count && i < into->runs.count; i++) {
		tally_void(&into->runs.items[i], merging->events, UNPAIRED_RUNS);
		into->runs.items[i].run = 0;
	}
}

static void add_runs(const struct merging *merging, struct region *into, const struct region *from)
{
	const bool repeated = merging->kind == MERGE_OTHER_RUN;
	if (!into->runs.count && !merging->run_offset &&
	    result_count_runs(merging->from, from) == 1 &&
	    !(repeated && (into->all.calls || into->all.skipped)))
		return;
	list_first_run(into, merging->events);
	(repeated ? append_runs : pair_runs)(merging, into, from);
}

/* Processes and threads have other ids in each run; ranks and CPUs do not. */
static int order_places(const struct part *a, const struct part *b)
{
	return ORDER(a->rank, b->rank) ?: ORDER(a->cpu, b->cpu);
}

static int order_parts(const void *left, const void *right)
{
	const struct part *a = left, *b = right;
	return order_places(a, b) ?: ORDER(a->pid, b->pid) ?: ORDER(a->tid, b->tid);
}

void region_sort_parts(struct region *region)
{
	if (region->parts.count)
		qsort(region->parts.items, region->parts.count, sizeof(struct part), order_parts);
}

static void keep_if_same(char **kept, const char *other)
{
	if (order_text(*kept, other))
		free(TAKE(*kept, NULL));
}

static void join_identity(struct part *into, const struct part *from)
{
	if (order_parts(from, into) < 0) {
		into->pid = from->pid;
		into->tid = from->tid;
	}
	keep_if_same(&into->host, from->host);
	keep_if_same(&into->name, from->name);
	into->threads = MAX(into->threads, from->threads);
}

void region_join_parts(struct region *region, size_t events)
{
	region_sort_parts(region);
	struct part *kept = region->parts.items;
	for (size_t i = 1, count = region->parts.count; i < count; i++) {
		struct part *part = &region->parts.items[i];
		if (order_parts(kept, part)) {
			*++kept = *part;
			continue;
		}
		join_identity(kept, part);
		tally_merge(&kept->tally, &part->tally, events);
		part_finish(part, events);
		region->parts.count--;
	}
}

static void add_part(const struct merging *merging, struct part *into, const struct part *from)
{
	if (!into->tally.counters)
		*into = (struct part){ .rank = from->rank,
				       .cpu = from->cpu,
				       .pid = from->pid,
				       .tid = from->tid,
				       .host = xstrdup(from->host),
				       .name = xstrdup(from->name) };
	join_identity(into, from);
	add_tally(merging, &into->tally, &from->tally);
}

static void add_parts(const struct merging *merging, struct region *into, const struct region *from)
{
	struct region sorted = { .parts = { xcalloc(from->parts.count, sizeof(struct part)) } };
	EACH(part, from->parts)
		sorted.parts.items[sorted.parts.count++] = *part;
	region_sort_parts(&sorted);
	size_t known = merging->kind == MERGE_OTHER_PARTS ? 0 : into->parts.count, at = 0;
	if (known)
		region_sort_parts(into);

	EACH(part, sorted.parts) {
		int order = 1;
		for (; at < known; at++) {
			const struct part *old = &into->parts.items[at];
			order = merging->kind == MERGE_OTHER_RUN ? order_places(old, part)
								 : order_parts(old, part);
			if (order >= 0)
				break;
		}
		add_part(merging, order ? APPEND(into->parts) : &into->parts.items[at++], part);
	}
	if (known && into->parts.count > known)
		region_sort_parts(into);
	free(sorted.parts.items);
}

static struct profile *profile_for(struct region *region, const char *event)
{
	EACH(profile, region->profiles)
		if (!order_text(profile->event, event))
			return profile;
	return APPEND(region->profiles);
}

static void add_region(const struct merging *merging, struct region *into,
		       const struct region *from)
{
	add_runs(merging, into, from);
	add_tally(merging, &into->all, &from->all);
	if (from->parts.count)
		add_parts(merging, into, from);
	EACH(profile, from->profiles)
		profile_merge(profile_for(into, profile->event), profile);
}

/* The region's parameters in the merged result; `storage` may come to hold them. */
static const struct properties *get_merged_params(const struct merging *merging,
						  const struct region *from,
						  struct properties *storage)
{
	if (!merging->params->count)
		return &from->params;
	properties_copy(storage, &from->params);
	properties_copy(storage, merging->params);
	return storage;
}

/* Adds a region, or the total of a point, under its new parameters. */
static void add_labelled(const struct merging *merging, const struct region *from)
{
	CLEANUP(properties_finish) struct properties params = { 0 };
	add_region(merging,
		   result_region(merging->into, &from->path,
				 from->path.count ? from->scope : SCOPE_PROCESS,
				 get_merged_params(merging, from, &params)),
		   from);
}

/* The number of the last run so far at any point to which the other result adds. */
static uint64_t find_run_offset(const struct merging *merging)
{
	const struct result *into = merging->into, *from = merging->from;
	uint64_t offset = 0;
	for (size_t i = 0; i < (from->points.count ?: 1); i++) {
		CLEANUP(properties_finish) struct properties storage = {};
		const struct properties *params = get_merged_params(
			merging, from->points.count ? from->points.items[i] : &from->total,
			&storage);
		const struct region *point = into->points.count || params->count
						     ? result_find_region(into, &(struct strings){},
									  SCOPE_PROCESS, params)
						     : &into->total;
		if (point && point->all.calls)
			offset = MAX(offset,
				     MAX(region_count_runs(point), get_last_run_number(point)));
	}
	return offset;
}

static struct merging merging_of(struct result *into, const struct result *from,
				 enum merge_kind kind, const struct properties *params)
{
	static const struct properties none;
	size_t events = into->events.count;
	return (struct merging){ into,
				 from,
				 kind,
				 params ?: &none,
				 events,
				 places_in(from, into),
				 xcalloc(events, sizeof(struct counter)) };
}

static void merging_finish(struct merging *merging)
{
	free(merging->sources);
	free(merging->counters);
}

static void total_as_point(struct result *result, const struct properties *params)
{
	CLEANUP(merging_finish)
	struct merging own = merging_of(result, result, MERGE_SAME_RUN, params);
	add_labelled(&own, &result->total);
}

static void add_totals(const struct merging *merging, const struct result *from)
{
	struct result *into = merging->into;
	bool labelled = merging->params->count || from->points.count;
	if (labelled && !into->points.count && into->total.all.calls)
		total_as_point(into, NULL);
	if (!from->points.count && (labelled || into->points.count))
		add_labelled(merging, &from->total);
	EACH(point, from->points)
		add_labelled(merging, *point);

	add_region(merging, &into->total, &from->total);
	/* Runs of different points are not repetitions of each other. */
	for (; into->points.count > 1 && into->total.runs.count; into->total.runs.count--)
		tally_finish(&into->total.runs.items[into->total.runs.count - 1], merging->events);
}

void result_merge_exit(struct result *into, const struct result *from)
{
	if ((ORDER(from->exit_signal, into->exit_signal)
		     ?: ORDER(from->exit_code, into->exit_code)) > 0) {
		into->exit_signal = from->exit_signal;
		into->exit_code = from->exit_code;
	}
}

void result_merge_notes(struct result *into, const struct result *from)
{
	EACH(note, from->notes)
		result_note(into, note->kind, note->subject, note->count, "%s", note->text);
}

static void merge_description(struct result *into, const struct result *from)
{
	if (!into->source) {
		into->source = xstrdup(from->source);
		into->trace = xstrdup(from->trace);
		into->self = from->self;
		into->net = from->net;
		into->total.scope = from->total.scope;
		EACH(word, from->command)
			strings_add(&into->command, *word);
		properties_copy(&into->settings, &from->settings);
	}
	keep_if_same(&into->trace, from->trace);
	settings_merge(&into->settings, &from->settings);
	EACH(run_id, from->run_ids)
		run_id_copy(APPEND(into->run_ids), run_id);
	result_merge_exit(into, from);
	into->running |= from->running;
	into->exit_unknown = (into->exit_unknown || from->exit_unknown) && !into->exit_code &&
			     !into->exit_signal;
	AUTO_FREE int *places = places_in(into, from);
	for (size_t i = 0; i < from->events.count; i++)
		if (places[i] < 0)
			result_add_event(into, &from->events.items[i]);
	EACH(metric, from->metrics) {
		const struct metric *known = metric_named(into, metric->name);
		if (!known)
			*APPEND(into->metrics) =
				(struct metric){ xstrdup(metric->name), xstrdup(metric->formula),
						 xstrdup(metric->unit) };
		else if (strcmp(known->formula, metric->formula) != 0)
			result_note(into, "metrics-differ", metric->name, 1,
				    "it is '%s' throughout, though an input had '%s'",
				    known->formula, metric->formula);
	}
	result_merge_notes(into, from);
}

bool result_merge(struct result *into, const struct result *from, enum merge_kind kind,
		  const struct properties *params, struct error *error)
{
	if (!check_alike(into, from, error))
		return false;
	merge_description(into, from);
	CLEANUP(merging_finish) struct merging merging = merging_of(into, from, kind, params);
	merging.run_offset = kind == MERGE_OTHER_RUN ? find_run_offset(&merging) : 0;
	add_totals(&merging, from);
	EACH(region, from->regions)
		add_labelled(&merging, *region);
	for (size_t i = 0; i < LENGTH(from->costs); i++) {
		add_tally(&merging, &into->costs[i].own, &from->costs[i].own);
		add_tally(&merging, &into->costs[i].enclosing, &from->costs[i].enclosing);
	}
	return true;
}

static void finalise_region(struct result *result, struct region *region)
{
	EACH(profile, region->profiles)
		profile_settle(profile);
	if (!region->runs.count && result_count_runs(result, region) > 1)
		list_first_run(region, result->events.count);
}

void result_finalise_merge(struct result *result)
{
	result_each_region(result, finalise_region);
}

static void label_region(struct region *region, const struct properties *params)
{
	EACH(param, *params)
		if (!properties_get(&region->params, param->name))
			properties_set(&region->params, param->name, "%s", param->value);
}

void result_label(struct result *result, const struct properties *params)
{
	if (!params->count)
		return;
	EACH(point, result->points)
		label_region(*point, params);
	EACH(region, result->regions)
		label_region(*region, params);
	result_reindex(result);
	if (!result->points.count)
		total_as_point(result, params);
}
