/* The functions of one program, library or kernel, by address. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/memory.h"

struct function {
	uint64_t start, end;
	const char *name;
	char *own_name; /* what `name` points to, where it is ours to free */
	bool sized;	/* its end is its own, and a label inside it is not a function */
};

struct functions {
	struct function *items;
	size_t count;
};

/* Call it after the last has been added. Each ends where the next starts, at the latest. */
void functions_sort(struct functions *functions);
struct function *functions_find(const struct functions *functions, uint64_t address);
/* Adds those in the text of /proc/kallsyms, which has none if its addresses are hidden. */
void functions_read_kernel(struct functions *functions, FILE *kallsyms);
void functions_finish(struct functions *functions);
