/* What the page and the SVG are drawn from: JSON that is streamed, and safe in a script element. */
#pragma once

#include "report/charts.h"

struct chart_data {
	FILE *out;
	bool after_value;
};

/* `key` is NULL inside an array. Under a key, a NULL text or a NAN is left out. */
void data_open(struct chart_data *data, const char *key, char bracket);
void data_close(struct chart_data *data, char bracket);
void data_text(struct chart_data *data, const char *key, const char *text);
void data_number(struct chart_data *data, const char *key, double value);
/* Left out while it is zero. */
void data_count(struct chart_data *data, const char *key, uint64_t count);
void data_numbers(struct chart_data *data, const char *key, const double *values, size_t count);
void data_texts(struct chart_data *data, const char *key, char *const *texts, size_t count);
void data_notes(struct chart_data *data, const struct note *notes, size_t count);

/* Adds a subject's fields to the report's object. */
typedef void chart_describer(struct chart_data *data, const void *subject);

bool chart_write(chart_describer *describe, const void *subject, enum chart_format format,
		 const struct chart_choice *choice, FILE *out, struct error *error);
