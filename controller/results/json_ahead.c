/* Each job guesses where the first item of its window starts, from the indentation. Its items
 * count only if the job before ended just there, so a wrong guess costs time and nothing else. */
#include "results/json_ahead.h"

#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/turns.h"
#include "results/json_arena.h"

enum { LONGEST_ITEM = 2 * AHEAD_WINDOW, LONGEST_GAP = 64 };

struct list {
	const char *start; /* also shows what parts two items: a comma, blanks and a brace */
	size_t size, gap;
	size_t taken; /* bytes */
	bool (*take)(json_t *item, void *context);
	void *context;
};

/* Parses the items that start from `at` up to `limit`, and gives the end of the last. */
static size_t parse_items(const struct list *list, size_t at, size_t limit, json_t *items)
{
	while (at < limit && list->size - at >= list->gap &&
	       !memcmp(list->start + at, list->start, list->gap)) {
		json_error_t place;
		json_t *item =
			json_loadb(list->start + at + 1, MIN(list->size - at - 1, LONGEST_ITEM),
				   PARSE_ONE_VALUE, &place);
		if (!item)
			break;
		json_array_append_new(items, item);
		at += 1 + (size_t)place.position;
	}
	return at;
}

static bool take_items(const struct list *list, json_t *items)
{
	for (size_t i = 0; i < json_array_size(items); i++)
		if (!list->take(json_array_get(items, i), list->context))
			return false;
	return true;
}

static bool parse_window(struct turns *turns, size_t index, void *context)
{
	struct list *list = context;
	size_t low = index * AHEAD_WINDOW, limit = low + AHEAD_WINDOW;
	const char *guess = memmem(list->start + low, MIN(limit + list->gap, list->size) - low,
				   list->start, list->gap);
	size_t first = guess ? (size_t)(guess - list->start) : limit;
	CLEANUP(arena_finish) struct obstack arena;
	arena_init(&arena);
	arena_use(&arena);
	json_t *items = json_array();
	size_t last = parse_items(list, first, limit, items);
	arena_use(NULL);
	if (turns_await(turns, index) && list->taken == first && take_items(list, items))
		list->taken = last;
	return list->taken >= limit;
}

const char *parse_ahead(const char *at, const char *end, bool (*take)(json_t *item, void *context),
			void *context)
{
	size_t size = (size_t)(end - at), gap = 1;
	while (gap < MIN(size, LONGEST_GAP) && at[gap] && strchr(" \t\r\n", at[gap]))
		gap++;
	if (gap >= size || *at != ',' || at[gap] != '{' || !memchr(at, '\n', gap))
		return at;
	struct list list = { at, size, gap + 1, .take = take, .context = context };
	turns_run(size / AHEAD_WINDOW + 1, parse_window, &list);
	return at + list.taken;
}
