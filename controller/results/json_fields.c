#include "results/json_fields.h"
#include "results/json.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// clang-format off
#define FIELD(type, member, kind) { #member, FIELD_##kind, offsetof(struct type, member) }
const struct field result_fields[] = {
	FIELD(result, source, TEXT_IF), FIELD(result, command, TEXTS),
	FIELD(result, running, FLAG_IF), FIELD(result, self, FLAG_IF), FIELD(result, net, FLAG_IF),
	FIELD(result, trace, TEXT_IF), FIELD(result, settings, PROPERTIES), { 0 },
};
const struct field event_fields[] = {
	FIELD(quantity, name, TEXT), FIELD(quantity, meaning, TEXT_IF),
	FIELD(quantity, unit, TEXT_IF), FIELD(quantity, shared, FLAG_IF),
	FIELD(quantity, origin, TEXT_IF), { 0 },
};
const struct field metric_fields[] = {
	FIELD(metric, name, TEXT), FIELD(metric, formula, TEXT), FIELD(metric, unit, TEXT_IF), { 0 },
};
const struct field note_fields[] = {
	FIELD(note, kind, TEXT), FIELD(note, subject, TEXT_IF), FIELD(note, text, TEXT),
	FIELD(note, count, COUNT), { 0 },
};
const struct field run_id_fields[] = {
	FIELD(run_id, id, TEXT), FIELD(run_id, inside, TEXTS_IF), FIELD(run_id, from_ns, COUNT_IF),
	FIELD(run_id, to_ns, COUNT_IF), { 0 },
};
const struct field counter_fields[] = {
	FIELD(counter, outside_parent, COUNT_IF), FIELD(counter, error, COUNT_IF), { 0 },
};
const struct field tally_fields[] = {
	FIELD(tally, run, COUNT_IF), FIELD(tally, calls, COUNT), FIELD(tally, unclosed, COUNT),
	FIELD(tally, overlapped, COUNT_IF), FIELD(tally, skipped, COUNT_IF),
	FIELD(tally, work, COUNT_IF), FIELD(tally, marks, COUNT_IF), FIELD(tally, hellos, COUNT_IF),
	FIELD(tally, overhead, COUNT_IF), FIELD(tally, unsynchronised, FLAG_IF),
	FIELD(tally, crosses_parent, FLAG_IF), { 0 },
};
const struct field part_fields[] = {
	FIELD(part, rank, ID_IF), FIELD(part, host, TEXT_IF), FIELD(part, cpu, ID_IF),
	FIELD(part, pid, ID_IF), FIELD(part, tid, ID_IF), FIELD(part, name, TEXT_IF), { 0 },
};
const struct field profile_fields[] = {
	FIELD(profile, event, TEXT), FIELD(profile, period, COUNT_IF),
	FIELD(profile, frequency, COUNT_IF), FIELD(profile, samples, COUNT),
	FIELD(profile, events, COUNT_IF),
	FIELD(profile, lost, COUNT), FIELD(profile, throttled, COUNT), { 0 },
};
const struct field spot_fields[] = {
	FIELD(hot_spot, function, TEXT_IF), FIELD(hot_spot, module, TEXT_IF),
	FIELD(hot_spot, file, TEXT_IF), FIELD(hot_spot, line, COUNT_IF),
	FIELD(hot_spot, samples, COUNT), FIELD(hot_spot, events, COUNT_IF), { 0 },
};
const struct field stack_fields[] = {
	FIELD(hot_stack, functions, TEXTS), FIELD(hot_stack, samples, COUNT),
	FIELD(hot_stack, events, COUNT_IF), { 0 },
};
const struct field page_fields[] = {
	FIELD(hot_page, mapping, TEXT_IF), FIELD(hot_page, address, ADDRESS),
	FIELD(hot_page, samples, COUNT), FIELD(hot_page, events, COUNT_IF), { 0 },
};
const struct field branch_fields[] = {
	FIELD(hot_branch, from, TEXT_IF), FIELD(hot_branch, to, TEXT_IF),
	FIELD(hot_branch, taken, COUNT), FIELD(hot_branch, mispredicted, COUNT), { 0 },
};
// clang-format on

const char *const mode_names[3] = { [MODE_ALL] = "all",
				    [MODE_USER] = "user",
				    [MODE_KERNEL] = "kernel" };

/* The byte that an escape at `text` stands for, or 0 if there is none. */
static int escaped_byte(const char *text)
{
	if (text[0] != '\\' || text[1] != 'x' || !isxdigit((unsigned char)text[2]) ||
	    !isxdigit((unsigned char)text[3]))
		return 0;
	int byte = (int)strtol((char[]){ text[2], text[3], 0 }, NULL, 16);
	return byte >= 0x80 || byte == '\\' ? byte : 0;
}

json_t *json_of_text(const char *text)
{
	if (!text)
		return json_null();
	AUTO_FREE char *guarded = xcalloc(strlen(text) + 1, 2);
	for (char *out = guarded; *text; text++)
		out = escaped_byte(text) ? stpcpy(out, "\\x5c") : mempcpy(out, text, 1);
	AUTO_FREE char *valid = text_valid(guarded);
	return must(json_string_nocheck(valid));
}

char *json_to_text(const json_t *string)
{
	char *text = xstrdup(json_string_value(string) ?: ""), *out = text;
	for (const char *in = text; *in;) {
		int byte = escaped_byte(in);
		*out++ = (char)(byte ?: *in);
		in += byte ? 4 : 1;
	}
	*out = 0;
	return text;
}

json_t *json_of_real(double value)
{
	/* What fifteen digits would round to 5.0 is read back as 5, and so is written as that. */
	char text[32];
	double whole = rint(value);
	if (value != whole && fabs(value - whole) < 1e-14 * fabs(value)) {
		snprintf(text, sizeof text, "%.*g", DBL_DIG, value);
		value = strtod(text, NULL) == whole ? whole : value;
	}
	if (fabs(value) < 0x1p63 && value == whole)
		return must(json_integer((json_int_t)value));
	return isfinite(value) ? must(json_real(value)) : json_null();
}

size_t json_precision_for(double value)
{
	int digits = DBL_DIG;
	for (char text[32]; value && digits < DBL_DECIMAL_DIG; digits++) {
		snprintf(text, sizeof text, "%.*g", digits, value);
		if (strtod(text, NULL) == value)
			break;
	}
	return JSON_REAL_PRECISION(digits);
}

char *json_to_property(const json_t *value)
{
	if (json_is_string(value))
		return json_to_text(value);
	if (!json_is_number(value) && !json_is_boolean(value))
		return NULL;
	return must(
		json_dumps(value, JSON_ENCODE_ANY | json_precision_for(json_real_value(value))));
}

/* Only a number that reads back as it was typed is written as one: 1.10 is not 1.1. */
static json_t *json_of_property(const char *text)
{
	json_auto_t *number = isdigit((unsigned char)*text) || *text == '-'
				      ? json_loads(text, JSON_DECODE_ANY, NULL)
				      : NULL;
	AUTO_FREE char *again = json_to_property(number);
	bool fits = json_precision_for(json_real_value(number)) == JSON_REAL_PRECISION(DBL_DIG);
	return again && fits && !strcmp(again, text) ? json_incref(number) : json_of_text(text);
}

json_t *json_of_properties(const struct properties *properties)
{
	json_t *object = must(json_object());
	EACH(property, *properties) {
		json_auto_t *name = json_of_text(property->name);
		json_object_set_new_nocheck(object, json_string_value(name),
					    json_of_property(property->value));
	}
	return object;
}

void json_set(json_t *object, const char *key, json_t *value)
{
	json_object_set_new_nocheck(object, key, must(value));
}

void json_set_count(json_t *object, const char *key, uint64_t count)
{
	if (count <= INT64_MAX) {
		json_set(object, key, json_integer((json_int_t)count));
		return;
	}
	AUTO_FREE char *exact = xasprintf("%s_exact", key);
	json_set(object, key, json_of_real((double)count));
	json_set(object, exact, json_sprintf("%" PRIu64, count));
}

/* NULL leaves the field out. */
static json_t *json_of_field(enum field_kind kind, const void *at)
{
	switch (kind) {
	case FIELD_ID_IF:
		return *(const int64_t *)at < 0 ? NULL : json_integer(*(const int64_t *)at);
	case FIELD_FLAG_IF:
		return *(const bool *)at ? json_true() : NULL;
	case FIELD_TEXT:
		return json_of_text(*(char *const *)at ?: "");
	case FIELD_TEXT_IF:
		return *(char *const *)at ? json_of_text(*(char *const *)at) : NULL;
	case FIELD_TEXTS:
	case FIELD_TEXTS_IF: {
		if (kind == FIELD_TEXTS_IF && !((const struct strings *)at)->count)
			return nullptr;
		json_t *array = must(json_array());
		EACH(text, *(const struct strings *)at)
			json_array_append_new(array, json_of_text(*text));
		return array;
	}
	case FIELD_ADDRESS:
		return json_sprintf("0x%" PRIx64, *(const uint64_t *)at);
	case FIELD_PROPERTIES:
		return json_of_properties(at);
	default:
		return NULL;
	}
}

void json_set_fields(json_t *object, const struct field *fields, const void *item)
{
	for (const struct field *field = fields; field->key; field++) {
		const void *at = (const char *)item + field->offset;
		json_t *value = json_of_field(field->kind, at);
		if (value)
			json_set(object, field->key, value);
		else if (field->kind == FIELD_COUNT ||
			 (field->kind == FIELD_COUNT_IF && *(const uint64_t *)at))
			json_set_count(object, field->key, *(const uint64_t *)at);
	}
}

char *json_quoted(const char *text)
{
	json_t *string = json_of_text(text);
	char *quoted = must(json_dumps(string, JSON_ENCODE_ANY));
	json_decref(string);
	return quoted;
}
