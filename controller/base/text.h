/* Strings: lists of them, numbers as users type them, and text that is safe on a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/memory.h"

/* Owns its items, and keeps a NULL after the last so that they can serve as an argv. */
struct strings {
	char **items;
	size_t count;
};

void strings_add(struct strings *strings, const char *text);
void strings_take(struct strings *strings, char *text);
/* Adds the pieces between any of the separators, trimmed, but for the empty ones. */
void strings_split(struct strings *strings, const char *text, const char *separators);
/* Sorts by strcmp(), and removes duplicates. */
void strings_sort_unique(struct strings *strings);
char *strings_join(const struct strings *strings, const char *separator);
void strings_finish(struct strings *strings);

/* Drops white space at both ends, in place. */
char *text_trim(char *text);
bool text_starts_with(const char *text, const char *prefix);
/* A new string with every `pattern` replaced. */
char *text_replace(const char *text, const char *pattern, const char *replacement);
/* A new string of valid UTF-8, in which other bytes read `\xNN`. */
char *text_valid(const char *text);
/* The same, with control characters and direction overrides escaped too. */
char *text_printable(const char *text);
constexpr size_t GROUPED_DIGITS_SIZE = sizeof "18,446,744,073,709,551,615";
/* Writes `number` as in "8,192", and returns `text`, which has GROUPED_DIGITS_SIZE bytes. */
char *text_group_digits(char *text, uint64_t number);
/* Edits between two names, whatever their case; swapping neighbours is one edit. */
size_t text_distance(const char *a, const char *b);

/* A whole number in [least, most]. `what` names the option in the error. */
bool text_to_count(const char *text, const char *what, uint64_t least, uint64_t most,
		   uint64_t *count, struct error *error);

/* The trimmed text of a small file such as one in /proc or /sys, or NULL with errno set. */
char *text_of_file(const char *path_format, ...) __attribute__((format(printf, 1, 2)));
