/* A result, as web/regions.js reads it. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/shell.h"
#include "report/chart_data.h"
#include "results/metrics.h"
#include "results/remarks.h"

struct source {
	struct chart_data *data;
	const struct result *result;
	struct derivations derivations;
};

static void put_properties(struct chart_data *data, const char *key, const struct properties *all)
{
	data_open(data, key, '[');
	EACH(property, *all)
		data_texts(data, NULL, (char *[]){ property->name, property->value }, 2);
	data_close(data, ']');
}

static void put_distribution(struct chart_data *data, const char *key,
			     const struct distribution *distribution)
{
	static const struct {
		const char *key;
		unsigned percent;
	} percentiles[] = { { "p10", 10 }, { "p50", 50 }, { "p90", 90 }, { "p99", 99 } };
	if (!distribution->count)
		return;
	data_open(data, key, '{');
	data_count(data, "count", distribution->count);
	data_number(data, "min", distribution->min);
	data_number(data, "max", distribution->max);
	data_number(data, "mean", distribution->mean);
	data_number(data, "stddev", distribution_stddev(distribution));
	uint64_t value;
	for (size_t i = 0; i < LENGTH(percentiles); i++)
		if (distribution_percentile(distribution, percentiles[i].percent, &value))
			data_number(data, percentiles[i].key, value);
	if (distribution->bins.count) {
		data_count(data, "coarse", distribution->coarse);
		data_open(data, "bins", '[');
		EACH(bin, distribution->bins) {
			data_number(data, NULL, bin->value);
			data_number(data, NULL, bin->count);
		}
		data_close(data, ']');
	}
	data_close(data, '}');
}

/* Leaves the cell open. */
static void open_cell(struct chart_data *data, const char *reason, double sum, double running)
{
	data_open(data, NULL, '{');
	data_text(data, "reason", reason);
	data_number(data, "sum", reason ? NAN : sum);
	if (!reason && running < 1)
		data_number(data, "running", running);
}

/* The cells are in the order of put_measures. */
static void put_tally(const struct source *source, const struct region *region,
		      const struct tally *tally, bool with_calls)
{
	struct chart_data *data = source->data;
	data_number(data, "calls", tally->calls);
	data_count(data, "work", tally->work);
	data_count(data, "unclosed", tally->unclosed);
	data_count(data, "overlapped", tally->overlapped);
	data_count(data, "skipped", tally->skipped);
	data_count(data, "unsynchronised", tally->unsynchronised);
	data_open(data, "cells", '[');
	for (size_t i = 0; i <= source->result->events.count; i++) {
		const struct counter *counter = counter_at(tally, i);
		open_cell(data, counter->reason, counter->sum, counter_running(counter));
		if (!counter->reason && with_calls)
			put_distribution(data, "calls", &counter->calls);
		data_number(data, "marks", marks_share(source->result, region, tally, i) ?: NAN);
		data_close(data, '}');
	}
	EACH(derived, source->derivations) {
		double value = formula_value(derived->formula, source->result, tally);
		open_cell(data, isfinite(value) ? NULL : "an input is missing, or a divisor is 0",
			  value, formula_running(derived->formula, source->result, tally));
		data_close(data, '}');
	}
	data_close(data, ']');
}

static void put_measures(const struct source *source)
{
	struct chart_data *data = source->data;
	data_open(data, "measures", '[');
	data_open(data, NULL, '{');
	data_text(data, "name", "time");
	data_text(data, "unit", "ns");
	data_close(data, '}');
	EACH(event, source->result->events) {
		AUTO_FREE char *label = quantity_label(event);
		data_open(data, NULL, '{');
		data_text(data, "name", label);
		data_text(data, "unit", event->unit);
		data_text(data, "detail", event->origin);
		data_number(data, "scale", event->scale ? event->scale : NAN);
		data_count(data, "shared", event->shared);
		data_close(data, '}');
	}
	EACH(derived, source->derivations) {
		data_open(data, NULL, '{');
		data_text(data, "name", derived->metric.name);
		data_text(data, "unit", derived->metric.unit);
		data_text(data, "detail", derived->metric.formula);
		data_count(data, "derived", true);
		data_close(data, '}');
	}
	data_close(data, ']');
}

static void put_profile(struct chart_data *data, const struct profile *profile)
{
	data_open(data, NULL, '{');
	data_text(data, "event", profile->event);
	data_number(data, "samples", profile->samples);
	data_number(data, "lost", profile->lost);
	data_number(data, "throttled", profile->throttled);
	put_distribution(data, "latency", &profile->latency);
	data_open(data, "spots", '[');
	EACH(spot, profile->spots) {
		data_open(data, NULL, '{');
		data_text(data, "function", spot->function ? spot->function : "[unknown]");
		data_text(data, "module", spot->module);
		data_text(data, "file", spot->file);
		data_number(data, "line", spot->line);
		data_number(data, "samples", spot->samples);
		data_number(data, "share", profile_share(profile, spot->samples, spot->events));
		data_close(data, '}');
	}
	data_close(data, ']');
	data_open(data, "pages", '[');
	EACH(page, profile->pages) {
		AUTO_FREE char *address = xasprintf("%#" PRIx64, page->address);
		data_open(data, NULL, '{');
		data_text(data, "mapping", page->mapping);
		data_text(data, "address", address);
		data_number(data, "samples", page->samples);
		data_number(data, "share", profile_share(profile, page->samples, page->events));
		data_close(data, '}');
	}
	data_close(data, ']');
	data_open(data, "branches", '[');
	EACH(branch, profile->branches) {
		data_open(data, NULL, '{');
		data_text(data, "from", branch->from);
		data_text(data, "to", branch->to);
		data_number(data, "taken", branch->taken);
		data_number(data, "mispredicted", branch->mispredicted);
		data_close(data, '}');
	}
	data_close(data, ']');
	data_close(data, '}');
}

static void put_part(const struct source *source, const struct region *region,
		     const struct part *part)
{
	struct chart_data *data = source->data;
	data_open(data, NULL, '{');
	data_number(data, "rank", part->rank < 0 ? NAN : (double)part->rank);
	data_number(data, "cpu", part->cpu < 0 ? NAN : (double)part->cpu);
	data_text(data, "host", part->host);
	data_number(data, "tid", part->tid < 0 ? NAN : (double)part->tid);
	data_count(data, "folded", part->threads > 1 ? part->threads : 0);
	put_tally(source, region, &part->tally, false);
	data_close(data, '}');
}

static void put_region(const struct source *source, const struct region *region)
{
	struct chart_data *data = source->data;
	data_open(data, NULL, '{');
	data_texts(data, "path", region->path.items, region->path.count);
	data_text(data, "scope", scope_names[region->scope]);
	put_properties(data, "params", &region->params);
	put_tally(source, region, &region->all, true);
	if (region->runs.count > 1) {
		data_open(data, "runs", '[');
		EACH(run, region->runs) {
			data_open(data, NULL, '{');
			put_tally(source, region, run, region->params.count);
			data_close(data, '}');
		}
		data_close(data, ']');
	}
	if (region->parts.count > 1) {
		data_open(data, "parts", '[');
		EACH(part, region->parts)
			put_part(source, region, part);
		data_close(data, ']');
	}
	data_open(data, "profiles", '[');
	EACH(profile, region->profiles)
		put_profile(data, profile);
	data_close(data, ']');
	data_close(data, '}');
}

static void describe(struct chart_data *data, const void *subject)
{
	const struct result *result = subject;
	struct source source = { .data = data, .result = result };
	AUTO_FREE char *command = shell_line(&result->command);
	AUTO_FREE char *outcome = outcome_text(result);
	derivations_init(&source.derivations, result);
	data_text(data, "kind", "result");
	data_text(data, "source", result->source);
	data_text(data, "command", command);
	data_text(data, "outcome", outcome);
	data_count(data, "self", result->self);
	data_count(data, "net", result->net);
	put_properties(data, "settings", &result->settings);
	data_notes(data, result->notes.items, result->notes.count);
	put_measures(&source);
	data_open(data, "regions", '[');
	if (!result->points.count)
		put_region(&source, &result->total);
	EACH(point, result->points)
		put_region(&source, *point);
	EACH(region, result->regions)
		put_region(&source, *region);
	data_close(data, ']');
	derivations_finish(&source.derivations);
}

bool chart_result(const struct result *result, enum chart_format format,
		  const struct chart_choice *choice, FILE *out, struct error *error)
{
	return chart_write(describe, result, format, choice, out, error);
}
