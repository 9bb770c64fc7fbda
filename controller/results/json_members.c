#include "results/json_members.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void reader_refuse(struct reader *reader, const char *format, ...)
{
	if (TAKE(reader->failed, true))
		return;
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *cause = xvasprintf(format, arguments);
	va_end(arguments);
	fail(reader->error, "%s", cause);
	if (reader->counter)
		fail(reader->error, "in \"%s\", %s", reader->counter, reader->error->message);
	if (reader->region)
		fail(reader->error, "regions[%zu] (%.100s): %s", reader->index, reader->region,
		     reader->error->message);
}

json_t *member_of(struct reader *reader, json_t *object, const char *key, json_type type)
{
	static const char *const names[] = { [JSON_OBJECT] = "an object",
					     [JSON_ARRAY] = "an array",
					     [JSON_STRING] = "a string",
					     [JSON_REAL] = "a number",
					     [JSON_TRUE] = "true or false" };
	if (object && !json_is_object(object))
		reader_refuse(reader, "an object with \"%s\" was expected", key);
	json_t *value = json_object_get(object, key);
	if (!value || json_is_null(value))
		return NULL;
	if (type == (json_is_number(value)    ? JSON_REAL
		     : json_is_boolean(value) ? JSON_TRUE
					      : json_typeof(value)))
		return value;
	reader_refuse(reader, "\"%s\" must be %s", key, names[type]);
	return NULL;
}

/* Histograms are most of a file, and strtoull() would take a tenth of the time to read it. */
const char *decimal_from(const char *text, uint64_t *count)
{
	const char *at = text;
	uint64_t value = 0;
	for (; *at >= '0' && *at <= '9'; at++)
		if (__builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, *at - '0', &value))
			return NULL;
	*count = value;
	return at > text ? at : NULL;
}

static bool address_from(const char *text, uint64_t *address)
{
	char *end;
	errno = 0;
	*address = strtoull(text, &end, 16);
	return isdigit((unsigned char)*text) && !errno && !*end;
}

bool member_count(struct reader *reader, json_t *object, const char *key, uint64_t *count)
{
	json_t *number = member_of(reader, object, key, JSON_REAL);
	if (!number)
		return false;
	double value = json_number_value(number);
	if (json_is_integer(number) && value >= 0) {
		*count = (uint64_t)json_integer_value(number);
		return true;
	}
	AUTO_FREE char *exact = xasprintf("%s_exact", key);
	const char *digits = json_string_value(member_of(reader, object, exact, JSON_STRING));
	if (!digits && value >= 0 && value < 0x1p64 && value == floor(value))
		*count = (uint64_t)value;
	else if (!digits || !(digits = decimal_from(digits, count)) || *digits)
		reader_refuse(reader, "\"%s\" must be a whole number from 0 to 2^64 - 1, not %.15g",
			      key, value);
	return true;
}

double member_real(struct reader *reader, json_t *object, const char *key)
{
	json_t *number = member_of(reader, object, key, JSON_REAL);
	return number ? json_number_value(number) : NAN;
}

size_t member_choice(struct reader *reader, json_t *object, const char *key,
		     const char *const *names, size_t count)
{
	const char *text = json_string_value(member_of(reader, object, key, JSON_STRING));
	for (size_t i = 0; i < count; i++)
		if (!text || !strcasecmp(text, names[i]))
			return i;
	reader_refuse(reader, "\"%s\" must be \"%s\" or \"%s\", not \"%s\"", key, names[count - 2],
		      names[count - 1], text);
	return 0;
}

void member_properties(struct reader *reader, json_t *object, struct properties *properties)
{
	const char *key;
	json_t *value;
	json_object_foreach(object, key, value) {
		json_auto_t *string = json_string_nocheck(key);
		AUTO_FREE char *name = json_to_text(string), *text = json_to_property(value);
		if (text)
			*APPEND(*properties) =
				(struct property){ TAKE(name, nullptr), TAKE(text, nullptr) };
		else if (!json_is_null(value))
			reader_refuse(reader, "\"%s\" must be a string or a number", key);
	}
	properties_sort(properties);
}

void member_field(struct reader *reader, json_t *object, const struct field *field, void *at)
{
	const char *key = field->key, *text;
	json_t *value;
	uint64_t id = 0;
	switch (field->kind) {
	case FIELD_COUNT:
	case FIELD_COUNT_IF:
		member_count(reader, object, key, at);
		break;
	case FIELD_ID_IF:
		if (member_real(reader, object, key) >= 0 &&
		    member_count(reader, object, key, &id) && !reader->failed)
			*(int64_t *)at = id > INT64_MAX ? INT64_MAX : (int64_t)id;
		break;
	case FIELD_FLAG_IF:
		value = member_of(reader, object, key, JSON_TRUE);
		*(bool *)at = json_is_true(value);
		break;
	case FIELD_TEXT:
	case FIELD_TEXT_IF:
		value = member_of(reader, object, key, JSON_STRING);
		if (!value && field->kind == FIELD_TEXT)
			reader_refuse(reader, "an entry has no \"%s\"", key);
		if (value || field->kind == FIELD_TEXT)
			*(char **)at = json_to_text(value);
		break;
	case FIELD_TEXTS:
	case FIELD_TEXTS_IF:
		EACH_IN(item, reader, object, key) {
			if (!json_is_string(item))
				reader_refuse(reader, "\"%s\" must hold strings", key);
			strings_take(at, json_to_text(item));
		}
		break;
	case FIELD_ADDRESS:
		text = json_string_value(member_of(reader, object, key, JSON_STRING));
		if (!text || !address_from(text, at))
			reader_refuse(reader, "\"%s\" must be a string such as \"0x7f00\"", key);
		break;
	case FIELD_PROPERTIES:
		member_properties(reader, member_of(reader, object, key, JSON_OBJECT), at);
		break;
	}
}

void member_fields(struct reader *reader, json_t *object, const struct field *fields, void *item)
{
	for (const struct field *field = fields; field->key; field++)
		member_field(reader, object, field, (char *)item + field->offset);
}
