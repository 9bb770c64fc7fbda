#include "experiment/sweep.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/redaction.h"
#include "base/size.h"
#include "results/limits.h"

/* For each of --param and --sweep. It leaves room for the parameters that perfroi adds. */
constexpr size_t MAX_OPTION_COUNT = 100;
static_assert(2 * MAX_OPTION_COUNT < MAX_PARAM_COUNT);

/* Splits NAME=REST, giving a new string for the name. */
static char *split_name(const char *text, const char *option, const char **rest,
			struct error *error)
{
	size_t length = strcspn(text, "=");
	AUTO_FREE char *copy = xstrndup(text, length);
	const char *name = text_trim(copy);
	if (!text[length] || !*name || strpbrk(name, "{}")) {
		fail(error, "%s takes NAME=VALUE, with no braces in the name, not '%s'", option,
		     text);
		return NULL;
	}
	*rest = text + length + 1;
	return xstrdup(name);
}

/* Words that are all sizes are recorded as numbers. `5m` or `7B` alone may be something else. */
static void record_values(struct axis *axis)
{
	uint64_t size;
	bool sizes = true, suffixed = false;
	EACH(word, axis->words) {
		sizes = sizes && size_parse(*word, "", &size, &(struct error){ 0 });
		suffixed = suffixed || strpbrk(*word, "kKMgGTi");
	}
	EACH(word, axis->words)
		if (sizes && suffixed && size_parse(*word, "", &size, &(struct error){ 0 }))
			strings_take(&axis->values, xasprintf("%" PRIu64, size));
		else
			strings_add(&axis->values, *word);
}

static void axis_finish(struct axis *axis)
{
	free(axis->name);
	strings_finish(&axis->words);
	strings_finish(&axis->values);
}

bool param_parse(struct properties *params, const char *text, struct error *error)
{
	const char *rest;
	CLEANUP(axis_finish) struct axis axis = { split_name(text, "--param", &rest, error) };
	if (!axis.name)
		return false;
	if (params->count == MAX_OPTION_COUNT)
		return fail(error, "--param is given more than %zu times, which is the limit",
			    MAX_OPTION_COUNT);
	if (properties_get(params, axis.name))
		return fail(error, "--param %s is given twice", axis.name);
	AUTO_FREE char *value = xstrdup(rest);
	strings_add(&axis.words, text_trim(value));
	record_values(&axis);
	properties_set(params, axis.name, "%s", axis.values.items[0]);
	return true;
}

/* A size, or a decimal that may be negative. */
static bool parse_number(const char *text, size_t length, long double *number)
{
	AUTO_FREE char *copy = xstrndup(text, length);
	char *digits = text_trim(copy), *end;
	uint64_t size;
	if (size_parse(digits, "", &size, &(struct error){ 0 })) {
		*number = size;
		return true;
	}
	*number = strtold(digits, &end);
	return end > digits && !*end && !digits[strspn(digits, "-0123456789.eE")] &&
	       fabsl(*number) < 0x1p63L;
}

struct range {
	long double first, last, step;
	bool geometric;
};

/* `rest` is what follows the two dots. */
static bool parse_range(struct range *range, const char *rest, struct error *error)
{
	size_t length = strcspn(rest, ":+*xX");
	const char *step = rest + length + strspn(rest + length, ": ");
	range->geometric = *step && strchr("*xX", *step);
	step += range->geometric || *step == '+';
	range->step = 1;
	if (*rest == '.' || !parse_number(rest, length, &range->last) ||
	    (rest[length] && !parse_number(step, strlen(step), &range->step)))
		return fail(error,
			    "a range is FIRST..LAST, FIRST..LAST:STEP or FIRST..LAST:xFACTOR");
	if (range->geometric && (range->first <= 0 || range->last <= 0 || range->step <= 1))
		return fail(error, "a geometric range needs ends above 0 and a factor above 1");
	if (range->step == 0 || (range->step < 0 && range->last > range->first))
		return fail(error, "its step never leads to its end");
	return true;
}

static bool is_whole(long double number)
{
	return number == roundl(number);
}

static bool too_many(struct error *error)
{
	return fail(error, "a sweep has at most %d points; take larger steps, as in 4k..1M:x2",
		    SWEEP_MOST_POINTS);
}

static bool add_range(struct strings *words, const struct range *range, struct error *error)
{
	long double direction = range->last < range->first ? -1 : 1, before = NAN;
	bool whole = is_whole(range->first) && is_whole(range->last) &&
		     (range->geometric || is_whole(range->step));
	long double steps = range->geometric ? logl(range->last / range->first) / logl(range->step)
					     : (range->last - range->first) / range->step;
	/* The slack keeps an end that rounding would just miss, as in 0..0.3:0.1. */
	steps = fabsl(steps) + (whole && !range->geometric ? 0 : 1e-9L);
	if (words->count + steps >= SWEEP_MOST_POINTS)
		return too_many(error);
	for (size_t i = 0; i <= steps; i++) {
		long double offset = direction * i * fabsl(range->step);
		long double value = range->geometric
					    ? range->first * powl(range->step, direction * i)
					    : range->first + offset;
		if (whole)
			value = roundl(value);
		else if (!range->geometric && fabsl(value) < 1e-12L * fabsl(offset))
			value = 0;
		if (value != before)
			strings_take(words, xasprintf("%.*Lg", whole ? 19 : 12, value));
		before = value;
	}
	return true;
}

/* An item is a range if a number stands before two dots, so `../data` is a word. */
static bool add_item(struct strings *words, const char *item, struct error *error)
{
	struct range range = { 0 };
	const char *dots = strstr(item, "..");
	if (!dots || !parse_number(item, (size_t)(dots - item), &range.first)) {
		strings_add(words, item);
		return true;
	}
	if (!parse_range(&range, dots + 2, error))
		return fail(error, "'%s': %s", item, error->message);
	return add_range(words, &range, error);
}

static bool add_list(struct strings *words, const char *list, struct error *error)
{
	AUTO_FREE char *item = xcalloc(strlen(list) + 1, 1);
	while (list[strspn(list, " \t\r\n")]) {
		size_t length = 0;
		for (; *list && *list != ','; list++) {
			list += list[0] == '\\' && list[1] == ',';
			item[length++] = *list;
		}
		item[length] = 0;
		list += *list == ',';
		if (!add_item(words, text_trim(item), error))
			return false;
	}
	return words->count || fail(error, "there are no values");
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool check_distinct(const struct strings *values, struct error *error)
{
	AUTO_FREE char **sorted = xcalloc(values->count, sizeof *sorted);
	for (size_t i = 0; i < values->count; i++)
		sorted[i] = values->items[i];
	qsort(sorted, values->count, sizeof *sorted, compare_texts);
	for (size_t i = 1; i < values->count; i++)
		if (!strcmp(sorted[i - 1], sorted[i]))
			return fail(error, "the value '%s' comes twice; -r repeats runs",
				    sorted[i]);
	return true;
}

static bool fill_axis(const struct sweep *sweep, struct axis *axis, const char *list,
		      struct error *error)
{
	if (!strcmp(axis->name, "ctl") || !strcmp(axis->name, "ack"))
		return fail(error, "{%s} is a FIFO's path; choose another name", axis->name);
	EACH(other, sweep->axes)
		if (!strcmp(other->name, axis->name))
			return fail(error, "it is given twice; list all its values in one --sweep");
	if (!add_list(&axis->words, list, error))
		return false;
	if (sweep_points(sweep) * axis->words.count > SWEEP_MOST_POINTS)
		return too_many(error);
	record_values(axis);
	return check_distinct(&axis->values, error);
}

bool sweep_parse(struct sweep *sweep, const char *text, struct error *error)
{
	const char *list;
	CLEANUP(axis_finish) struct axis axis = { split_name(text, "--sweep", &list, error) };
	if (!axis.name)
		return false;
	if (sweep->axes.count == MAX_OPTION_COUNT)
		return fail(error, "--sweep is given more than %zu times, which is the limit",
			    MAX_OPTION_COUNT);
	if (!fill_axis(sweep, &axis, list, error))
		return fail(error, "--sweep %s: %s", axis.name, error->message);
	*APPEND(sweep->axes) = TAKE(axis, (struct axis){ 0 });
	return true;
}

size_t sweep_points(const struct sweep *sweep)
{
	size_t points = 1;
	EACH(axis, sweep->axes)
		points *= axis->words.count;
	return points;
}

static size_t index_at(const struct sweep *sweep, const struct axis *axis, size_t point)
{
	EACH(later, sweep->axes)
		point /= later > axis ? later->words.count : 1;
	return point % axis->words.count;
}

/* Whether {NAME} stands at `at`, inside `word`. ${NAME} is the shell's. */
static bool is_placeholder(const struct axis *axis, const char *word, const char *at)
{
	return *at == '{' && (at == word || at[-1] != '$') &&
	       text_starts_with(at + 1, axis->name) && at[1 + strlen(axis->name)] == '}';
}

bool sweep_check(const struct sweep *sweep, char *const *command, struct error *error)
{
	EACH(axis, sweep->axes) {
		bool used = false;
		for (char *const *word = command; *word; word++)
			for (const char *at = *word; *at; at++)
				used = used || is_placeholder(axis, *word, at);
		if (!used)
			return fail(error,
				    "--sweep %1$s: the command has no {%1$s}, so every point would "
				    "be the same; for a variable, write: env %1$s={%1$s} COMMAND",
				    axis->name);
	}
	return true;
}

void sweep_params(const struct sweep *sweep, size_t point, struct properties *params)
{
	EACH(axis, sweep->axes)
		properties_set(params, axis->name, "%s",
			       axis->values.items[index_at(sweep, axis, point)]);
}

/* In one pass, so that braces inside a value stay as they are. */
static char *fill_word(const struct sweep *sweep, size_t point, const char *word)
{
	CLEANUP(strings_finish) struct strings pieces = { 0 };
	const char *rest = word;
	for (const char *at = word; (at = strchr(at, '{')); at++)
		EACH(axis, sweep->axes)
			if (is_placeholder(axis, word, at)) {
				strings_take(&pieces, xstrndup(rest, (size_t)(at - rest)));
				strings_add(&pieces,
					    axis->words.items[index_at(sweep, axis, point)]);
				rest = at + strlen(axis->name) + 2;
			}
	strings_add(&pieces, rest);
	return strings_join(&pieces, "");
}

void sweep_command(const struct sweep *sweep, size_t point, char *const *command,
		   struct strings *filled)
{
	for (; *command; command++)
		strings_take(filled, fill_word(sweep, point, *command));
}

static long count_occurrences(char *const *words, const char *text)
{
	long count = 0;
	for (; words && *words; words++)
		for (const char *at = *words; *text && (at = strstr(at, text)); at += strlen(text))
			count++;
	return count;
}

/* How many occurrences of `text` in `command` redaction removes. */
static long count_redactions(char *const *command, const char *text)
{
	CLEANUP(strings_finish) struct strings redacted = {};
	record_command(&redacted, command);
	return count_occurrences(command, text) - count_occurrences(redacted.items, text);
}

void sweep_redact_params(const struct sweep *sweep, size_t point, char *const *command,
			 const char *experiment_id, struct properties *params)
{
	EACH(axis, sweep->axes) {
		CLEANUP(strings_finish) struct strings filled = {};
		const size_t index = index_at(sweep, axis, point);
		const char *word = axis->words.items[index];
		sweep_command(&(struct sweep){ { axis, 1 } }, index, command, &filled);
		if (count_redactions(filled.items, word) > count_redactions(command, word))
			properties_set(params, axis->name, REDACTED "-%.8s-%zu", experiment_id,
				       index + 1);
	}
}

void sweep_record_command(const struct sweep *sweep, char *const *command, struct strings *recorded)
{
	record_command(recorded, command);
	for (size_t point = 0; point < sweep_points(sweep); point++) {
		CLEANUP(strings_finish) struct strings filled = {}, redacted = {};
		sweep_command(sweep, point, command, &filled);
		record_command(&redacted, filled.items);
		for (size_t i = 0; i < filled.count; i++)
			if (!strcmp(recorded->items[i], filled.items[i]))
				free(TAKE(recorded->items[i], xstrdup(redacted.items[i])));
	}
}

void sweep_finish(struct sweep *sweep)
{
	EACH(axis, sweep->axes)
		axis_finish(axis);
	free(sweep->axes.items);
	*sweep = (struct sweep){ 0 };
}
