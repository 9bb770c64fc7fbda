/* How the model's values are spelled in JSON: tables that the writer and the reader share. */
#pragma once

#include <jansson.h>

#include "results/model.h"

enum { RESULT_VERSION = 1 };

/* The kinds that end in _IF are left out while they are zero. */
enum field_kind {
	FIELD_COUNT,
	FIELD_COUNT_IF,
	FIELD_ID_IF, /* left out while it is -1 */
	FIELD_FLAG_IF,
	FIELD_TEXT,
	FIELD_TEXT_IF,
	FIELD_TEXTS,
	FIELD_TEXTS_IF,
	FIELD_ADDRESS,
	FIELD_PROPERTIES,
};

/* A table of them ends with one that has no key. */
struct field {
	const char *key;
	enum field_kind kind;
	size_t offset;
};

extern const struct field result_fields[], event_fields[], metric_fields[], note_fields[],
	run_id_fields[], counter_fields[], tally_fields[], part_fields[], profile_fields[],
	spot_fields[], stack_fields[], page_fields[], branch_fields[];
extern const char *const mode_names[3];

/* Any bytes as a string, or null for NULL. Bytes that are not UTF-8 read `\xNN`, and a backslash
 * that would look like such an escape reads `\x5c`, so that different names stay different. */
json_t *json_of_text(const char *text);
/* Undoes that, into a new string. */
char *json_to_text(const json_t *string);
/* Null unless it is finite. A whole number keeps all of its digits, and is quicker that way. */
json_t *json_of_real(double value);
json_t *json_of_properties(const struct properties *properties);
/* A string, number or truth value as a new string; NULL for anything else. */
char *json_to_property(const json_t *value);
/* Takes the value. The key is valid UTF-8. */
void json_set(json_t *object, const char *key, json_t *value);
/* Past 2^63 the number is rounded, and KEY_exact has its digits as a string. */
void json_set_count(json_t *object, const char *key, uint64_t count);
void json_set_fields(json_t *object, const struct field *fields, const void *item);
/* The flag for json_dump*() that prints this number shortly and reads back the same. */
size_t json_precision_for(double value);
