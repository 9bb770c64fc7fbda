/* Three-way comparisons, for sorting and searching the model. */
#pragma once

#include <string.h>

#include "base/text.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* NULL comes first. */
static inline int order_text(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) : ORDER(!b, !a);
}

/* A list comes just before those that it begins. */
static inline int order_strings(const struct strings *a, const struct strings *b)
{
	for (size_t i = 0; i < a->count && i < b->count; i++) {
		int order = strcmp(a->items[i], b->items[i]);
		if (order)
			return order;
	}
	return ORDER(a->count, b->count);
}
