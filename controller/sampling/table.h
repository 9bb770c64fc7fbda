/* Numbers pairs of words in the order in which they first come, and keeps two sums for each. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

struct entry {
	uint64_t first, second;
	uint64_t samples, events;
};

struct table {
	ARRAY(struct entry) entries;
	uint32_t *slots; /* 1 + an entry's number, or 0 */
	size_t slot_count;
};

enum { NO_ENTRY = UINT32_MAX };

/* Finds or adds the pair. Gives NO_ENTRY for a new one if the table has `limit` already. */
uint32_t table_number(struct table *table, uint64_t first, uint64_t second, uint32_t limit);
/* The same, and adds to its sums. */
bool table_count(struct table *table, uint64_t first, uint64_t second, uint32_t limit,
		 uint64_t events);
void table_finish(struct table *table);
