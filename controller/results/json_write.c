/* Writes a result a line at a time, so that only one line's objects are ever in memory. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "results/json.h"
#include "results/json_counter.h"
#include "results/metrics.h"
#include "results/spread.h"

struct writer {
	const struct result *result;
	struct derivations derivations;
	struct strings keys; /* of each event's counters, as JSON spells them between quotes */
	FILE *out;
	int depth;
	bool first;
};

/* jansson's pieces are a few bytes long, for which this is much quicker than fwrite(). */
static int write_piece(const char *piece, size_t size, void *out)
{
	for (size_t i = 0; i < size; i++)
		putc_unlocked(piece[i], out);
	return 0;
}

static void write_text(struct writer *writer, const char *text)
{
	write_piece(text, strlen(text), writer->out);
}

static void break_line(struct writer *writer)
{
	write_text(writer, "\n");
	for (int i = 0; i < writer->depth; i++)
		write_text(writer, "  ");
}

/* `key` needs no escaping, and is NULL in an array. */
static void start_line(struct writer *writer, const char *key)
{
	if (!TAKE(writer->first, false))
		write_text(writer, ",");
	break_line(writer);
	if (key) {
		write_text(writer, "\"");
		write_text(writer, key);
		write_text(writer, "\": ");
	}
}

static void open_nest(struct writer *writer, const char *key, char bracket)
{
	start_line(writer, key);
	putc_unlocked(bracket, writer->out);
	writer->depth++;
	writer->first = true;
}

static void close_nest(struct writer *writer, char bracket)
{
	writer->depth--;
	if (!TAKE(writer->first, false))
		break_line(writer);
	putc_unlocked(bracket, writer->out);
}

static void write_line(struct writer *writer, const char *key, json_t *value, size_t flags)
{
	start_line(writer, key);
	json_dump_callback(must(value), write_piece, writer->out, flags | JSON_ENCODE_ANY);
	json_decref(value);
}

/* An object's members on one line. Fifteen digits show no binary noise. */
static void write_members(struct writer *writer, json_t *object)
{
	write_line(writer, NULL, object, JSON_EMBED | JSON_REAL_PRECISION(DBL_DIG));
}

static void write_member(struct writer *writer, const char *key, json_t *value)
{
	write_line(writer, key, value, JSON_REAL_PRECISION(DBL_DIG));
}

static void write_each_member(struct writer *writer, json_t *object)
{
	const char *key;
	json_t *value;
	json_object_foreach(object, key, value)
		write_member(writer, key, json_incref(value));
	json_decref(object);
}

static json_t *json_of_item(const struct field *fields, const void *item)
{
	json_t *object = must(json_object());
	json_set_fields(object, fields, item);
	return object;
}

#define WRITE_LIST(writer, key, array, fields)                                                     \
	write_list(writer, key, (array).items, (array).count, sizeof *(array).items, fields)
static void write_list(struct writer *writer, const char *key, const void *items, size_t count,
		       size_t size, const struct field *fields)
{
	open_nest(writer, key, '[');
	for (size_t i = 0; i < count; i++)
		write_line(writer, NULL, json_of_item(fields, (const char *)items + i * size), 0);
	close_nest(writer, ']');
}

static void write_metrics(struct writer *writer, const struct tally *tally)
{
	json_auto_t *values = must(json_object()), *shares = must(json_object());
	EACH(derived, writer->derivations) {
		if (!tally->work && formula_reads_work(derived->formula))
			continue;
		json_auto_t *name = json_of_text(derived->metric.name);
		double running = formula_running(derived->formula, writer->result, tally);
		json_set(values, json_string_value(name),
			 json_of_real(formula_value(derived->formula, writer->result, tally)));
		if (running < 1)
			json_set(shares, json_string_value(name), json_of_real(running));
	}
	if (json_object_size(values))
		write_member(writer, "metrics", json_incref(values));
	if (json_object_size(shares))
		write_member(writer, "metrics_running", json_incref(shares));
}

/* `head` has the members that say whose tally it is. Leaves the object open. */
static void open_tally(struct writer *writer, const char *key, json_t *head,
		       const struct tally *tally, unsigned detail)
{
	const struct result *result = writer->result;
	open_nest(writer, key, '{');
	json_set_fields(head, tally_fields, tally);
	write_members(writer, head);
	write_member(writer, "time",
		     json_of_counter(&tally->time, &time_quantity, tally->calls, detail));
	open_nest(writer, "counters", '{');
	for (size_t i = 0; i < result->events.count; i++)
		write_member(writer, writer->keys.items[i],
			     json_of_counter(&tally->counters[i], &result->events.items[i],
					     tally->calls, detail));
	close_nest(writer, '}');
}

static void write_tally(struct writer *writer, const char *key, const struct tally *tally)
{
	open_tally(writer, key, must(json_object()), tally, 0);
	close_nest(writer, '}');
}

static void write_profile(struct writer *writer, const struct profile *profile)
{
	open_nest(writer, NULL, '{');
	write_members(writer, json_of_item(profile_fields, profile));
	WRITE_LIST(writer, "spots", profile->spots, spot_fields);
	WRITE_LIST(writer, "stacks", profile->stacks, stack_fields);
	WRITE_LIST(writer, "pages", profile->pages, page_fields);
	WRITE_LIST(writer, "branches", profile->branches, branch_fields);
	if (profile->latency.count) {
		json_t *latency = must(json_object());
		json_set_statistics(latency, &profile->latency, 0, 1, DETAIL_HISTOGRAM);
		write_member(writer, "latency", latency);
	}
	close_nest(writer, '}');
}

/* `event` is -1 for time. */
static void write_spread(struct writer *writer, const char *key, const struct region *region,
			 int event)
{
	struct spread spread;
	if (!spread_of(region, event, &spread))
		return;
	double scale = event < 0 ? 1 : quantity_amount(&writer->result->events.items[event], 1);
	json_t *object = must(json_object());
	json_set_count(object, "ranks", spread.ranks);
	json_set_amount(object, "min", true, spread.min, scale);
	json_set_amount(object, "max", true, spread.max, scale);
	json_set(object, "mean", json_of_real(spread.mean * scale));
	json_set(object, "stddev", json_of_real(spread.stddev * scale));
	json_set(object, "highest", json_of_item(part_fields, spread.highest));
	write_member(writer, key, object);
}

static void write_spreads(struct writer *writer, const struct region *region)
{
	if (region->parts.count < 2 || region->parts.items[0].rank < 0)
		return;
	open_nest(writer, "spread", '{');
	write_spread(writer, "time", region, -1);
	open_nest(writer, "counters", '{');
	for (size_t i = 0; i < writer->result->events.count; i++)
		write_spread(writer, writer->keys.items[i], region, (int)i);
	close_nest(writer, '}');
	close_nest(writer, '}');
}

static void write_breakdowns(struct writer *writer, const struct region *region)
{
	if (region->parts.count || region->path.count) {
		open_nest(writer, "threads", '[');
		EACH(part, region->parts) {
			json_t *head = json_of_item(part_fields, part);
			if (part->threads != 1)
				json_set_count(head, "threads", part->threads);
			open_tally(writer, NULL, head, &part->tally, DETAIL_NULLS);
			close_nest(writer, '}');
		}
		close_nest(writer, ']');
	}
	if (region->runs.count) {
		open_nest(writer, "runs", '[');
		EACH(run, region->runs)
			write_tally(writer, NULL, run);
		close_nest(writer, ']');
	}
	if (region->profiles.count) {
		open_nest(writer, "profiles", '[');
		EACH(profile, region->profiles)
			write_profile(writer, profile);
		close_nest(writer, ']');
	}
}

static void write_region(struct writer *writer, const char *key, const struct region *region)
{
	static const struct field path[] = { { "path", FIELD_TEXTS }, { 0 } };
	bool named = region->path.count;
	json_t *head = must(json_object());
	if (named) {
		json_set(head, "name", json_of_text(region_name(region)));
		json_set_fields(head, path, &region->path);
		json_set(head, "scope", json_string(scope_names[region->scope]));
	}
	if (!key || region->params.count)
		json_set(head, "params", json_of_properties(&region->params));
	open_tally(writer, key, head, &region->all, DETAIL_HISTOGRAM | (named ? DETAIL_NULLS : 0));
	write_metrics(writer, &region->all);
	write_spreads(writer, region);
	write_breakdowns(writer, region);
	close_nest(writer, '}');
}

/* An event that was named twice gets a key of its own, such as "cycles#2". */
static void write_events(struct writer *writer)
{
	json_auto_t *taken = must(json_object());
	open_nest(writer, "events", '[');
	EACH(event, writer->result->events) {
		json_t *object = json_of_item(event_fields, event);
		json_t *name = json_object_get(object, "name"), *key = name;
		for (int copy = 2; json_object_get(taken, json_string_value(key)); copy++)
			json_set(object, "key",
				 key = json_sprintf("%s#%d", json_string_value(name), copy));
		json_set(taken, json_string_value(key), json_true());
		AUTO_FREE char *quoted = must(json_dumps(key, JSON_ENCODE_ANY));
		strings_take(&writer->keys, xstrndup(quoted + 1, strlen(quoted) - 2));
		if (quantity_amount(event, 1) != 1)
			json_set(object, "scale", json_of_real(event->scale));
		if (event->mode != MODE_ALL)
			json_set(object, "mode", json_string(mode_names[event->mode]));
		write_line(writer, NULL, object, json_precision_for(event->scale));
	}
	close_nest(writer, ']');
}

static void write_costs(struct writer *writer)
{
	open_nest(writer, "costs", '{');
	for (size_t i = 0; i < LENGTH(scope_names); i++) {
		const struct mark_cost *cost = &writer->result->costs[i];
		if (!cost->own.calls && !cost->enclosing.calls)
			continue;
		open_nest(writer, scope_names[i], '{');
		write_tally(writer, "own", &cost->own);
		write_tally(writer, "enclosing", &cost->enclosing);
		close_nest(writer, '}');
	}
	close_nest(writer, '}');
}

bool result_write(const struct result *result, FILE *out, struct error *error)
{
	struct writer writer = { result, .out = out, .depth = 1, .first = true };
	derivations_init(&writer.derivations, result);

	fputc('{', out);
	write_members(&writer,
		      must(json_pack("{sssi}", "format", "perfroi", "version", RESULT_VERSION)));
	write_each_member(&writer, json_of_item(result_fields, result));
	write_member(&writer, "exit",
		     result->running || result->exit_unknown
			     ? json_null()
			     : json_pack("{si}", result->exit_signal ? "signal" : "code",
					 result->exit_signal ?: result->exit_code));
	if (result->run_ids.count)
		WRITE_LIST(&writer, "run_ids", result->run_ids, run_id_fields);
	write_events(&writer);
	WRITE_LIST(&writer, "metrics", result->metrics, metric_fields);
	WRITE_LIST(&writer, "notes", result->notes, note_fields);
	write_costs(&writer);
	write_region(&writer, "total", &result->total);
	open_nest(&writer, "points", '[');
	EACH(point, result->points)
		write_region(&writer, NULL, *point);
	close_nest(&writer, ']');
	open_nest(&writer, "regions", '[');
	EACH(region, result->regions)
		write_region(&writer, NULL, *region);
	close_nest(&writer, ']');
	fputs("\n}\n", out);

	derivations_finish(&writer.derivations);
	strings_finish(&writer.keys);
	return (fflush(out) == 0 && !ferror(out)) || fail(error, "cannot write the result: %m");
}
