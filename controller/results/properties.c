/* Named values: a region's parameters and a run's settings. */
#include <stdarg.h>
#include <stdlib.h>

#include "results/model.h"
#include "results/order.h"

/* The index of the first property whose name does not sort before `name`. */
static size_t find_index(const struct properties *properties, const char *name)
{
	size_t low = 0, high = properties->count;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		if (strcmp(properties->items[middle].name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool has_name_at(const struct properties *properties, size_t index, const char *name)
{
	return index < properties->count && !strcmp(properties->items[index].name, name);
}

void properties_set(struct properties *properties, const char *name, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *value = xvasprintf(format, arguments);
	va_end(arguments);

	size_t at = find_index(properties, name);
	if (has_name_at(properties, at, name)) {
		free(TAKE(properties->items[at].value, value));
		return;
	}
	APPEND(*properties);
	struct property *place = properties->items + at;
	memmove(place + 1, place, (properties->count - 1 - at) * sizeof *place);
	*place = (struct property){ xstrdup(name), value };
}

const char *properties_get(const struct properties *properties, const char *name)
{
	const size_t index = find_index(properties, name);
	return has_name_at(properties, index, name) ? properties->items[index].value : nullptr;
}

void properties_remove(struct properties *properties, const char *name)
{
	const size_t index = find_index(properties, name);
	if (!has_name_at(properties, index, name))
		return;
	struct property *removed = &properties->items[index];
	free(removed->name);
	free(removed->value);
	memmove(removed, removed + 1, (--properties->count - index) * sizeof *removed);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct property *)a)->name, ((const struct property *)b)->name);
}

void properties_sort(struct properties *properties)
{
	CLEANUP(properties_finish) struct properties all = TAKE(*properties, (struct properties){});
	if (all.count)
		qsort(all.items, all.count, sizeof *all.items, compare_names);
	properties_copy(properties, &all);
}

void properties_copy(struct properties *into, const struct properties *from)
{
	EACH(property, *from)
		properties_set(into, property->name, "%s", property->value);
}

int properties_compare(const struct properties *a, const struct properties *b)
{
	for (size_t i = 0; i < a->count && i < b->count; i++) {
		int order = strcmp(a->items[i].name, b->items[i].name)
				    ?: strverscmp(a->items[i].value, b->items[i].value);
		if (order)
			return order;
	}
	return ORDER(a->count, b->count);
}

char *properties_text(const struct properties *properties)
{
	CLEANUP(strings_finish) struct strings pairs = { 0 };
	EACH(property, *properties)
		strings_take(&pairs, xasprintf("%s=%s", property->name, property->value));
	return strings_join(&pairs, " ");
}

void properties_finish(struct properties *properties)
{
	EACH(property, *properties) {
		free(property->name);
		free(property->value);
	}
	free(properties->items);
	*properties = (struct properties){ 0 };
}
