#include "sampling/functions.h"

#include <stdlib.h>
#include <sys/param.h>

#include "results/order.h"

/* Nothing says where a kernel's function ends, and what follows the last of a module is not it. */
enum { LONGEST_KERNEL_FUNCTION = 1 << 20 };

static int order_starts(const void *a, const void *b)
{
	return ORDER(((const struct function *)a)->start, ((const struct function *)b)->start);
}

/* Of aliases, the one that programmers write comes first: `malloc`, not `__libc_malloc`. */
static int order_aliases(const struct function *a, const struct function *b)
{
	return ORDER(b->sized, a->sized) ?: ORDER(strspn(a->name, "_"), strspn(b->name, "_")) ?:
	       ORDER(strlen(a->name), strlen(b->name)) ?: strcmp(a->name, b->name);
}

void functions_sort(struct functions *functions)
{
	size_t sorted = 1;
	if (!functions->count)
		return;
	while (sorted < functions->count &&
	       functions->items[sorted - 1].start <= functions->items[sorted].start)
		sorted++;
	if (sorted < functions->count)
		qsort(functions->items, functions->count, sizeof *functions->items, order_starts);
	struct function *kept = functions->items;
	for (struct function *next = kept + 1; next < functions->items + functions->count; next++) {
		struct function taken = *next;
		if (taken.start == kept->start && order_aliases(&taken, kept) < 0) {
			taken = *kept;
			*kept = *next;
		}
		if (taken.start == kept->start ||
		    (kept->sized && !taken.sized && taken.start < kept->end)) {
			/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): no two share a name */
			free(taken.own_name);
			continue;
		}
		kept->end = MIN(kept->end, taken.start);
		*++kept = taken;
	}
	functions->count = kept + 1 - functions->items;
}

static int order_address(const void *key, const void *item)
{
	const struct function *function = item;
	uint64_t address = *(const uint64_t *)key;
	return address < function->start ? -1 : address >= function->end;
}

struct function *functions_find(const struct functions *functions, uint64_t address)
{
	return functions->count ? bsearch(&address, functions->items, functions->count,
					  sizeof *functions->items, order_address)
				: NULL;
}

void functions_read_kernel(struct functions *functions, FILE *kallsyms)
{
	AUTO_FREE char *line = NULL;
	for (size_t size = 0; getline(&line, &size, kallsyms) > 0;) {
		char *rest;
		uint64_t start = strtoull(line, &rest, 16);
		if (strlen(rest) < 4 || !strchr("tTwW", rest[1]))
			continue;
		if (!start)
			break;
		char *name = xstrndup(rest + 3, strcspn(rest + 3, " \t\n"));
		*APPEND(*functions) =
			(struct function){ start, start + MIN(LONGEST_KERNEL_FUNCTION, ~start),
					   name, name };
	}
	functions_sort(functions);
}

void functions_finish(struct functions *functions)
{
	EACH(function, *functions)
		free(function->own_name);
	free(functions->items);
	*functions = (struct functions){ 0 };
}
