#include "results/model.h"

#include <inttypes.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>

#include "results/order.h"
#include "results/run_ids.h"

const char *const scope_names[2] = { [SCOPE_THREAD] = "thread", [SCOPE_PROCESS] = "process" };

void result_each_region(struct result *result, void (*visit)(struct result *, struct region *))
{
	visit(result, &result->total);
	EACH(point, result->points)
		visit(result, *point);
	EACH(region, result->regions)
		visit(result, *region);
}

static void region_each_tally(struct region *region, void (*visit)(struct tally *, void *),
			      void *context)
{
	visit(&region->all, context);
	EACH(part, region->parts)
		visit(&part->tally, context);
	EACH(run, region->runs)
		visit(run, context);
}

void result_each_tally(struct result *result, void (*visit)(struct tally *, void *), void *context)
{
	region_each_tally(&result->total, visit, context);
	EACH(point, result->points)
		region_each_tally(*point, visit, context);
	EACH(region, result->regions)
		region_each_tally(*region, visit, context);
	for (size_t i = 0; i < LENGTH(result->costs); i++) {
		visit(&result->costs[i].own, context);
		visit(&result->costs[i].enclosing, context);
	}
}

static void add_counter(struct tally *tally, void *context)
{
	size_t index = *(size_t *)context;
	tally->counters =
		tally->counters ? xreallocarray(tally->counters, index + 1, sizeof(struct counter))
				: xcalloc(index + 1, sizeof(struct counter));
	tally->counters[index] =
		(struct counter){ .reason = tally->calls ? "not counted here" : NULL };
}

struct indexed_event {
	const char *name;
	size_t index;
};

static int compare_event_names(const void *a, const void *b)
{
	return strcmp(((const struct indexed_event *)a)->name,
		      ((const struct indexed_event *)b)->name);
}

/* Of events that share a name, the first stays in the index. */
static void index_event(struct result *result, size_t index)
{
	struct indexed_event *entry = xcalloc(1, sizeof *entry);
	*entry = (struct indexed_event){ result->events.items[index].name, index };
	if (*(struct indexed_event **)must(
		    tsearch(entry, &result->event_index, compare_event_names)) != entry)
		free(entry);
}

size_t result_add_event(struct result *result, const struct quantity *event)
{
	struct quantity copy = *event;
	copy.name = xstrdup(event->name);
	copy.meaning = xstrdup(event->meaning);
	copy.unit = xstrdup(event->unit);
	copy.origin = xstrdup(event->origin);
	size_t index = result->events.count;
	*APPEND(result->events) = copy;
	index_event(result, index);
	result_each_tally(result, add_counter, &index);
	return index;
}

void quantity_finish(struct quantity *quantity)
{
	free(quantity->name);
	free(quantity->meaning);
	free(quantity->unit);
	free(quantity->origin);
	*quantity = (struct quantity){ 0 };
}

int result_find_event(const struct result *result, const char *name)
{
	struct indexed_event **found =
		tfind(&(struct indexed_event){ name }, &result->event_index, compare_event_names);
	if (found)
		return (int)(*found)->index;
	EACH(event, result->events) {
		AUTO_FREE char *label = quantity_label(event);
		if (!strcasecmp(event->name, name) || !strcasecmp(label, name))
			return (int)(event - result->events.items);
	}
	EACH(event, result->events)
		if (event->meaning && !strcasecmp(event->meaning, name))
			return (int)(event - result->events.items);
	return -1;
}

/* A source that we do not know may be as noisy as hardware. */
bool result_is_simulated(const struct result *result)
{
	static const char *const simulators[] = { "qemu", "callgrind", "gem5",	   "sniper",
						  "zsim", "sde",       "xiangshan" };
	for (size_t i = 0; i < LENGTH(simulators); i++)
		if (!order_text(result->source, simulators[i]))
			return true;
	return false;
}

size_t result_main_quantity(const struct result *result)
{
	EACH(region, result->regions)
		if (!(*region)->all.time.reason)
			return 0;
	return result->events.count && result->regions.count;
}

static int order_regions(const void *left, const void *right)
{
	const struct region *a = left, *b = right;
	return order_strings(&a->path, &b->path) ?: ORDER(a->scope, b->scope) ?: properties_compare(&a->params, &b->params);
}

struct region *result_find_region(const struct result *result, const struct strings *path,
				  enum scope scope, const struct properties *params)
{
	struct region key = { .path = *path, .scope = scope };
	if (params)
		key.params = *params;
	struct region **found = tfind(&key, &result->region_index, order_regions);
	return found ? *found : NULL;
}

struct region *result_find_parent(const struct result *result, const struct region *region,
				  enum scope scope)
{
	struct region *parent = nullptr;
	for (struct strings path = region->path; !parent && path.count-- > 1;)
		parent = result_find_region(result, &path, scope, &region->params);
	return parent;
}

struct region *result_region(struct result *result, const struct strings *path, enum scope scope,
			     const struct properties *params)
{
	struct region *region = result_find_region(result, path, scope, params);
	if (region)
		return region;
	region = xcalloc(1, sizeof *region);
	EACH(name, *path)
		strings_add(&region->path, *name);
	region->scope = scope;
	if (params)
		properties_copy(&region->params, params);
	tally_init(&region->all, result->events.count);
	*(path->count ? APPEND(result->regions) : APPEND(result->points)) = region;
	must(tsearch(region, &result->region_index, order_regions));
	return region;
}

static void keep(void *region)
{
	(void)region;
}

void result_reindex(struct result *result)
{
	tdestroy(TAKE(result->event_index, nullptr), free);
	for (size_t i = 0; i < result->events.count; i++)
		index_event(result, i);
	tdestroy(TAKE(result->region_index, NULL), keep);
	EACH(point, result->points)
		must(tsearch(*point, &result->region_index, order_regions));
	EACH(region, result->regions)
		must(tsearch(*region, &result->region_index, order_regions));
}

const char *region_name(const struct region *region)
{
	return region->path.count ? region->path.items[region->path.count - 1] : "total";
}

struct part *region_add_part(const struct result *result, struct region *region)
{
	struct part *part = APPEND(region->parts);
	*part = (struct part){ .rank = -1, .pid = -1, .tid = -1, .cpu = -1, .threads = 1 };
	tally_init(&part->tally, result->events.count);
	return part;
}

char *part_label(const struct part *part)
{
	CLEANUP(strings_finish) struct strings words = { 0 };
	if (part->rank >= 0)
		strings_take(&words, xasprintf("rank %" PRId64, part->rank));
	if (part->host)
		strings_add(&words, part->host);
	if (part->cpu >= 0)
		strings_take(&words, xasprintf("CPU %" PRId64, part->cpu));
	if (part->tid >= 0)
		strings_take(&words, xasprintf("tid %" PRId64, part->tid));
	else if (part->pid >= 0)
		strings_take(&words, xasprintf("pid %" PRId64, part->pid));
	if (part->name)
		strings_add(&words, part->name);
	if (part->threads > 1)
		strings_take(&words, xasprintf("(%" PRIu64 " threads)", part->threads));
	return strings_join(&words, " ");
}

/* Notes move as their array grows, so the index holds copies, whose `count` is their position. */
static int order_notes(const void *left, const void *right)
{
	const struct note *a = left, *b = right;
	return strcmp(a->kind, b->kind) ?: order_text(a->subject, b->subject) ?: strcmp(a->text, b->text);
}

void result_note(struct result *result, const char *kind, const char *subject, uint64_t count,
		 const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);

	struct note key = { (char *)kind, (char *)subject, text };
	struct note **found = tfind(&key, &result->note_index, order_notes);
	if (found) {
		result->notes.items[(*found)->count].count += count;
		return;
	}
	struct note note = { xstrdup(kind), xstrdup(subject), TAKE(text, NULL), count };
	struct note *entry = xcalloc(1, sizeof *entry);
	*entry = note;
	entry->count = result->notes.count;
	*APPEND(result->notes) = note;
	must(tsearch(entry, &result->note_index, order_notes));
}

static void region_copy(const struct result *result, struct region *into, const struct region *from)
{
	size_t events = result->events.count;
	tally_merge(&into->all, &from->all, events);
	EACH(part, from->parts) {
		struct part *copy = APPEND(into->parts);
		*copy = *part;
		copy->host = xstrdup(part->host);
		copy->name = xstrdup(part->name);
		tally_copy(&copy->tally, &part->tally, events);
	}
	EACH(run, from->runs)
		tally_copy(APPEND(into->runs), run, events);
	EACH(profile, from->profiles)
		profile_merge(APPEND(into->profiles), profile);
}

static void add_copy(struct result *result, const struct region *region)
{
	enum scope scope = region->path.count ? region->scope : SCOPE_PROCESS;
	region_copy(result, result_region(result, &region->path, scope, &region->params), region);
}

void result_copy(struct result *into, const struct result *from)
{
	*into = (struct result){
		.source = xstrdup(from->source),
		.exit_code = from->exit_code,
		.exit_signal = from->exit_signal,
		.exit_unknown = from->exit_unknown,
		.running = from->running,
		.self = from->self,
		.net = from->net,
		.trace = xstrdup(from->trace),
		.total.scope = from->total.scope,
	};
	EACH(word, from->command)
		strings_add(&into->command, *word);
	properties_copy(&into->settings, &from->settings);
	EACH(event, from->events)
		result_add_event(into, event);
	EACH(metric, from->metrics)
		*APPEND(into->metrics) =
			(struct metric){ xstrdup(metric->name), xstrdup(metric->formula),
					 xstrdup(metric->unit) };
	properties_copy(&into->total.params, &from->total.params);
	region_copy(into, &into->total, &from->total);
	EACH(point, from->points)
		add_copy(into, *point);
	EACH(region, from->regions)
		add_copy(into, *region);
	for (size_t i = 0; i < LENGTH(from->costs); i++) {
		tally_merge(&into->costs[i].own, &from->costs[i].own, from->events.count);
		tally_merge(&into->costs[i].enclosing, &from->costs[i].enclosing,
			    from->events.count);
	}
	EACH(note, from->notes)
		result_note(into, note->kind, note->subject, note->count, "%s", note->text);
	EACH(run_id, from->run_ids)
		run_id_copy(APPEND(into->run_ids), run_id);
}

void part_finish(struct part *part, size_t events)
{
	free(part->host);
	free(part->name);
	tally_finish(&part->tally, events);
}

const char *note_heading(const struct note *note)
{
	const char *subject = note->subject ?: "", *text = note->text;
	AUTO_FREE char *quoted = xasprintf("'%s'", subject);
	bool opens = text_starts_with(text, subject) && strchr(" :", text[strlen(subject)]);
	return !*subject || opens || strstr(text, quoted) ? NULL : subject;
}

void note_finish(struct note *note)
{
	free(note->kind);
	free(note->subject);
	free(note->text);
}

void metric_finish(struct metric *metric)
{
	free(metric->name);
	free(metric->formula);
	free(metric->unit);
}

static void region_finish(struct region *region, size_t events)
{
	strings_finish(&region->path);
	properties_finish(&region->params);
	tally_finish(&region->all, events);
	EACH(part, region->parts)
		part_finish(part, events);
	EACH(run, region->runs)
		tally_finish(run, events);
	EACH(profile, region->profiles)
		profile_finish(profile);
	free(region->parts.items);
	free(region->runs.items);
	free(region->profiles.items);
}

void region_destroy(struct region *region, size_t events)
{
	region_finish(region, events);
	free(region);
}

void result_finish(struct result *result)
{
	size_t events = result->events.count;
	tdestroy(result->region_index, keep);
	tdestroy(result->note_index, free);
	tdestroy(result->event_index, free);
	region_finish(&result->total, events);
	EACH(point, result->points)
		region_destroy(*point, events);
	EACH(region, result->regions)
		region_destroy(*region, events);
	for (size_t i = 0; i < LENGTH(result->costs); i++) {
		tally_finish(&result->costs[i].own, events);
		tally_finish(&result->costs[i].enclosing, events);
	}
	EACH(event, result->events)
		quantity_finish(event);
	EACH(metric, result->metrics)
		metric_finish(metric);
	EACH(note, result->notes)
		note_finish(note);
	EACH(run_id, result->run_ids)
		run_id_finish(run_id);
	free(result->run_ids.items);
	free(result->points.items);
	free(result->regions.items);
	free(result->events.items);
	free(result->metrics.items);
	free(result->notes.items);
	free(result->source);
	free(result->trace);
	strings_finish(&result->command);
	properties_finish(&result->settings);
	*result = (struct result){ 0 };
}
