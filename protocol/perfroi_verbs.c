#include "perfroi_verbs.h"

#include <string.h>
#include <strings.h>

static const struct word {
	const char *text;
	enum verb verb;
	bool needs_end; /* a name follows, so an empty FIFO does not end it */
} words[] = {
	{ "enable", VERB_ENABLE },
	{ "disable", VERB_DISABLE },
	{ "enter", VERB_ENTER, true },
	{ "leave", VERB_LEAVE, true },
	{ "ping", VERB_PING },
	/* perf stat acks these too, and counts on. */
	{ "stop", VERB_PING },
	{ "evlist", VERB_PING },
	{ "snapshot", VERB_PING },
};
#define WORDS_END (words + sizeof words / sizeof *words)

static bool is_end(char c)
{
	return c == '\n' || c == '\0';
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

/* The word that the text starts with or, if `unfinished`, that it is only the start of. */
static const struct word *find_word(const char *text, size_t size, bool unfinished)
{
	for (const struct word *word = words; word < WORDS_END; word++) {
		if (size && (*text | 0x20) != *word->text)
			continue;
		size_t length = strlen(word->text);
		if ((size < length) == unfinished &&
		    !strncasecmp(text, word->text, unfinished ? size : length))
			return word;
	}
	return NULL;
}

static void set_text(struct fifo_command *command, const char *start, const char *end)
{
	while (start < end && is_blank(*start))
		start++;
	while (start < end && is_blank(end[-1]))
		end--;
	command->text = start;
	command->length = (size_t)(end - start);
}

size_t verb_parse(const char *bytes, size_t size, bool drained, struct fifo_command *command)
{
	const char *end = bytes, *limit = bytes + size;
	*command = (struct fifo_command){ VERB_NONE, bytes, 0 };
	while (end < limit && (is_end(*end) || is_blank(*end)))
		end++;
	if (end > bytes || !size)
		return (size_t)(end - bytes);

	/* Bare verbs that arrive together have nothing between them. */
	const struct word *word = find_word(bytes, size, false);
	const char *rest = bytes + (word ? strlen(word->text) : 0);
	size_t left = (size_t)(limit - rest);
	bool more_may_come = left && find_word(rest, left, true);
	if (word && !word->needs_end && left &&
	    (find_word(rest, left, false) || (more_may_come && drained))) {
		command->verb = word->verb;
		return (size_t)(rest - bytes);
	}

	while (end < limit && !is_end(*end))
		end++;
	bool known = word && (rest == end || is_blank(*rest));
	if (end == limit && (!drained || more_may_come || (known && word->needs_end)) &&
	    size < VERB_LONGEST)
		return 0;
	command->verb = known && end - bytes < VERB_LONGEST ? word->verb : VERB_UNKNOWN;
	set_text(command, command->verb == VERB_UNKNOWN ? bytes : rest, end);
	return (size_t)(end - bytes);
}
