#include "results/json_counter.h"

#include <math.h>

static char *put_digits(char *out, uint64_t value)
{
	if (value >= 10)
		out = put_digits(out, value / 10);
	*out = (char)('0' + value % 10);
	return out + 1;
}

/* One string, since histograms are most of a file and an array of numbers is far slower. */
static json_t *json_of_bins(const struct distribution *calls)
{
	AUTO_FREE char *text =
		xreallocarray(NULL, calls->bins.count, 2 * sizeof "18446744073709551615");
	char *out = text;
	EACH(bin, calls->bins) {
		out = put_digits(out, bin->value);
		*out++ = ':';
		out = put_digits(out, bin->count);
		*out++ = ' ';
	}
	return json_stringn_nocheck(text, (size_t)(out - 1 - text));
}

void json_set_amount(json_t *object, const char *key, bool known, uint64_t count, double scale)
{
	if (!known)
		json_set(object, key, json_null());
	else if (scale == 1)
		json_set_count(object, key, count);
	else
		json_set(object, key, json_of_real((double)count * scale));
}

void json_set_statistics(json_t *object, const struct distribution *calls, uint64_t expected,
			 double scale, unsigned detail)
{
	static const struct {
		const char *key;
		unsigned percent;
	} percentiles[] = { { "p50", 50 }, { "p90", 90 }, { "p99", 99 } };
	if (!calls->count && !(detail & DETAIL_NULLS))
		return;
	json_set_amount(object, "min", calls->count, calls->min, scale);
	json_set_amount(object, "max", calls->count, calls->max, scale);
	json_set(object, "mean", json_of_real(calls->count ? calls->mean * scale : NAN));
	json_set(object, "stddev", json_of_real(distribution_stddev(calls) * scale));
	for (size_t i = 0; i < LENGTH(percentiles); i++) {
		uint64_t value = 0;
		bool known = distribution_percentile(calls, percentiles[i].percent, &value);
		json_set_amount(object, percentiles[i].key, known, value, scale);
	}
	if (calls->count != expected)
		json_set_count(object, "count", calls->count);
	if (calls->bins.count && detail & DETAIL_HISTOGRAM)
		json_set(object, calls->coarse ? "buckets" : "values", json_of_bins(calls));
}

json_t *json_of_counter(const struct counter *counter, const struct quantity *event, uint64_t calls,
			unsigned detail)
{
	json_t *object = must(json_object()), *raw = object;
	double scale = quantity_amount(event, 1);
	json_set_amount(object, "sum", !counter->reason, counter->sum, scale);
	if (counter->reason) {
		json_set(object, "reason", json_of_text(counter->reason));
	} else {
		if (scale != 1) {
			json_set_statistics(object, &counter->calls, calls, scale,
					    detail & ~DETAIL_HISTOGRAM);
			json_set(object, "raw", raw = json_object());
			json_set_count(raw, "sum", counter->sum);
		}
		json_set_statistics(raw, &counter->calls, calls, 1, detail);
		json_set_fields(object, counter_fields, counter);
		if (counter->running < counter->enabled)
			json_set(object, "running", json_of_real(counter_running(counter)));
		if (counter->enabled || counter->running) {
			json_set_count(object, "enabled_ns", counter->enabled);
			json_set_count(object, "running_ns", counter->running);
		}
	}
	if (event->mode != MODE_ALL)
		json_set(object, "mode", json_string(mode_names[event->mode]));
	if (event->shared)
		json_set(object, "shared", json_true());
	return object;
}
