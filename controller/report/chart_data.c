#include "report/chart_data.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/digits.h"
#include "results/remarks.h"

static void start_value(struct chart_data *data, const char *key)
{
	if (data->after_value)
		putc_unlocked(',', data->out);
	data->after_value = true;
	if (!key)
		return;
	putc_unlocked('"', data->out);
	fputs_unlocked(key, data->out);
	fputs_unlocked("\":", data->out);
}

void data_open(struct chart_data *data, const char *key, char bracket)
{
	start_value(data, key);
	putc_unlocked(bracket, data->out);
	data->after_value = false;
}

void data_close(struct chart_data *data, char bracket)
{
	putc_unlocked(bracket, data->out);
	data->after_value = true;
}

/* U+FFFE and U+FFFF are UTF-8, but XML refuses them. */
static bool is_noncharacter(const char *text)
{
	return text_starts_with(text, "\xef\xbf\xbe") || text_starts_with(text, "\xef\xbf\xbf");
}

void data_text(struct chart_data *data, const char *key, const char *text)
{
	if (key && !text)
		return;
	start_value(data, key);
	AUTO_FREE char *printable = text_printable(text ? text : "");
	putc_unlocked('"', data->out);
	for (const char *at = printable; *at; at++) {
		if (*at == '"' || *at == '\\' || *at == '<')
			fprintf(data->out, "\\u%04x", *at);
		else if (*at == '\xef' && is_noncharacter(at))
			at += 2, fprintf(data->out, "\\\\xef\\\\xbf\\\\x%x", (unsigned char)*at);
		else
			putc_unlocked(*at, data->out);
	}
	putc_unlocked('"', data->out);
}

void data_number(struct chart_data *data, const char *key, double value)
{
	if (key && isnan(value))
		return;
	start_value(data, key);
	if (isnan(value))
		fputs("null", data->out);
	else if (isinf(value))
		fputs(value > 0 ? "1e999" : "-1e999", data->out);
	else if (value >= 0 && value < 0x1p64 && value == floor(value))
		digits_print((uint64_t)value, 1, data->out);
	else
		fprintf(data->out, "%.12g", value);
}

void data_count(struct chart_data *data, const char *key, uint64_t count)
{
	if (count)
		data_number(data, key, (double)count);
}

void data_numbers(struct chart_data *data, const char *key, const double *values, size_t count)
{
	data_open(data, key, '[');
	for (size_t i = 0; i < count; i++)
		data_number(data, NULL, values[i]);
	data_close(data, ']');
}

void data_texts(struct chart_data *data, const char *key, char *const *texts, size_t count)
{
	data_open(data, key, '[');
	for (size_t i = 0; i < count; i++)
		data_text(data, NULL, texts[i]);
	data_close(data, ']');
}

void data_notes(struct chart_data *data, const struct note *notes, size_t count)
{
	data_open(data, "notes", '[');
	for (size_t i = 0; i < count; i++) {
		data_open(data, NULL, '{');
		data_text(data, "subject", note_heading(&notes[i]));
		data_text(data, "text", notes[i].text);
		data_count(data, "count", notes[i].count);
		data_close(data, '}');
	}
	data_close(data, ']');
}
