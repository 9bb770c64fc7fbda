/* Names and numbers as markers spell them, with no help from libc. */
#ifndef PERFROI_MARKER_TEXT_H
#define PERFROI_MARKER_TEXT_H

#include "marker_noops.h"

/* Bytes of a name past this many are ignored. */
enum { PERFROI_MARKER_NAME = 255 };

/* Room for one name, every byte escaped, and for the words and numbers around it. */
struct perfroi_line {
	size_t length;
	char text[4 * PERFROI_MARKER_NAME + 160];
};

static inline size_t perfroi_marker_length(const char *name, size_t length)
{
	size_t at = 0;
	while (at < PERFROI_MARKER_NAME && at < length && name[at])
		at++;
	return at;
}

/* FNV-1a, and never 0. */
static inline uint64_t perfroi_marker_hash(const char *name, size_t length)
{
	uint64_t hash = 0xcbf29ce484222325u;
	while (length--)
		hash = (hash ^ (unsigned char)*name++) * 0x100000001b3u;
	return hash | 1;
}

/* The text always ends at a NUL. */
static inline void perfroi_line_put(struct perfroi_line *line, char c)
{
	if (line->length >= sizeof line->text - 1)
		return;
	line->text[line->length++] = c;
	line->text[line->length] = 0;
}

static inline void perfroi_line_add(struct perfroi_line *line, const char *text)
{
	while (*text)
		perfroi_line_put(line, *text++);
}

static inline void perfroi_line_start(struct perfroi_line *line, const char *text)
{
	line->length = 0;
	line->text[0] = 0;
	perfroi_line_add(line, text);
}

static inline void perfroi_line_number(struct perfroi_line *line, uint64_t number)
{
	uint64_t power = 1;
	while (number / power >= 10)
		power *= 10;
	for (; power; power /= 10)
		perfroi_line_put(line, (char)('0' + number / power % 10));
}

/* Control characters, backslashes, a final space and `special` become \xNN. */
static inline void perfroi_line_name(struct perfroi_line *line, const char *name, size_t length,
				     char special)
{
	for (; length--; name++) {
		unsigned char c = (unsigned char)*name;
		if (c >= 0x20 && c != 0x7f && c != '\\' && *name != special &&
		    (length || c != ' ')) {
			perfroi_line_put(line, *name);
			continue;
		}
		perfroi_line_add(line, "\\x");
		perfroi_line_put(line, "0123456789abcdef"[c >> 4]);
		perfroi_line_put(line, "0123456789abcdef"[c & 15]);
	}
}

#endif
