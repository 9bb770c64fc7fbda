#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>

#include "base/utf8.h"

void strings_take(struct strings *strings, char *text)
{
	strings->items = array_grow(strings->items, strings->count + 1, sizeof(char *));
	strings->items[strings->count++] = text;
}

void strings_add(struct strings *strings, const char *text)
{
	strings_take(strings, xstrdup(text));
}

void strings_split(struct strings *strings, const char *text, const char *separators)
{
	AUTO_FREE char *copy = xstrdup(text);
	for (char *rest = copy; rest;) {
		char *piece = text_trim(strsep(&rest, separators));
		if (*piece)
			strings_add(strings, piece);
	}
}

static int compare_items(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort_unique(struct strings *strings)
{
	CLEANUP(strings_finish) struct strings all = TAKE(*strings, (struct strings){});
	if (all.count)
		qsort(all.items, all.count, sizeof *all.items, compare_items);
	EACH(item, all)
		if (!strings->count || strcmp(*item, strings->items[strings->count - 1]) != 0)
			strings_take(strings, TAKE(*item, nullptr));
}

char *strings_join(const struct strings *strings, const char *separator)
{
	size_t size = 1;
	EACH(item, *strings)
		size += strlen(*item) + strlen(separator);
	char *text = xcalloc(size, 1), *out = text;
	EACH(item, *strings)
		out = stpcpy(stpcpy(out, item == strings->items ? "" : separator), *item);
	return text;
}

void strings_finish(struct strings *strings)
{
	EACH(item, *strings)
		free(*item);
	free(strings->items);
	*strings = (struct strings){ 0 };
}

char *text_trim(char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	for (char *end = strchr(text, 0); end > text && isspace((unsigned char)end[-1]);)
		*--end = 0;
	return text;
}

bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

char *text_replace(const char *text, const char *pattern, const char *replacement)
{
	CLEANUP(strings_finish) struct strings pieces = { 0 };
	for (const char *at; *pattern && (at = strstr(text, pattern)); text = at + strlen(pattern))
		strings_take(&pieces, xstrndup(text, (size_t)(at - text)));
	strings_add(&pieces, text);
	return strings_join(&pieces, replacement);
}

char *text_group_digits(char *text, uint64_t number)
{
	char digits[GROUPED_DIGITS_SIZE], *out = text;
	const int count = snprintf(digits, sizeof digits, "%" PRIu64, number);
	for (int i = 0; i < count; i++) {
		if (i && (count - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	*out = 0;
	return text;
}

static bool is_control(wchar_t c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

static char *escape(const char *text, bool controls)
{
	char *escaped = xcalloc(strlen(text) + 1, 4), *out = escaped;
	while (*text) {
		wchar_t c;
		size_t length = utf8_decode(text, &c);
		if (length && !(controls && is_control(c)))
			while (length--)
				*out++ = *text++;
		else
			out += sprintf(out, "\\x%02x", (unsigned char)*text++);
	}
	return escaped;
}

char *text_valid(const char *text)
{
	return escape(text, false);
}

char *text_printable(const char *text)
{
	return escape(text, true);
}

size_t text_distance(const char *a, const char *b)
{
	size_t height = strlen(a), width = strlen(b) + 1;
	AUTO_FREE size_t *rows = xcalloc(3 * width, sizeof *rows);
	for (size_t i = 0; i <= height; i++) {
		size_t *row = rows + i % 3 * width, *above = rows + (i + 2) % 3 * width;
		const size_t *two_above = rows + (i + 1) % 3 * width;
		for (size_t j = 0; j < width; j++) {
			row[j] = i + j;
			if (!i || !j)
				continue;
			row[j] = MIN(MIN(row[j - 1], above[j]) + 1,
				     above[j - 1] + !!strncasecmp(a + i - 1, b + j - 1, 1));
			if (i > 1 && j > 1 && !strncasecmp(a + i - 1, b + j - 2, 1) &&
			    !strncasecmp(a + i - 2, b + j - 1, 1))
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[height % 3 * width + width - 1];
}

bool text_to_count(const char *text, const char *what, uint64_t least, uint64_t most,
		   uint64_t *count, struct error *error)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *digits = text_trim(copy), *end;
	errno = 0;
	*count = strtoull(digits, &end, 10);
	if (!isdigit((unsigned char)*digits) || *end || errno || *count < least || *count > most)
		return fail(error,
			    "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			    what, least, most, text);
	return true;
}

char *text_of_file(const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	va_start(arguments, path_format);
	vsnprintf(path, sizeof path, path_format, arguments);
	va_end(arguments);

	AUTO_FCLOSE FILE *file = fopen(path, "re");
	AUTO_FREE char *text = NULL;
	if (!file)
		return NULL;
	if (getdelim(&text, &(size_t){ 0 }, 0, file) < 0)
		return ferror(file) ? NULL : xstrdup("");
	return xstrdup(text_trim(text));
}
