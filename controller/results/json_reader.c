#include "results/json_reader.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/redaction.h"
#include "results/json_members.h"
#include "results/limits.h"
#include "results/migration.h"

enum { LONGEST_PATH = 4096 };

static void take_bins(struct reader *reader, const char *text, struct distribution *calls)
{
	size_t count = 0;
	for (const char *at = text; *at; at++)
		count += *at == ':';
	struct bin *bins = distribution_make_bins(calls, count);
	unsigned __int128 covered = 0;
	for (size_t i = 0; text && i < count; i++) {
		text = decimal_from(text, &bins[i].value);
		text = text && *text == ':' ? decimal_from(text + 1, &bins[i].count) : NULL;
		if (!text || (i && bins[i].value <= bins[i - 1].value))
			text = NULL;
		else
			text += *text == ' ', covered += bins[i].count;
	}
	if (!text || *text)
		reader_refuse(reader,
			      "the histogram must be pairs of VALUE:CALLS, in ascending order");
	/* A target that was killed in mid-fold may leave a histogram that does not add up. */
	if (reader->failed || covered != calls->count)
		distribution_drop_bins(calls);
}

/* `count` and `mean` stand in for those that the object lacks. */
static void take_statistics(struct reader *reader, json_t *object, uint64_t count, double mean,
			    struct distribution *calls)
{
	struct distribution found = { .mean = member_real(reader, object, "mean") };
	if (!member_count(reader, object, "count", &count) && isnan(found.mean))
		found.mean = mean;
	if (!count || !member_count(reader, object, "min", &found.min) ||
	    !member_count(reader, object, "max", &found.max) || isnan(found.mean))
		return;
	if (found.min > found.max)
		reader_refuse(reader, "\"min\" is greater than \"max\"");
	double stddev = member_real(reader, object, "stddev");
	found.count = count;
	found.squares = count > 1 ? stddev * stddev * (double)(count - 1) : 0;
	found.unknown = (member_count(reader, object, "p50", &found.p50) ? 0 : UNKNOWN_P50) |
			(member_count(reader, object, "p90", &found.p90) ? 0 : UNKNOWN_P90) |
			(member_count(reader, object, "p99", &found.p99) ? 0 : UNKNOWN_P99);
	json_t *buckets = member_of(reader, object, "buckets", JSON_STRING);
	json_t *bins = buckets ?: member_of(reader, object, "values", JSON_STRING);
	if (bins)
		take_bins(reader, json_string_value(bins), &found);
	found.coarse = buckets && found.bins.count;
	*calls = found;
}

#define NOT_IN_FILE "it is not in the file"

static void take_counter(struct reader *reader, const char *key, json_t *object,
			 const struct quantity *event, uint64_t calls, struct counter *counter)
{
	reader->counter = key;
	counter_void(counter, NULL);
	json_t *raw = json_is_null(object) ? NULL : member_of(reader, object, "raw", JSON_OBJECT);
	if (!object || json_is_null(object)) {
		counter->reason = NOT_IN_FILE;
	} else if (!member_count(reader, raw ?: object, "sum", &counter->sum)) {
		AUTO_FREE char *reason =
			json_to_text(member_of(reader, object, "reason", JSON_STRING));
		counter->reason = *reason ? reason_of("%s", reason) : NOT_IN_FILE;
	} else {
		if (!raw && quantity_amount(event, 1) != 1)
			reader_refuse(reader, "an event that has a scale needs its \"raw\" counts");
		take_statistics(reader, raw ?: object, calls,
				calls ? (double)counter->sum / (double)calls : NAN,
				&counter->calls);
		double share = member_real(reader, object, "running");
		if (share < 0 || share > 1)
			reader_refuse(reader, "\"running\" must be from 0 to 1");
		else if (share < 1)
			counter->running =
				(uint64_t)llround(share * (double)(counter->enabled = 1000000000));
		member_fields(reader, object, counter_fields, counter);
		if (counter->outside_parent > counter->sum)
			reader_refuse(reader, "\"outside_parent\" is greater than \"sum\"");
		member_count(reader, object, "enabled_ns", &counter->enabled);
		member_count(reader, object, "running_ns", &counter->running);
	}
	reader->counter = NULL;
}

static bool has_room(struct reader *reader)
{
	if ((reader->tallies + 1) * reader->result->events.count > reader->most_counters)
		reader_refuse(reader,
			      "it has %zu events, and nearly all of their counters are missing",
			      reader->result->events.count);
	return !reader->failed;
}

/* `object` is an entry of "events", or the first counter of an event that has none. */
static void add_event(struct reader *reader, const char *key, json_t *object,
		      struct quantity *event)
{
	event->mode =
		(enum mode)member_choice(reader, object, "mode", mode_names, LENGTH(mode_names));
	if (json_object_get(reader->events, key))
		reader_refuse(reader, "the event \"%s\" is listed twice", key);
	if (reader->result->events.count > MAX_EVENT_COUNT && !reader->failed)
		reader->failed = !result_check_limits(reader->result, reader->error);
	if (has_room(reader))
		json_object_set_new(
			reader->events, key,
			json_integer((json_int_t)result_add_event(reader->result, event)));
}

static void add_unlisted_event(struct reader *reader, const char *key, json_t *counter)
{
	json_auto_t *name = json_string_nocheck(key);
	CLEANUP(quantity_finish) struct quantity event = { .name = json_to_text(name) };
	if (text_starts_with(key, "task-clock") || text_starts_with(key, "cpu-clock"))
		event.unit = xstrdup("ns");
	event.shared = json_is_true(json_object_get(counter, "shared"));
	add_event(reader, key, json_is_object(counter) ? counter : NULL, &event);
}

/* The tally is one of the result's, so that it grows with the events. */
static void take_tally(struct reader *reader, json_t *object, struct tally *tally)
{
	const struct result *result = reader->result;
	reader->tallies++;
	member_fields(reader, object, tally_fields, tally);
	take_counter(reader, "time", json_object_get(object, "time"), &time_quantity, tally->calls,
		     &tally->time);
	for (size_t i = 0; i < result->events.count; i++)
		counter_void(&tally->counters[i], NOT_IN_FILE);
	json_t *counters = member_of(reader, object, "counters", JSON_OBJECT), *counter;
	const char *key;
	json_object_foreach(counters, key, counter) {
		json_t *listed = json_object_get(reader->events, key);
		size_t index = listed ? (size_t)json_integer_value(listed) : result->events.count;
		if (!listed)
			add_unlisted_event(reader, key, counter);
		if (reader->failed)
			break;
		take_counter(reader, key, counter, &result->events.items[index], tally->calls,
			     &tally->counters[index]);
	}
	has_room(reader);
}

static void take_profile(struct reader *reader, json_t *object, struct profile *profile)
{
	member_fields(reader, object, profile_fields, profile);
	EACH_IN(item, reader, object, "spots")
		member_fields(reader, item, spot_fields, APPEND(profile->spots));
	EACH_IN(item, reader, object, "stacks")
		member_fields(reader, item, stack_fields, APPEND(profile->stacks));
	EACH_IN(item, reader, object, "pages")
		member_fields(reader, item, page_fields, APPEND(profile->pages));
	EACH_IN(item, reader, object, "branches")
		member_fields(reader, item, branch_fields, APPEND(profile->branches));
	take_statistics(reader, member_of(reader, object, "latency", JSON_OBJECT), 0, NAN,
			&profile->latency);
}

void reader_take_part(struct reader *reader, json_t *object, struct region *region)
{
	struct part *part = region_add_part(reader->result, region);
	member_fields(reader, object, part_fields, part);
	member_count(reader, object, "threads", &part->threads);
	take_tally(reader, object, &part->tally);
}

void reader_take_run(struct reader *reader, json_t *object, struct region *region)
{
	struct tally *run = APPEND(region->runs);
	tally_init(run, reader->result->events.count);
	take_tally(reader, object, run);
}

void reader_take_entry(struct reader *reader, json_t *object, struct region *region)
{
	region->all.calls = 1;
	take_tally(reader, object, &region->all);
	EACH_IN(item, reader, object, "threads")
		reader_take_part(reader, item, region);
	EACH_IN(item, reader, object, "runs")
		reader_take_run(reader, item, region);
	EACH_IN(item, reader, object, "profiles")
		take_profile(reader, item, APPEND(region->profiles));
	reader->region = NULL;
}

static void take_path(struct reader *reader, json_t *object, struct strings *path)
{
	reader->index = reader->result->regions.count;
	reader->region = json_string_value(json_object_get(object, "name")) ?: UNNAMED_REGION;
	member_field(reader, object, &(struct field){ "path", FIELD_TEXTS }, path);
	json_t *name = member_of(reader, object, "name", JSON_STRING);
	if (!path->count)
		strings_take(path, name ? json_to_text(name) : xstrdup(UNNAMED_REGION));
	reader->region = path->items[path->count - 1];
	if (path->count > LONGEST_PATH)
		reader_refuse(reader, "its path has %zu names; the limit is %d", path->count,
			      LONGEST_PATH);
}

/* The merges of release 0.1.0 labelled points with whole command lines. Two that differ only in a
 * secret stay apart, by a number. */
static void redact_command_param(struct reader *reader, struct properties *params)
{
	const char *command = properties_get(params, "command");
	if (!command)
		return;
	json_t *label = json_object_get(reader->redacted_commands, command);
	if (!label) {
		AUTO_FREE char *redacted = redact_command_line(command);
		const json_int_t number =
			1 + json_integer_value(json_object_get(reader->command_labels, redacted));
		AUTO_FREE char *numbered =
			xasprintf("%s # %" JSON_INTEGER_FORMAT, redacted, number);
		label = json_string_nocheck(number > 1 ? numbered : redacted);
		json_object_set_new_nocheck(reader->command_labels, redacted, json_integer(number));
		json_object_set_new_nocheck(reader->redacted_commands, command, label);
	}
	properties_set(params, "command", "%s", json_string_value(label));
}

struct region *reader_add_entry(struct reader *reader, json_t *object, enum entry_kind kind)
{
	if (kind == ENTRY_TOTAL)
		return &reader->result->total;
	CLEANUP(strings_finish) struct strings path = { 0 };
	CLEANUP(properties_finish) struct properties params = { 0 };
	enum scope scope = SCOPE_PROCESS;
	if (kind == ENTRY_REGION) {
		take_path(reader, object, &path);
		scope = (enum scope)member_choice(reader, object, "scope", scope_names,
						  LENGTH(scope_names));
	}
	member_properties(reader, member_of(reader, object, "params", JSON_OBJECT), &params);
	redact_command_param(reader, &params);
	if (result_find_region(reader->result, &path, scope, &params))
		reader_refuse(reader, "an earlier entry has the same path, scope and parameters");
	struct region *region =
		reader->failed ? NULL : result_region(reader->result, &path, scope, &params);
	reader->region = region && path.count ? region_name(region) : NULL;
	return region;
}

static void take_entries(struct reader *reader, json_t *document, const char *key,
			 enum entry_kind kind)
{
	EACH_IN(item, reader, document, key) {
		struct region *region = reader_add_entry(reader, item, kind);
		if (region)
			reader_take_entry(reader, item, region);
	}
}

void reader_take_head(struct reader *reader, json_t *document)
{
	uint64_t version = 0;
	if (strcmp(json_string_value(json_object_get(document, "format")) ?: "", "perfroi") != 0)
		reader_refuse(
			reader,
			"it is JSON but not a perfroi result, which has \"format\": \"perfroi\"");
	if (!member_count(reader, document, "version", &version) || !version)
		reader_refuse(reader, "it has no \"version\"");
	if (version > RESULT_VERSION)
		reader_refuse(
			reader,
			"its format is version %llu, and this perfroi reads up to %d; use a newer perfroi",
			(unsigned long long)version, RESULT_VERSION);
	EACH_IN(item, reader, document, "events") {
		CLEANUP(quantity_finish) struct quantity event = { 0 };
		member_fields(reader, item, event_fields, &event);
		event.scale = member_real(reader, item, "scale");
		if (event.scale <= 0)
			reader_refuse(reader, "the scale of \"%s\" must be above 0", event.name);
		if (isnan(event.scale))
			event.scale = 0;
		json_t *key = member_of(reader, item, "key", JSON_STRING)
				      ?: json_object_get(item, "name");
		if (!reader->failed)
			add_event(reader, json_string_value(key), item, &event);
	}
}

static int status_of(struct reader *reader, json_t *exit, const char *key)
{
	uint64_t status = 0;
	if (member_count(reader, exit, key, &status) && status > UCHAR_MAX)
		reader_refuse(reader, "\"%s\" must be at most %d", key, UCHAR_MAX);
	return (int)(status & UCHAR_MAX);
}

void reader_take_rest(struct reader *reader, json_t *document)
{
	struct result *result = reader->result;
	member_fields(reader, document, result_fields, result);
	result->source = result->source ?: xstrdup("unknown");
	json_t *exit = member_of(reader, document, "exit", JSON_OBJECT);
	result->exit_unknown = !result->running && !exit;
	result->exit_code = status_of(reader, exit, "code");
	result->exit_signal = status_of(reader, exit, "signal");
	redact_command(&result->command);
	EACH_IN(item, reader, document, "run_ids")
		member_fields(reader, item, run_id_fields, APPEND(result->run_ids));
	EACH_IN(item, reader, document, "metrics")
		member_fields(reader, item, metric_fields, APPEND(result->metrics));
	EACH_IN(item, reader, document, "notes") {
		CLEANUP(note_finish) struct note note = { .count = 1 };
		member_fields(reader, item, note_fields, &note);
		result_note(result, note.kind, note.subject, note.count, "%s", note.text);
	}
	json_t *total = member_of(reader, document, "total", JSON_OBJECT);
	result->total.scope = SCOPE_PROCESS;
	member_properties(reader, member_of(reader, total, "params", JSON_OBJECT),
			  &result->total.params);
	reader_take_entry(reader, total, &result->total);
	take_entries(reader, document, "points", ENTRY_POINT);
	take_entries(reader, document, "regions", ENTRY_REGION);
	json_t *costs = member_of(reader, document, "costs", JSON_OBJECT);
	for (size_t i = 0; i < LENGTH(scope_names); i++) {
		json_t *cost = member_of(reader, costs, scope_names[i], JSON_OBJECT);
		if (!cost)
			continue;
		take_tally(reader, member_of(reader, cost, "own", JSON_OBJECT),
			   &result->costs[i].own);
		take_tally(reader, member_of(reader, cost, "enclosing", JSON_OBJECT),
			   &result->costs[i].enclosing);
	}
	reader->failed = reader->failed || !result_check_limits(result, reader->error);
	if (!reader->failed && !result->run_ids.count)
		result_infer_nesting(result);
}
